# shellcheck shell=sh
sudoers=/etc/sudoers.d/troika
shipped=/usr/share/troika/sudoers
# Says that the site has left the rule as the last release shipped it. sudo skips names with a dot.
unchanged=$sudoers.unchanged

before_install() {
	if [ -f $sudoers ] && [ -f $shipped ] && [ "$(cat $sudoers)" = "$(cat $shipped)" ]; then
		: >$unchanged
	fi
}

after_install() {
	if [ -e $unchanged ]; then
		install -m 440 $shipped $sudoers
		unlink $unchanged
	fi
	tell_systemd daemon-reload
}

# Only then, so that a site may change the rule or delete it.
after_first_install() {
	[ -e $sudoers ] || install -D -m 440 $shipped $sudoers
}

# An active instance hands over.
before_removal() {
	tell_systemd stop 'troika-backup@*.timer' 'troika-backup@*.service' 'troika@*.service'
}

after_removal() {
	tell_systemd daemon-reload
}

after_purge() {
	[ ! -e $sudoers ] || unlink $sudoers
	[ ! -d /etc/systemd/system ] ||
		find /etc/systemd/system -type l \( -name 'troika@*.service' -o -name 'mqmonitor@*.service' -o -name 'troika-backup@*.timer' \) -delete
}
