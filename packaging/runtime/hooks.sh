# shellcheck shell=sh
# The packages own /usr/lib/troika/bin, since distributions keep packages out of /opt. These lead there.
links='/opt/mqm/bin /opt/mqm/samp/bin'

before_install() {
	for link in $links; do
		if [ -e "$link" ] && [ "$(readlink "$link")" != /usr/lib/troika/bin ]; then
			echo "troika-runtime: $link belongs to another installation. Remove that, or move it away." >&2
			exit 1
		fi
	done
}

after_install() {
	getent group mqm >/dev/null || groupadd --system mqm
	getent passwd mqm >/dev/null ||
		useradd --system --gid mqm --home-dir /var/mqm --no-create-home --shell /bin/sh --comment Troika mqm
	for dir in /var/mqm /var/mqm/qmgrs /var/mqm/log /var/mqm/sockets; do
		# An empty one of root's is a mount point that was prepared for it.
		if [ ! -e "$dir" ] || { [ -O "$dir" ] && [ -z "$(find "$dir/" -name lost+found -prune -o ! -type d -print -quit)" ]; }; then
			install -d -o mqm -g mqm -m 755 "$dir"
		fi
	done
	install -d -m 755 /opt/mqm /opt/mqm/samp
	for link in $links; do
		ln -sfn /usr/lib/troika/bin "$link"
	done
}

# The account stays, since it owns the data.
after_removal() {
	for link in $links; do
		[ ! -L "$link" ] || unlink "$link"
	done
	rmdir /opt/mqm/samp /opt/mqm 2>/dev/null || :
}
