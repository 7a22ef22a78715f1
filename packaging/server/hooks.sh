# shellcheck shell=sh
sudoers=/etc/sudoers.d/troika

after_install() {
	tell_systemd daemon-reload
}

# Only then, so that a site may change the rule or delete it.
after_first_install() {
	[ -e $sudoers ] || install -D -m 440 /usr/share/troika/sudoers $sudoers
}

# An active instance hands over.
before_removal() {
	tell_systemd stop 'troika@*.service'
}

after_removal() {
	tell_systemd daemon-reload
}

after_purge() {
	[ ! -e $sudoers ] || unlink $sudoers
	[ ! -d /etc/systemd/system ] ||
		find /etc/systemd/system -type l \( -name 'troika@*.service' -o -name 'mqmonitor@*.service' \) -delete
}
