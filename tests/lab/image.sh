#!/bin/sh
# image.sh DIRECTORY [PACKAGE...]
#
# Builds the root file system of a lab host, unless DIRECTORY is there already: this machine's own
# release of Debian or Ubuntu, from this machine's apt sources, with systemd, sshd and Python.
# The result has no apt source and no name server, so it can fetch nothing from outside the lab.
set -eu
image=$1
shift
[ ! -d "$image" ] || exit 0

work=$image.partial
rm -rf --one-file-system "$work"
mkdir -p "$work"

# shellcheck source=/dev/null
suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
# shellcheck disable=SC2016 # apt expands these
apt-get indextargets --no-release-info --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
	awk -v suite="$suite" '$3 == suite && !seen[$0]++' >"$work/sources.list"
[ -s "$work/sources.list" ] || {
	echo "image.sh: this machine has no apt source for $suite" >&2
	exit 1
}
{
	apt-config dump | grep -E '^Acquire::(https?::|Check-)' || true
	echo 'Acquire::Retries "3";'
} >"$work/apt.conf"

mmdebstrap --quiet --variant=apt --aptopt="$work/apt.conf" --dpkgopt=force-unsafe-io \
	--dpkgopt='path-exclude=/usr/share/locale/*' \
	--include="systemd systemd-sysv dbus openssh-server python3 python3-apt iproute2 procps $*" \
	"$suite" "$work/root" "$work/sources.list"

root=$work/root
: >"$root/etc/resolv.conf"
: >"$root/etc/machine-id"
rm -f "$root"/etc/apt/sources.list "$root"/etc/apt/sources.list.d/* "$root"/etc/apt/apt.conf.d/99mmdebstrap
systemctl --quiet --root="$root" mask apt-daily.timer apt-daily-upgrade.timer dnf-makecache.timer \
	systemd-timesyncd.service systemd-resolved.service console-getty.service
rm -f "$root"/etc/systemd/system/multi-user.target.wants/haproxy.service
# Debian's dnf cannot tell which release it is on.
[ ! -d "$root/etc/dnf" ] || { mkdir -p "$root/etc/dnf/vars" && echo 9 >"$root/etc/dnf/vars/releasever"; }
mv "$root" "$image"
rm -rf "$work"
