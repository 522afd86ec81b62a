# shellcheck shell=bash
# One switch, the lab's host and a network namespace per node. No route leads off this machine.

# in_network host|N COMMAND...; `ip netns exec` would hide the cgroups from the kubelet.
in_network() { nsenter --net="$COMAL_LAB/$1/net" "${@:2}"; }

create_network() {
  mkdir -p "$COMAL_LAB/$1"
  touch "$COMAL_LAB/$1/net"
  unshare --net="$COMAL_LAB/$1/net" ip link set lo up
}

remove_network() {
  if mountpoint --quiet "$COMAL_LAB/$1/net"; then umount --lazy "$COMAL_LAB/$1/net"; fi
}

# Clusters may start side by side, and only one of them may make the switch.
ensure_switch() {
  flock 9
  mountpoint --quiet "$COMAL_LAB/host/net" && return
  create_network host
  # A bridge otherwise borrows the address of a port, and changes it when that one is cut.
  in_network host ip -batch - <<END
link add switch address 02:00:0a:d5:00:01 type bridge
address add $HOST_ADDRESS/24 dev switch
link set switch up
END
} 9<"$COMAL_LAB"

plug_in() {
  local n=$1
  ensure_switch
  quietly in_network host ip link delete "port$n" || true
  create_network "$n"
  in_network host ip link add "port$n" type veth peer name eth0 netns "$COMAL_LAB/$n/net"
  in_network host ip link set "port$n" master switch up
  in_network "$n" ip -batch - <<END
address add $(node_address "$n")/24 dev eth0
link set eth0 up
route add default via $HOST_ADDRESS
END
  in_network "$n" sysctl --quiet --write net.ipv4.ip_forward=1
  # As in most real clusters, pods leave under their node's address and cannot be dialled from outside.
  in_network "$n" nft --file - <<END
table ip lab {
  chain egress {
    type nat hook postrouting priority srcnat
    ip saddr $(pod_network "$n") oifname "eth0" masquerade
  }
}
END
}

# Packets vanish, as with a pulled cable: no connection is reset.
cut_off() { in_network host ip link set "port$1" nomaster; }

mend() { in_network host ip link set "port$1" master switch; }
