#!/bin/sh
# Usage: need.sh PROGRAM...
# Installs the system packages of the programs that are missing, or prints the command that does.
set -eu

have() { command -v "$1" >/dev/null 2>&1; }

present() {
	case $1 in
	bwrap | dpkg-deb | systemd-analyze) [ "$(uname)" != Linux ] || have "$1" ;;
	chromium) have chromium || have chromium-browser || have google-chrome ;;
	initdb) have initdb || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 ;;
	*) have "$1" ;;
	esac
}

package() {
	case $manager:$1 in
	apt-get:cc) echo gcc libc6-dev ;;
	apk:cc) echo gcc musl-dev ;;
	*:cc) echo gcc ;;
	*:bwrap) echo bubblewrap ;;
	*:flock) echo util-linux ;;
	dnf:initdb) echo postgresql-server ;;
	*:initdb) echo postgresql ;;
	*:dpkg-deb) echo dpkg ;;
	*:systemd-analyze) echo systemd ;;
	brew:npm) echo node ;;
	*) echo "$1" ;;
	esac
}

manager=
for candidate in apt-get dnf pacman apk brew; do
	if [ -z "$manager" ] && have $candidate; then manager=$candidate; fi
done

packages=
for program; do
	if present "$program"; then continue; fi
	if [ "$program" = go ]; then
		# A distribution's Go is usually older than go.mod asks for.
		echo "Zoe needs Go 1.26: install it from https://go.dev/dl/ and run this again." >&2
		exit 1
	fi
	packages="$packages $(package "$program")"
done
[ -n "$packages" ] || exit 0

sudo='sudo '
if [ "$(id -u)" = 0 ] || [ "$manager" = brew ]; then sudo=; fi
case $manager in
apt-get) install="${sudo}apt-get update && ${sudo}env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends$packages" ;;
dnf) install="${sudo}dnf install -y$packages" ;;
pacman) install="${sudo}pacman -S --needed --noconfirm$packages" ;;
apk) install="${sudo}apk add$packages" ;;
brew) install="brew install$packages" ;;
*)
	echo "Install these with your package manager, then run this again:$packages" >&2
	exit 1
	;;
esac

# sudo may ask for a password only where someone can type it.
if [ -z "$sudo" ] || { have sudo && { [ -t 0 ] || sudo -n true 2>/dev/null; }; }; then
	echo "Installing$packages" >&2
	if sh -c "$install"; then exit 0; fi
fi
printf 'Missing:%s. Run this, then try again:\n\n    %s\n\n' "$packages" "$install" >&2
exit 1
