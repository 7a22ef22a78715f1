#!/usr/bin/env bash
# run.sh [TEST FLAGS]
#
# Builds a guest image, unless LAB_CACHE has it, and runs this directory's tests in a lab.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=tests/lab/tools.sh
. ../lab/tools.sh
need mmdebstrap:mmdebstrap qemu-system-x86_64:qemu-system-x86 qemu-img:qemu-utils ssh:openssh-client \
	ip:iproute2 nft:nftables mkfs.ext4:e2fsprogs

if [ -z "${LAB_GUEST-}" ]; then
	packages=(linux-image-cloud-amd64 udev ifupdown isc-dhcp-client polkitd sudo nfs-kernel-server nfs-common)
	root=$(image_path "${packages[@]}")
	../lab/image.sh "$root" "${packages[@]}"
	export LAB_GUEST=$root.guest
	if [ ! -e "$LAB_GUEST/disk.raw" ]; then
		mkdir -p "$LAB_GUEST"
		cp "$root"/boot/vmlinuz-* "$LAB_GUEST/vmlinuz"
		cp "$root"/boot/initrd.img-* "$LAB_GUEST/initrd"
		mkfs.ext4 -q -F -d "$root" "$LAB_GUEST/disk.new" 3G
		mv "$LAB_GUEST/disk.new" "$LAB_GUEST/disk.raw"
	fi
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go test -c -tags nfs -o "$work/nfs.test" .
../lab/enter.sh "$work/nfs.test" -test.v -test.timeout 2h "$@"
