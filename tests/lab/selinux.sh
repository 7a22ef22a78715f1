#!/usr/bin/env bash
# Boots one emulated guest, which has no network, with Debian's SELinux policy enforcing. There it installs
# the packages and runs testdata/selinux-guest.sh. It is for amd64.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=tests/lab/tools.sh
. ./tools.sh
need mmdebstrap:mmdebstrap qemu-system-x86_64:qemu-system-x86 mkfs.ext4:e2fsprogs

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
packages=(linux-image-cloud-amd64 udev polkitd sudo selinux-policy-default policycoreutils selinux-utils)
image=$(image_path "${packages[@]}")
./image.sh "$image" "${packages[@]}"
root=$work/root
cp -a "$image" "$root"
ARCHES=amd64 FORMATS=deb ../../packaging/build.sh "$work/dist"
install -D -t "$root/root/packages" "$work"/dist/troika-{runtime,server,tls}_*.deb
install testdata/selinux-guest.sh "$root/usr/bin/lab"
# The script runs in the domain of root's login shell.
cat >"$root/etc/systemd/system/lab.service" <<END
[Unit]
After=multi-user.target
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
Type=oneshot
ExecStart=/bin/bash /usr/bin/lab
SELinuxContext=unconfined_u:unconfined_r:unconfined_t:s0-s0:c0.c1023
StandardOutput=journal+console
END
systemctl --quiet --root="$root" add-wants graphical.target lab.service
systemctl --quiet --root="$root" mask serial-getty@ttyS0.service
unshare --mount-proc="$root/proc" --pid --fork chroot "$root" \
	setfiles -F -e /proc /etc/selinux/default/contexts/files/file_contexts /
mkfs.ext4 -q -d "$root" "$work/disk" 3G

timeout 30m qemu-system-x86_64 -accel tcg -machine q35 -m 768 -nodefaults -display none -no-reboot -serial stdio \
	-kernel "$root"/boot/vmlinuz-* -initrd "$root"/boot/initrd.img-* -device virtio-rng-pci \
	-drive "if=virtio,format=raw,file=$work/disk" \
	-append 'root=/dev/vda rw console=ttyS0 quiet mitigations=off no_timer_check panic=-1 security=selinux enforcing=1' \
	</dev/null | tee "$work/console"
grep -q 'Every step has passed' "$work/console"
