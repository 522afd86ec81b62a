# shellcheck shell=bash
# Puts the example's layers into their statuses as a user would: by approving, and by meddling.
# Every step can be repeated, so a start that was interrupted is finished by the next.

create_example_repository() {
  local draft=$STATE/example.draft
  [[ -d $STATE/example ]] && return
  rm -rf "$draft"
  mkdir "$draft"
  cp -R "$ROOT/deploy/example/platform" "$ROOT/deploy/example/workloads" "$draft"
  git -C "$draft" init --quiet --initial-branch main
  git -C "$draft" add --all
  git -C "$draft" -c user.name=comal -c user.email=comal@localhost -c commit.gpgSign=false \
    commit --quiet --no-verify --message "Describe the shop"
  mv "$draft" "$STATE/example"
}

create_example_layers() {
  sed -e "s|\${url}|$(file_url "$STATE/example")|" -e "s|\${cluster}|$1|" "$ROOT/deploy/example/layers.yaml" |
    kubectl --context "$1" apply --filename - >/dev/null
}

# has_status CLUSTER LAYER PATTERN
has_status() { [[ $(layer_field "$1" "$2" status) =~ ^($3)$ ]]; }

# run_on COMMAND CLUSTER LAYER FLAG...: shows the CLI's output only if the run fails.
run_on() {
  local output
  output=$(comal "$1" "$2/default/$3" --wait "${@:4}" 2>&1) || die "cannot $1 the example's $3 in $2:"$'\n'"$output"
}

await_plan() {
  await "a plan of $2 in $1" has_status "$1" "$2" 'synced|drifted|unapplied|failed'
  if has_status "$1" "$2" failed; then step run_on plan "$1" "$2"; fi
}

sync_layer() {
  await_plan "$1" "$2"
  has_status "$1" "$2" synced || step run_on approve "$1" "$2" --yes
  await "$2 in $1 to be synced" has_status "$1" "$2" synced
}

load_example() {
  local cluster
  say "Planning the example"
  create_example_repository
  for cluster in "${CLUSTERS[@]}"; do create_example_layers "$cluster"; done
  for cluster in "${CLUSTERS[@]}"; do
    say "Applying platform and web in $cluster"
    sync_layer "$cluster" platform
    sync_layer "$cluster" web
    await_plan "$cluster" reports
    await "reports in $cluster to be unapplied" has_status "$cluster" reports unapplied
  done
  say "Scaling web in staging by hand"
  kubectl --context staging --namespace shop scale deployment web --replicas 5 >/dev/null
  step run_on plan staging web
  await "web in staging to be drifted" has_status staging web drifted
}
