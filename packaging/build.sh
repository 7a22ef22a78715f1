#!/usr/bin/env bash
# build.sh DIRECTORY
#
# Adds the packages to DIRECTORY, and makes it a repository for apt and dnf. docs/start/install.md describes
# the variables VERSION, PARTS, ARCHES, FORMATS, MAINTAINER and SIGNING_KEY. BUILD_TAGS goes to "go build".
set -euo pipefail
umask 022
mkdir -p "$1"
out=$(realpath "$1")
[ -z "${SIGNING_KEY-}" ] || SIGNING_KEY=$(realpath -e "$SIGNING_KEY")
cd "$(dirname "$0")/.."

nfpm_version=2.48.0
: "${GO:=go}" "${PARTS:=runtime server tls mqi jms}" "${ARCHES:=amd64 arm64}" "${FORMATS:=deb rpm}"
: "${VERSION:=$(sed -n 's/^var Number = "\(.*\)"$/\1/p' internal/version/version.go)}"
: "${MAINTAINER:=The Troika authors <troika-mq@users.noreply.github.com>}"
: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct 2>/dev/null || date +%s)}"
export VERSION MAINTAINER SOURCE_DATE_EPOCH SIGNING_KEY FORMATS
if [[ ! $VERSION =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]]; then
	echo "VERSION is '$VERSION': use three numbers, as in 1.2.3" >&2
	exit 2
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
native=$work/bin/$($GO env GOHOSTARCH)

find_nfpm() {
	nfpm=$($GO env GOPATH)/bin/nfpm
	if [[ $($GO version -m "$nfpm" 2>/dev/null) != *"nfpm/v2	v$nfpm_version	"* ]]; then
		GOBIN=${nfpm%/*} $GO install "github.com/goreleaser/nfpm/v2/cmd/nfpm@v$nfpm_version"
	fi
}

compile() {
	[ -d "$work/bin/$1" ] || CGO_ENABLED=0 GOOS=linux GOARCH=$1 $GO build -trimpath -tags "${BUILD_TAGS-}" -o "$work/bin/$1/" \
		-ldflags "-s -w -X github.com/troika-mq/troika/internal/version.Number=$VERSION" \
		./cmd/troika ./cmd/troika-client ./cmd/troika-tls
}

# put MODE DIRECTORY FILE... copies files to a directory below the package's /usr.
put() { install -D -m "$1" -t "$usr/$2" "${@:3}"; }

# link TARGET NAME makes a link below the package's /usr.
link() { mkdir -p "$usr/${2%/*}" && ln -s "$1" "$usr/$2"; }

stage_runtime() {
	put 644 lib/troika/bin packaging/runtime/setmqenv
	put 644 share/doc/troika-runtime README.md
	put 644 share/doc/troika-runtime/docs docs/README.md
	for part in docs/*/; do put 644 "share/doc/troika-runtime/$part" "$part"*; done
}

stage_server() {
	put 644 lib/systemd/system systemd/*.service systemd/*.timer
	link troika@.service lib/systemd/system/mqmonitor@.service
	put 644 share/polkit-1/rules.d systemd/*.rules
	put 644 share/troika packaging/server/sudoers
	put 644 share/troika/monitoring monitoring/*
	put 755 libexec/troika packaging/server/unit
	put 644 lib/firewalld/services packaging/server/firewalld/*
	install -D -m 644 packaging/server/ufw "$stage/root/etc/ufw/applications.d/troika"
	install -D -m 644 packaging/server/needrestart.conf "$stage/root/etc/needrestart/conf.d/troika.conf"
}

stage_tls() {
	put 755 libexec/troika packaging/tls/renew-certificates
	put 644 lib/systemd/system packaging/tls/troika-tls-renew.*
	link ../troika-tls-renew.timer lib/systemd/system/timers.target.wants/troika-tls-renew.timer
}

stage_mqi() { :; }

stage_jms() {
	local file name
	make jms
	for file in dist/java/troika-*; do
		name=${file##*/} && name=${name%.*}-$VERSION.${name##*.}
		install -D -m 644 "$file" "$usr/share/java/$name"
		link "$name" "share/java/${file##*/}"
	done
}

# The library runs ../bin/troika-client, which troika-runtime has.
stage_library() {
	local home=$usr/lib/troika
	GO=$GO PREFIX=/opt/mqm CFLAGS='-O2 -D_FORTIFY_SOURCE=2 -s' mqi/build.sh "$home" "$1"
	put 644 share/pkgconfig "$home"/lib64/pkgconfig/*
	rm -r "$home/lib64/pkgconfig"
	find "$home/lib64" -type f -exec chmod 644 {} +
	# The package depends on the newest version of glibc that the libraries name.
	GLIBC=$(grep -ahoP 'GLIBC_\K[0-9.]+' "$home"/lib64/* | sort -V | tail -1)
	export GLIBC
	# shellcheck source=/dev/null
	. packaging/mqi/control
}

# Gives the program and each MQ command that it brings a place on the PATH, a man page and completion.
stage_commands() {
	local names name completions=share/bash-completion/completions
	names=$("$native/$PROGRAM" programs)
	[ "$PART" != server ] || names=$(grep -vxFf <("$native/troika-client" programs) <<<"$names")
	mkdir -p "$usr/share/man/man1" "$usr/$completions"
	{ cat packaging/completion.bash && echo "complete -o default -F _troika $PROGRAM ${names//$'\n'/ }"; } >"$usr/$completions/$PROGRAM"
	packaging/manual.sh "$native/$PROGRAM" | gzip -9n >"$usr/share/man/man1/$PROGRAM.1.gz"
	link "../lib/troika/bin/$PROGRAM" "bin/$PROGRAM"
	for name in $names; do
		link "$PROGRAM" "lib/troika/bin/$name"
		link "../lib/troika/bin/$PROGRAM" "bin/$name"
		link "$PROGRAM" "$completions/$name"
		packaging/manual.sh "$native/$PROGRAM" "$name" | gzip -9n >"$usr/share/man/man1/$name.1.gz"
	done
}

# The programs are static, so the licences of the modules in them go along.
stage_copyright() {
	local module dir
	mkdir -p "$usr/share/doc/troika-$PART"
	{
		printf '%s\n' "Copyright $(date -u -d "@$SOURCE_DATE_EPOCH" +%Y) The Troika authors." \
			'Troika is under the Apache License 2.0: https://www.apache.org/licenses/LICENSE-2.0' \
			'On Debian systems its text is in /usr/share/common-licenses/Apache-2.0.'
		[ -z "$PROGRAM" ] || printf '%s\n' '' 'The program also holds the Go modules whose licences are in licenses.txt.gz.'
	} >"$usr/share/doc/troika-$PART/copyright"
	[ -n "$PROGRAM" ] || return 0
	{
		echo "Troika $PWD" && echo "Go $($GO env GOROOT)"
		CGO_ENABLED=0 $GO list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' "./cmd/$PROGRAM" | sort -u
	} | while read -r module dir; do
		[ -n "$dir" ] || continue
		printf '\n==== %s\n\n' "$module"
		find "$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -print0 | sort -z | xargs -0r cat
	done | gzip -9n >"$usr/share/doc/troika-$PART/licenses.txt.gz"
}

stage_scripts() {
	local script
	mkdir -p "$stage/scripts"
	for script in preinstall postinstall preremove postremove; do
		{ cat packaging/scriptlet.sh "packaging/$PART/hooks.sh" && printf '%s\n' "format_level=$FORMAT_LEVEL" "$script \"\$@\""; } >"$stage/scripts/$script"
	done
	cat >"$stage/changelog.yaml" <<-END
		- semver: $VERSION-1
		  date: $(date -u -d "@$SOURCE_DATE_EPOCH" +%FT%TZ)
		  packager: $MAINTAINER
		  deb: {urgency: medium, distributions: [stable]}
		  changes: [{note: Troika $VERSION.}]
	END
}

# An rpm must mark its documentation, and own no directory of another package's.
list_contents() {
	local kind path target
	echo contents:
	find "$stage/root" -printf '%y /%P %l\n' | sort -k2 | while read -r kind path target; do
		case $kind$path in
		d*troika*) echo "  - {dst: $path, type: dir}" ;;
		l*) echo "  - {dst: $path, src: $target, type: symlink, file_info: {mode: 0o777}}" ;;
		f/etc/*) echo "  - {dst: $path, src: root$path, type: config|noreplace}" ;;
		f/usr/share/doc/* | f/usr/share/man/*)
			echo "  - {dst: $path, src: root$path, packager: deb}"
			echo "  - {dst: $path, src: root$path, packager: rpm, type: doc}"
			;;
		f*) echo "  - {dst: $path, src: root$path}" ;;
		esac
	done
}

package() (
	local stage=$work/$1 usr=$work/$1/root/usr format
	set -a
	PART=$1
	# shellcheck source=/dev/null
	. "packaging/$PART/control"
	# A server needs no jars, so its packages need no Maven.
	[ "$PART" != jms ] || command -v mvn >/dev/null || { echo "troika-jms is left out: it needs a JDK and Maven" >&2 && return; }
	"stage_$PART"
	[ -z "$PROGRAM" ] || stage_commands
	stage_copyright
	stage_scripts
	for ARCH in $ARCHES; do
		[ -z "$PROGRAM" ] || put 755 lib/troika/bin "$work/bin/$ARCH/$PROGRAM"
		if [ "$PART" = mqi ]; then
			# A server needs no C library, so its packages need no C compiler.
			GO=$GO mqi/build.sh --check "$ARCH" || { echo "troika-mqi for $ARCH is left out" >&2 && continue; }
			stage_library "$ARCH"
		fi
		{ cat nfpm.yaml && list_contents; } >"$stage/nfpm.yaml"
		# The jars need neither /opt/mqm nor the account, so IBM's client can stay beside them during a port.
		[ "$PART" != jms ] || sed -i '/^ *conflicts:/d' "$stage/nfpm.yaml"
		for format in $FORMATS; do
			env -C "$stage" "$nfpm" package --packager "$format" --target "$out/" | grep ^created
		done
	done
)

find_nfpm
for arch in ${native##*/} $ARCHES; do
	compile "$arch"
done
FORMAT_LEVEL=$("$native/troika" format --reads)
export FORMAT_LEVEL
for part in $PARTS; do
	package "$part"
done
packaging/repository.sh "$out"
