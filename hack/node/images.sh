#!/usr/bin/env bash
# Builds a real node's images with no registry, as archives in OUT: the two servers from BINARIES, a demo and a pause.
# Usage: images.sh BINARIES VERSION OUT
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly binaries=$1 version=$2 out=$3
readonly work=$out/work
mkdir -p "$work"/{binaries,libraries,busybox/bin}
trap 'rm -rf "$work"' EXIT

buildah() { TMPDIR=$work command buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }

build() {
  local image=localhost/$1
  shift
  buildah build --quiet --isolation chroot --pull-never --tag "$image" "$@" >/dev/null
}

publish() {
  build "$@"
  buildah push --quiet "localhost/$1" "docker-archive:$out/${1/:/-}.tar:localhost/$1"
}

cp "$binaries"/appstack-{operator,webhook} "$work/binaries"
base=scratch
# Debug builds are linked dynamically, so their base image holds their libraries.
if libraries=$(ldd "$work"/binaries/* | grep -o '/[^ ]* (0x' | cut -d ' ' -f 1 | sort -u); then
  xargs cp --dereference --parents --target-directory "$work/libraries" <<<"$libraries"
  build libraries --file hack/node/Dockerfile.libraries "$work/libraries"
  base=localhost/libraries
fi
for server in operator webhook; do
  publish "appstack-$server:$version" --file "Dockerfile.$server" \
    --build-arg "RUNTIME_IMAGE=$base" --build-context "binaries=$work/binaries" .
done

cp "$(command -v busybox)" "$work/busybox/bin"
for applet in $(busybox --list | grep -vx busybox); do ln -s busybox "$work/busybox/bin/$applet"; done
install -d -m 1777 "$work/busybox/tmp"
publish pause:1 --file hack/node/Dockerfile.pause "$work/busybox"
mkdir "$work/busybox/www"
for release in 1 2; do
  echo "version $release" >"$work/busybox/www/index.html"
  publish "demo:$release" --file hack/node/Dockerfile.demo "$work/busybox"
done
