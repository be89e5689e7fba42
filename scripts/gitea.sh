#!/bin/sh
# Usage: gitea.sh VERSION
# Installs Gitea from conda-forge into .tools/gitea, unless that version is already there.
set -eu

if ls .tools/gitea/conda-meta/gitea-"$1"-*.json >/dev/null 2>&1; then exit 0; fi
if ! command -v micromamba >/dev/null; then
	echo "The forge tests run a real Gitea, which micromamba installs. Install micromamba, then try again." >&2
	exit 1
fi
micromamba create --yes --quiet --prefix "$PWD/.tools/gitea" --channel conda-forge "gitea=$1"
