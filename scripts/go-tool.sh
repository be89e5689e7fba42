#!/bin/sh
# Usage: go-tool.sh PACKAGE@VERSION...
# Builds each tool into .tools/bin, unless that version is already there.
set -eu

for tool; do
	binary=.tools/bin/$(basename "${tool%@*}")
	built=$(go version -m "$binary" 2>/dev/null | awk '$1 == "mod" { print $3 }')
	if [ "$built" != "${tool#*@}" ]; then
		echo "Building $tool" >&2
		GOBIN=$PWD/.tools/bin go install "$tool"
	fi
done
