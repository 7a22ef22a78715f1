# shellcheck shell=sh
after_install() {
	tell_systemd daemon-reload
	# A site that has masked the timer keeps it so.
	tell_systemd start troika-tls-renew.timer || :
}

before_removal() {
	tell_systemd stop troika-tls-renew.timer
}

after_removal() {
	tell_systemd daemon-reload
}
