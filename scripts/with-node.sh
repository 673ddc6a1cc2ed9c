#!/usr/bin/env bash
# Runs a command against a throwaway cluster with one node, after installing what that needs.
set -euo pipefail
cd "$(dirname "$0")/.."

cluster=${SAILPLANE_SHARED:-../shared}/tools/one-node-cluster
tools=${SAILPLANE_NODE_TOOLS:-$PWD/dist/node-tools}
if [[ ! -x $cluster || $EUID != 0 ]] || ! command -v micromamba >/dev/null; then
  echo "Skipped: a cluster with a node needs root, micromamba and $cluster." >&2
  exit 0
fi
if [[ ! -x $tools/bin/kubelet ]]; then
  micromamba create -y -q -p "$tools" -c conda-forge \
    kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd coredns kubernetes-helm helmfile
fi
if [[ ! -d /usr/lib/cni ]] || ! command -v containerd >/dev/null; then
  apt-get update -q
  apt-get install -y -q --no-install-recommends \
    containerd runc containernetworking-plugins busybox-static iproute2 nftables iptables
fi
# The cluster has no way out, so what the tests download must be there beforehand.
.venv/bin/python -m tests.pods.downloads
PATH=$tools/bin:$PATH exec "$cluster" "$@"
