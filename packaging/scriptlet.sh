#!/bin/sh
# The frame of every maintainer script. build.sh adds packaging/PART/hooks.sh, the format level that the
# release reads, and a call of one of the last four functions, which turn the arguments of dpkg and rpm
# into the same events.
# No event restarts an instance or deletes anything below /var/mqm.
set -e

before_install() { :; }
after_first_install() { :; }
after_install() { :; }
before_removal() { :; }
after_removal() { :; }
after_purge() { :; }

# Does nothing where systemd is not running, as while an image is built.
tell_systemd() {
	[ ! -d /run/systemd/system ] || systemctl "$@"
}

# A queue manager whose format level is above the release's would run on until its next start, and then no more.
# All three packages refuse, so that the host keeps one release.
refuse_raised_levels() {
	[ -f /var/mqm/mqs.ini ] || return 0
	{
		printf '%s\n' /var/mqm/qmgrs/*
		sed -n 's/^[[:space:]]*DataPath="\{0,1\}\([^"]*\).*/\1/p' /var/mqm/mqs.ini
	} | while read -r dir; do
		# Shared storage may hang, or take root for nobody.
		level=$(timeout -s KILL 10 runuser -u mqm -- cat "$dir/format-level" 2>/dev/null </dev/null) || continue
		if [ "$level" -gt "${format_level:?}" ]; then
			echo "troika: the queue manager in $dir has format level $level, and this release reads only level $format_level." \
				"It could not start again, so install a newer release." >&2
			exit 1
		fi
	done
}

preinstall() {
	[ "$1" != abort-upgrade ] || return 0
	refuse_raised_levels
	before_install
}

postinstall() {
	after_install
	case $1:${2-} in
	configure: | 1:) after_first_install ;;
	esac
}

preremove() {
	case $1 in
	remove | 0) before_removal ;;
	esac
}

postremove() {
	case $1 in
	remove | 0) after_removal ;;
	esac
	case $1 in
	purge | 0) after_purge ;;
	esac
}
