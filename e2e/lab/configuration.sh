# shellcheck shell=bash
# The files that a node's daemons read.

configure_node() {
  local n=$1 dir=$COMAL_LAB/$1 address
  address=$(node_address "$n")
  create_credentials "$dir/keys" "IP:$address,IP:10.96.0.1,DNS:kubernetes.default.svc"
  add_context "$dir/kubeconfig" "lab-$n" "https://$address:6443" "$dir/keys"
  mkdir -p "$dir/cni"
  cat >"$dir/cni/pods.conflist" <<END
{
  "cniVersion": "0.4.0",
  "name": "pods",
  "plugins": [{
    "type": "bridge", "bridge": "pods", "isDefaultGateway": true, "hairpinMode": true,
    "ipam": {"type": "host-local", "subnet": "$(pod_network "$n")"}
  }]
}
END
  cat >"$dir/containerd.toml" <<END
version = 2
root = "$dir/containerd"
grpc.address = "$dir/containerd.sock"
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$PAUSE_IMAGE"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$dir/cni" }
END
  cat >"$dir/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: "unix://$dir/containerd.sock"
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDNS: [$address]
clusterDomain: cluster.local
resolvConf: ""
# The machine is shared with other nodes, so this one polices none of its resources.
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {nodefs.available: 1%}
failCgroupV1: false
failSwapOn: false
# No registry could give a collected image back.
imageGCHighThresholdPercent: 100
END
  cat >"$dir/Corefile" <<END
cluster.local {
  bind $address
  kubernetes cluster.local {
    kubeconfig "$dir/kubeconfig" lab-$n
  }
}
END
}

# Nothing provisions storage here, so claims that name no class bind to these. Each serves once.
volume_manifests() {
  local n=$1 index
  for index in {1..16}; do
    mkdir -p "$COMAL_LAB/$n/volumes/$index"
    cat <<END
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local-$index}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  local: {path: "$COMAL_LAB/$n/volumes/$index"}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-$n]}]
END
  done
}
