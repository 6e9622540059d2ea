#!/usr/bin/env bash
# The first process of a real node: furnishes its private namespaces, then runs a command in them.
# Usage: isolate.sh CGROUP NODE_IP COMMAND...
set -euo pipefail

if (($$ != 1)); then
  echo "error: this would change the machine's own network and mounts; run: make up NODE=real" >&2
  exit 1
fi

readonly cgroup=$1 node_ip=$2 root=/sys/fs/cgroup

is_cgroup_v2() { [[ -e $root/cgroup.controllers ]]; }

# Prints the controllers of each version 1 hierarchy, and our place in it.
hierarchies() { awk -F: '$2 != "" { print $2, $3 }' /proc/self/cgroup; }

# A cgroup for each node keeps nodes apart, and is one thing to remove afterwards.
join_cgroup() {
  local controllers path parent
  if is_cgroup_v2; then
    # Only the root may both hold processes and hand controllers down.
    mkdir "$root/$cgroup"
    echo 0 >"$root/$cgroup/cgroup.procs"
    return
  fi
  while read -r controllers path; do
    parent=$root/${controllers#name=}$path
    mkdir "$parent/$cgroup"
    if [[ $controllers == *cpuset* ]]; then cp "$parent"/cpuset.{cpus,mems} "$parent/$cgroup"; fi
    echo 0 >"$parent/$cgroup/cgroup.procs"
  done <<<"$(hierarchies)"
}

mount_cgroups() {
  local controller controllers
  if is_cgroup_v2; then
    umount --lazy $root
    mount -t cgroup2 cgroup2 $root
    mkdir $root/node
    echo 0 >$root/node/cgroup.procs
    for controller in $(<$root/cgroup.controllers); do echo "+$controller" >$root/cgroup.subtree_control; done
    return
  fi
  umount --lazy $root
  mount -t tmpfs cgroups $root
  while read -r controllers _; do
    mkdir "$root/${controllers#name=}"
    mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$root/${controllers#name=}"
  done <<<"$(hierarchies)"
}

# containerd puts every pod under k8s.io. With version 1, that weighs as much as one thread of the control plane, and a
# few rollouts at once keep a pod from answering for seconds. With version 2, it weighs as much as all of them.
put_pods_first() {
  local shares
  if is_cgroup_v2; then return; fi
  for shares in "$root"/*/cpu.shares; do
    mkdir "${shares%/*}/k8s.io"
    echo 32768 >"${shares%/*}/k8s.io/cpu.shares"
  done
}

# The node's programs write to these whatever they are told.
hide_system_directories() {
  local dir
  for dir in /run /var/lib /var/log; do mount -t tmpfs node $dir; done
  mount --make-rshared /
}

# These belong to the whole machine, and the kubelet changes any that is not to its liking.
fake_sysctl() {
  [[ -e /proc/sys/$1 ]] || return 0
  local copy
  copy=$(mktemp -p /run)
  echo "$2" >"$copy"
  mount --bind "$copy" "/proc/sys/$1"
}

# The default route leads nowhere, but without one a packet for a Service would be refused before it is translated.
create_network() {
  ip -batch - <<IP
link set lo up
link add uplink up type bridge
address add $node_ip/24 dev uplink
route add default dev uplink
IP
  echo 1 >/proc/sys/net/ipv4/ip_forward
}

# A cgroup namespace is rooted where its maker stands, so it is made last.
if [[ -z ${IN_NODE_CGROUP:-} ]]; then
  join_cgroup
  IN_NODE_CGROUP=1 exec unshare --cgroup "$0" "$@"
fi
shift 2

mount_cgroups
put_pods_first
hide_system_directories
fake_sysctl kernel/keys/root_maxbytes 25000000
fake_sysctl kernel/keys/root_maxkeys 1000000
fake_sysctl kernel/panic 10
fake_sysctl kernel/panic_on_oops 1
fake_sysctl vm/overcommit_memory 1
fake_sysctl vm/panic_on_oom 0
create_network
echo real >/proc/sys/kernel/hostname

# Not exec: this shell reaps the orphans.
"$@" &
wait $!
