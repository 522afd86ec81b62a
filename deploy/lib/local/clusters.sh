# shellcheck shell=bash
# The clusters: real API servers on one etcd, with no nodes.

# etcd has no password, so it listens on a socket in a private folder. It wants that named like a host.
STORAGE_SOCKET=unix://etcd:2379

run_etcd() {
  local peer=unix://etcd:2380
  cd "$STATE/kubernetes" || exit
  rm -f etcd:2379 etcd:2380
  # etcd 3.4 starts on no other processor unless told so.
  case $(uname -m) in arm64 | aarch64) export ETCD_UNSUPPORTED_ARCH=arm64 ;; esac
  exec etcd --data-dir etcd --listen-client-urls "$STORAGE_SOCKET" --advertise-client-urls "$STORAGE_SOCKET" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
}

# run_api_server CLUSTER PORT
run_api_server() {
  cd "$STATE/kubernetes" || exit
  api_server "$1" --etcd-servers "$STORAGE_SOCKET" --etcd-prefix "/$1" --secure-port "$2" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none
}

# Without these, deletions hang and no namespace gets its default service account.
run_controllers() {
  exec kube-controller-manager --kubeconfig "$STATE/kubernetes/$1/kubeconfig" --leader-elect=false --secure-port 0 \
    --controllers namespace,garbagecollector,serviceaccount,clusterrole-aggregation
}

start_clusters() {
  local cluster keys config
  say "Starting the clusters"
  mkdir -p "$STATE/kubernetes"
  start_part etcd run_etcd
  await etcd test -S "$STATE/kubernetes/etcd:2379"
  for cluster in "${CLUSTERS[@]}"; do
    keys=$STATE/kubernetes/$cluster
    [[ -f $keys/tokens.csv ]] || create_credentials "$keys" IP:127.0.0.1,DNS:localhost
    claim_port "$cluster"
    # A cluster's own parts get a kubeconfig that knows no other cluster.
    for config in "$keys/kubeconfig" "$KUBECONFIG"; do
      rm -f "$config.lock"
      add_context "$config" "$cluster" "https://127.0.0.1:$PORT" "$keys"
    done
    start_part "$cluster-api" run_api_server "$cluster" "$PORT"
  done
  for cluster in "${CLUSTERS[@]}"; do
    await "$cluster's API server" kubectl --context "$cluster" get --raw /readyz
    start_part "$cluster-controllers" run_controllers "$cluster"
  done
  for cluster in "${CLUSTERS[@]}"; do
    await "$cluster's controllers" kubectl --context "$cluster" --namespace default get serviceaccount default
  done
}

# The API servers have nothing to save.
stop_clusters() {
  stop_parts 1 "${CLUSTERS[@]/%/-controllers}" "${CLUSTERS[@]/%/-api}"
  stop_parts 10 etcd
}
