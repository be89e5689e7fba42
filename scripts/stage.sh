#!/bin/sh
# Usage: stage.sh BINARY PREFIX
# Lays Zoe's files out under PREFIX. make install, the tarball and the .deb all hold this tree.
set -eu
umask 022
zoe=$1
share=$2/share

mkdir -p "$2/bin" "$share/systemd/user" "$share/doc/zoe/docs" \
	"$share/bash-completion/completions" "$share/zsh/site-functions" "$share/fish/vendor_completions.d"
install -m 755 "$zoe" "$2/bin/zoe"
install -m 644 packaging/zoe.service "$share/systemd/user/"
install -m 644 README.md "$share/doc/zoe/"
install -m 644 .env.example "$share/doc/zoe/env.example"
install -m 644 docs/*.md "$share/doc/zoe/docs/"
"$zoe" completion bash >"$share/bash-completion/completions/zoe"
"$zoe" completion zsh >"$share/zsh/site-functions/_zoe"
"$zoe" completion fish >"$share/fish/vendor_completions.d/zoe.fish"
