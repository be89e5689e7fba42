#!/bin/sh
# Usage: dist.sh DIRECTORY
# Writes a tarball and, on Linux, a .deb for this machine's architecture.
set -eu
out=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -buildvcs=auto -trimpath -ldflags '-s -w' -o "$work/zoe" ./cmd/zoe
VERSION=$("$work/zoe" version --short)
ARCH=$(go env GOARCH)
name=zoe-$VERSION-$(go env GOOS)-$ARCH
TREE=$work/$name
scripts/stage.sh "$work/zoe" "$TREE"

mkdir -p "$out"
tar -C "$work" --owner=0 --group=0 --numeric-owner -czf "$out/$name.tar.gz" "$name"
echo "created tarball: $out/$name.tar.gz"

if [ "$(go env GOOS)" = linux ]; then
	LIBC=$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)
	export VERSION ARCH TREE LIBC
	.tools/bin/nfpm package --config packaging/nfpm.yaml --packager deb --target "$out"
fi
