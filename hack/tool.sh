#!/usr/bin/env bash
# Prints the path of an external tool, at the version that this project is checked with. Installs it on first use.
set -euo pipefail

fail() {
  echo "error: $1" >&2
  exit 1
}

readonly name=${1:-}
case $name in
actionlint) package=actionlint version=1.7.12 ;;
helm) package=kubernetes-helm version=4.2.0 ;;
kubectl) package=kubernetes-client version=1.34.3 ;;
lua) package=lua version=5.1.5 ;; # The language version that Argo CD embeds.
promtool) package=prometheus version=2.34.0 ;;
*) fail "usage: hack/tool.sh actionlint|helm|kubectl|lua|promtool" ;;
esac

cd "$(dirname "$0")/.."
tools=${CARGO_TARGET_DIR:-target}/tools
mkdir -p "$tools"
prefix=$(cd "$tools" && pwd)/$package-$version

install_package() {
  local installer
  installer=$(command -v micromamba || command -v mamba || command -v conda) ||
    fail "no $name $version: install micromamba, mamba or conda to have it fetched"
  echo "Installing $name $version in $prefix"
  rm -rf "$prefix"
  "$installer" create --yes --quiet --override-channels --channel conda-forge --prefix "$prefix" "$package==$version"
  [[ -x $prefix/bin/$name ]] || fail "conda-forge's $package $version has no $name"
  touch "$prefix/.installed"
}

if [[ ! -e $prefix/.installed ]]; then
  # Tests that run in parallel ask for the same tool at once.
  exec 9>"$prefix.lock"
  flock 9
  [[ -e $prefix/.installed ]] || install_package >&2
fi
echo "$prefix/bin/$name"
