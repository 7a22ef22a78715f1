#!/usr/bin/env bash
# enter.sh COMMAND...
#
# Runs a command in a lab: mount, network, process and cgroup namespaces of its own, with bridges at
# 192.0.2.1 and 198.18.0.1 that lead nowhere else. /run/lab is in memory and holds an ssh key, ssh_config
# and the lab's /etc/hosts.
# boot.sh starts hosts there. When the command ends, so does everything that it started.
set -euo pipefail

case ${LAB_STAGE-} in
'')
	[ "$(id -u)" = 0 ] || { echo "The lab needs root." >&2 && exit 1; }
	LAB_STAGE=outer exec unshare --mount --propagation private "$0" "$@"
	;;
outer)
	mount -t tmpfs lab /run
	mkdir /run/lab /run/cgroup
	mount -t cgroup2 none /run/cgroup
	cgroup=/run/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)/troika-lab-$$
	mkdir "$cgroup"
	finish() {
		echo 1 >"$cgroup/cgroup.kill"
		while grep -q 'populated 1' "$cgroup/cgroup.events"; do sleep 0.1; done
		find "$cgroup" -depth -type d -delete
	}
	trap finish EXIT
	(
		echo 0 >"$cgroup/cgroup.procs"
		LAB_STAGE=inner exec setpriv --pdeathsig KILL unshare --mount --cgroup --net --pid --fork --kill-child --mount-proc "$0" "$@"
	) <&0 &
	wait $!
	;;
inner)
	unset LAB_STAGE
	# From here on the lab sees no cgroup but its own.
	umount /run/cgroup
	mount -t tmpfs none /sys/fs/cgroup
	mount -t cgroup2 none /sys/fs/cgroup
	ip -batch - <<-END
		link set lo up
		link add bridge0 address 02:00:00:00:00:01 type bridge
		address add 192.0.2.1/24 dev bridge0
		link set bridge0 up
		link add bridge1 address 02:00:00:00:01:01 type bridge
		address add 198.18.0.1/24 dev bridge1
		link set bridge1 up
	END
	echo '127.0.0.1 localhost' "$(uname -n)" >/run/lab/hosts
	mount --bind /run/lab/hosts /etc/hosts
	ssh-keygen -q -t ed25519 -N '' -f /run/lab/key
	printf '%s\n' 'User root' 'IdentityFile /run/lab/key' 'IdentitiesOnly yes' 'BatchMode yes' 'StrictHostKeyChecking no' \
		'UserKnownHostsFile /dev/null' 'LogLevel ERROR' 'KexAlgorithms curve25519-sha256' >/run/lab/ssh_config
	# This shell stays, as the first process, to reap orphans.
	"$@"
	;;
esac
