# scripts/dist.sh sets the variables.
name: zoe
version: ${VERSION}
arch: ${ARCH}
section: devel
priority: optional
maintainer: The Zoe project
description: |-
  chat-ops bot that builds approved PRDs with coding agents
  Zoe interviews the person who asks, gets two approvals, drives coding-agent
  CLIs through the tasks, and lands only what passes the project's checks.
depends:
  - libc6 (>= ${LIBC})
  - git (>= 1:2.38)
  - bubblewrap
  - ca-certificates
suggests:
  - tmux
contents:
  - { src: "${TREE}/bin/zoe", dst: /usr/bin/zoe, expand: true }
  - { src: "${TREE}/share/doc/zoe", dst: /usr/share/doc/zoe, type: tree, expand: true }
  - { src: "${TREE}/share/systemd/user/zoe.service", dst: /usr/lib/systemd/user/, expand: true }
  - { src: "${TREE}/share/bash-completion/completions/zoe", dst: /usr/share/bash-completion/completions/, expand: true }
  - { src: "${TREE}/share/zsh/site-functions/_zoe", dst: /usr/share/zsh/vendor-completions/, expand: true }
  - { src: "${TREE}/share/fish/vendor_completions.d/zoe.fish", dst: /usr/share/fish/vendor_completions.d/, expand: true }
