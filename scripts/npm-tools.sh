#!/bin/sh
# Installs the pinned agent CLIs and test servers, unless those versions are already there.
set -eu
cd tools/npm

node -e '
for (const [name, version] of Object.entries(require("./package.json").dependencies))
	if (require(`./node_modules/${name}/package.json`).version !== version) process.exit(1)
' 2>/dev/null || npm ci --no-audit --no-fund
