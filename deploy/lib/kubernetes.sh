# shellcheck shell=bash
# What a throwaway control plane needs, for the quick start and the test lab alike.

new_key() { openssl genpkey -quiet -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out "$1"; }

# create_credentials DIR SUBJECT_ALT_NAMES: a CA, a serving certificate and an admin's token.
create_credentials() (
  umask 077
  mkdir -p "$1"
  cd "$1" || exit
  new_key ca.key
  new_key server.key
  new_key accounts.key
  openssl pkey -in accounts.key -pubout -out accounts.pub
  openssl req -x509 -config /dev/null -days 3650 -key ca.key -subj /CN=kubernetes-ca -out ca.pem \
    -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign
  openssl x509 -new -days 3650 -force_pubkey server.key -subj /CN=kubernetes -out server.pem -CA ca.pem -CAkey ca.key \
    -extfile <(printf 'subjectAltName=%s\nextendedKeyUsage=serverAuth\n' "$2")
  # Written last: it marks the set as complete.
  echo "$(openssl rand -hex 24),admin,admin,system:masters" | write_if_changed tokens.csv
)

# add_context KUBECONFIG NAME SERVER CREDENTIALS_DIR: the first context becomes the current one.
add_context() {
  local config=(kubectl config --kubeconfig "$1")
  "${config[@]}" set-cluster "$2" --server "$3" --certificate-authority "$4/ca.pem" --embed-certs
  "${config[@]}" set-credentials "$2" --token "$(cut -d, -f1 "$4/tokens.csv")"
  "${config[@]}" set-context "$2" --cluster "$2" --user "$2"
  quietly "${config[@]}" current-context || "${config[@]}" use-context "$2"
} >/dev/null

# api_server CREDENTIALS_DIR FLAG...: replaces the shell with an API server.
api_server() {
  local keys=$1
  shift
  exec kube-apiserver --tls-cert-file "$keys/server.pem" --tls-private-key-file "$keys/server.key" \
    --token-auth-file "$keys/tokens.csv" --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/16 \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file "$keys/accounts.pub" --service-account-signing-key-file "$keys/accounts.key" "$@"
}
