# shellcheck shell=bash
# What an installed comal is for. It takes a hub in COMAL_HUB and COMAL_TOKEN, and a cluster in KUBECONFIG.

from_hub() { curl --fail --silent --show-error --noproxy '*' "$COMAL_HUB$1" "${@:2}"; }

# The page names its scripts and styles, and any of those that is missing is a 404.
serves_dashboard() {
  local asset assets
  assets=$(from_hub / | grep --only-matching '/assets/[^"]*') && [[ $assets == *.js* ]] || return
  for asset in $assets; do from_hub "$asset" --output /dev/null || return; done
}

# join_by_printed_line FOLDER: runs there what `comal cluster add` prints.
join_by_printed_line() (
  line=$(comal cluster add installed) && cd "$1" && sh -c "$line"
)

create_inline_layer() {
  jq --null-input '{apiVersion: "terraform.comal.dev/v1alpha1", kind: "TerraformLayer", metadata: {name: "greeting"},
    spec: {inline: {"main.tf": "resource \"terraform_data\" \"greeting\" { input = \"hello\" }"}}}' | kubectl create --filename -
}

shown() { comal show installed/default/greeting -o json | jq --raw-output "$1"; }

value_in_state() {
  kubectl get secret tfstate-default-greeting-comal --output 'jsonpath={.data.tfstate}' | base64 --decode | gunzip |
    jq --raw-output '.resources[0].instances[0].attributes.input.value'
}

links_of_clusters() { comal clusters -o json | jq --raw-output '.[] | "\(.name) \(.link)"'; }

# check_main_job SPOKE_CHART_FOLDER: once a spoke has been started as the cluster `installed`.
check_main_job() {
  check "the hub serves the dashboard" serves_dashboard
  check "the spoke joins" eventually 180 prints "installed online" links_of_clusters
  check "the chart has health checks" install_health_checks "$1"
  check "a layer is accepted" create_inline_layer
  check "it is planned" eventually 180 prints "unapplied 1 greeting-1" shown '"\(.status) \(.plan.add) \(.waitingRun)"'
  check "Argo CD would show that it waits" eventually 60 prints Suspended health_of get terraformlayer greeting
  check "it is approved and applied" \
    comal approve installed/default/greeting --digest "$(shown .plan.digest)" --wait --timeout 3m
  check "it is synced" eventually 60 prints synced shown .status
  check "its state has the resource" prints hello value_in_state
  check "Argo CD would show it healthy" prints Healthy health_of get terraformlayer greeting
}
