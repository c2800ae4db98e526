#!/usr/bin/env bash
# Installs the real programs that judge k8sfix into .programs/, from conda-forge.
set -euo pipefail
programs="$(cd "$(dirname "$0")/.." && pwd)/.programs"

environment() {
  local folder="$programs/$1"
  shift
  [ "$(cat "$folder/.specs" 2>/dev/null)" = "$*" ] && return
  rm -rf "$folder"
  micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$@"
  echo "$*" >"$folder/.specs"
}

for version in 1.17.5 1.21.2 1.34.3; do
  environment "kubernetes-$version" "kubernetes-server=$version"
done
environment tools etcd=3.4.16 flux=2.8.8 gitea=1.25.5 kubernetes-client=1.34.3 \
  kubernetes-helm=4.2.0 kustomize=5.8.1 postgresql=18
