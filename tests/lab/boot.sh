#!/usr/bin/env bash
# boot.sh IMAGE NAME NUMBER
#
# Inside enter.sh, runs a systemd host at 192.0.2.NUMBER and 198.18.0.NUMBER until it is powered off or
# its cgroup, /sys/fs/cgroup/NAME, is killed. Its files lie over IMAGE, with /var/mqm on a disk of its own,
# and are there again at its next boot. Its network is not: a dead host answers nothing.
set -euo pipefail
image=$1 name=${2:?} number=$3
home=/run/lab/$name

if [ ! -d "$home" ]; then
	mkdir -p "$home"/{upper,work,root,disk}
	mount -t overlay overlay -o "lowerdir=$image,upperdir=$home/upper,workdir=$home/work" "$home/root"
	echo "$name" >"$home/root/etc/hostname"
	install -D -m 600 /run/lab/key.pub "$home/root/root/.ssh/authorized_keys"
	systemctl --quiet --root="$home/root" disable firewalld.service
	mkfs.ext4 -q "$home/disk.img" 2G >/dev/null
	mount -o loop "$home/disk.img" "$home/disk"
fi

[ ! -d "/sys/fs/cgroup/$name" ] || find "/sys/fs/cgroup/$name" -depth -type d -delete
mkdir "/sys/fs/cgroup/$name"
echo 0 >"/sys/fs/cgroup/$name/cgroup.procs"

[ ! -e "/run/netns/$name" ] || ip netns delete "$name"
ip link delete "to-$name" 2>/dev/null || :
ip link delete "by-$name" 2>/dev/null || :
ip -batch - <<-END
	netns add $name
	link add to-$name type veth peer name eth0 address 02:00:00:00:00:$number netns $name
	link set to-$name master bridge0 up
	link add by-$name type veth peer name eth1 address 02:00:00:00:01:$number netns $name
	link set by-$name master bridge1 up
END
ip -netns "$name" -batch - <<-END
	link set lo up
	address add 192.0.2.$number/24 dev eth0
	link set eth0 up
	address add 198.18.0.$number/24 dev eth1
	link set eth1 up
END

# All hosts have /run/lab/share, where a test has made that, as if it were an NFS mount.
share=()
[ ! -d /run/lab/share ] || share=(--bind=/run/lab/share:/mnt/troika)

# A host that is killed leaves its mounts behind, so they are made where they vanish with it.
exec unshare --mount sh -c 'mkdir -p /run/systemd && mount -t tmpfs none /run/systemd && exec "$@"' - \
	systemd-nspawn --quiet --boot --directory="$home/root" --machine="$name" --register=no --keep-unit \
	--network-namespace-path="/run/netns/$name" --capability=CAP_NET_ADMIN --bind="$home/disk:/var/mqm" \
	"${share[@]}" --resolv-conf=off --timezone=off --link-journal=no --console=pipe
