# shellcheck shell=sh
# Like /opt/mqm/bin, these are links into /usr/lib/troika.
names='lib64 inc'

before_install() {
	for name in $names; do
		if [ -e "/opt/mqm/$name" ] && [ "$(readlink "/opt/mqm/$name")" != "/usr/lib/troika/$name" ]; then
			echo "troika-mqi: /opt/mqm/$name belongs to another installation. Remove that, or move it away." >&2
			exit 1
		fi
	done
}

# The loader learns of the directory, so that a program finds the library without a path of its own.
after_install() {
	install -d -m 755 /opt/mqm
	for name in $names; do
		ln -sfn "/usr/lib/troika/$name" "/opt/mqm/$name"
	done
	echo /usr/lib/troika/lib64 >/etc/ld.so.conf.d/troika-mqi.conf
	ldconfig
}

after_removal() {
	for name in $names; do
		[ ! -L "/opt/mqm/$name" ] || unlink "/opt/mqm/$name"
	done
	rmdir /opt/mqm 2>/dev/null || :
	rm -f /etc/ld.so.conf.d/troika-mqi.conf
	ldconfig
}
