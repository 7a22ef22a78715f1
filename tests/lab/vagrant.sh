#!/usr/bin/env bash
# Runs a real "vagrant up" on a copy of vagrant/, inside a lab, with libvirt and a box that it builds
# here. The guests are emulated, so it needs no KVM and takes long. It is for amd64.
# TROIKA_MODE is passed on to the Vagrantfile.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=tests/lab/tools.sh
. ./tools.sh

# The box boots the kernel from outside, so its disk needs no partitions and no boot loader.
build_box() {
	local root=$work/root
	cp -a "$1" "$root"
	chroot "$root" useradd --create-home --shell /bin/bash vagrant
	ssh-keygen -q -t ed25519 -N '' -f "$work/key"
	install -D -m 644 "$work/key.pub" "$root/home/vagrant/.ssh/authorized_keys"
	echo 'vagrant ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/vagrant"
	printf '%s\n' 'auto lo eth0' 'iface lo inet loopback' 'iface eth0 inet dhcp' >"$root/etc/network/interfaces"
	printf '%s\n' '127.0.0.1 localhost' '127.0.1.1 box' >"$root/etc/hosts"
	echo box >"$root/etc/hostname"
	cp "$root"/boot/vmlinuz-* "$work/vmlinuz"
	cp "$root"/boot/initrd.img-* "$work/initrd"
	mkdir "$work/box"
	mkfs.ext4 -q -d "$root" "$work/disk" 3G
	qemu-img convert -O qcow2 "$work/disk" "$work/box/box.img"
	rm -rf "$root" "$work/disk"
	echo '{"provider": "libvirt", "format": "qcow2", "virtual_size": 3}' >"$work/box/metadata.json"
	cat >"$work/box/Vagrantfile" <<-END
		Vagrant.configure("2") do |config|
		  config.ssh.private_key_path = "$work/key"
		  config.ssh.insert_key = false
		  config.vm.boot_timeout = 900
		  config.vm.provider :libvirt do |v|
		    v.driver, v.cpu_mode, v.cpu_model, v.graphics_type = "qemu", "custom", "qemu64", "none"
		    v.kernel, v.initrd = "$work/vmlinuz", "$work/initrd"
		    v.cmd_line = "root=/dev/vda rw console=ttyS0 quiet net.ifnames=0"
		    v.management_network_mode, v.management_network_address = "none", "198.51.100.0/24"
		  end
		end
	END
	tar -C "$work/box" -cf "$work/lab.box" box.img metadata.json Vagrantfile
	rm -r "$work/box"
}

# The lab has a libvirt of its own, and sees none of this machine's.
start_libvirt() {
	local dir
	mount --bind /dev/null /etc/resolv.conf
	for dir in etc var/lib var/log var/cache; do
		mkdir -p "$work/libvirt/$dir"
		mount --bind "$work/libvirt/$dir" "/$dir/libvirt"
	done
	mkdir /var/lib/libvirt/images
	printf '%s\n' 'user="root"' 'group="root"' 'security_driver="none"' 'cgroup_controllers=[]' 'namespaces=[]' \
		'remember_owner=0' >/etc/libvirt/qemu.conf
	echo 'auth_unix_rw="none"' >/etc/libvirt/libvirtd.conf
	virtlogd --daemon
	libvirtd --daemon
	timeout 60 sh -c 'until virsh --connect qemu:///system version >/dev/null 2>&1; do sleep 1; done'
}

if [ $# = 1 ]; then
	work=$1
	start_libvirt
	export VAGRANT_HOME=$work/home VAGRANT_CHECKPOINT_DISABLE=1 VAGRANT_DEFAULT_PROVIDER=libvirt LC_ALL=C.UTF-8 \
		ANSIBLE_HOME=$work/ansible-home ANSIBLE_TIMEOUT=120 TROIKA_BOX=lab TROIKA_NETWORK=203.0.113 TROIKA_MEMORY=640
	cd "$work/vagrant"
	vagrant box add --name lab "$work/lab.box"
	vagrant up
	vagrant ssh -c 'dspmq -o nativeha -x; troika ha status QM1' athos | tee "$work/status"
	if [ "${TROIKA_MODE-}" = multi_instance ]; then
		grep -qF 'MODE(Standby)' "$work/status"
	else
		grep -qF 'QUORUM(3/3)' "$work/status"
	fi
	# shellcheck source=/dev/null
	(. troika/QM1/client.env && echo hello | "$work/client/usr/bin/amqsputc" APP.ORDERS QM1)
	vagrant destroy --force
	exit
fi

need mmdebstrap:mmdebstrap vagrant:vagrant-libvirt libvirtd:libvirt-daemon-system virsh:libvirt-clients dnsmasq:dnsmasq-base \
	iptables:iptables qemu-system-x86_64:qemu-system-x86 qemu-img:qemu-utils ansible-playbook:ansible-core
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
packages=(linux-image-cloud-amd64 udev ifupdown isc-dhcp-client polkitd sudo nfs-kernel-server nfs-common)
image=$(image_path "${packages[@]}")
./image.sh "$image" "${packages[@]}"
build_box "$image"
PARTS='runtime server tls' ARCHES=amd64 FORMATS=deb ../../packaging/build.sh "$work/dist"
dpkg-deb --extract "$work"/dist/troika-runtime_*.deb "$work/client"
cp -r ../../ansible "$work"
install -D -t "$work/vagrant" ../../vagrant/Vagrantfile
./enter.sh ./vagrant.sh "$work" </dev/null
echo "vagrant up reached a quorum, in ${SECONDS}s in all."
