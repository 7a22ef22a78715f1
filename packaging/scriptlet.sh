#!/bin/sh
# The frame of every maintainer script. build.sh adds packaging/PART/hooks.sh and a call of one of the
# last four functions, which turn the arguments of dpkg and rpm into the same events.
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

preinstall() {
	[ "$1" = abort-upgrade ] || before_install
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
