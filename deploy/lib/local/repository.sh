# shellcheck shell=bash
# Layers for a repository of the user's own.

file_url() { jq --null-input --raw-output --arg path "$1" '"file://" + ($path | split("/") | map(@uri) | join("/"))'; }

# Writes the manifests for REPO. It runs before the build, so that a wrong REPO is refused early.
scan_repository() {
  local url folder='' top clone=$STATE/scan
  case $1 in
    http://* | https://* | file://*)
      [[ ! $1 =~ ^https?://[^/]*@ ]] || die "REPO has credentials in it; clone it, and pass the folder"
      url=$1
      ;;
    *)
      [[ -d $1 ]] || die "REPO must be a folder or an http(s) URL; for any other remote, clone it and pass the folder"
      top=$(git -C "$1" rev-parse --show-toplevel 2>/dev/null || git -C "$1" rev-parse --absolute-git-dir) ||
        die "$1 is not in a git repository; comal plans commits, so run git init and git commit there"
      folder=$(git -C "$1" rev-parse --show-prefix)
      url=$(file_url "$top")
      ;;
  esac
  rm -rf "$clone"
  GIT_TERMINAL_PROMPT=0 git clone --quiet --depth 1 -- "$url" "$clone" ||
    die "cannot clone $1; if it is private, clone it yourself and pass the folder"
  node "$ROOT/deploy/lib/local/root-modules.mjs" "$clone" "$url" "$folder" >"$STATE/repository.json" ||
    die "found no layer in $1"
  rm -rf "$clone"
}

hub_lists_layers() {
  comal layers -o json | jq --exit-status --arg cluster "$1" --slurpfile wanted "$STATE/repository.json" \
    '[$wanted[0].items[1:][].metadata.name] - map(select(.cluster == $cluster).name) == []'
}

load_repository() {
  local cluster
  for cluster in "${CLUSTERS[@]}"; do
    kubectl --context "$cluster" apply --filename "$STATE/repository.json" >/dev/null
    await "the layers of $cluster" hub_lists_layers "$cluster"
  done
  say "The layers are being planned. Nothing is applied unless you approve it."
}
