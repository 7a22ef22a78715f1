#!/usr/bin/env bash
# build.sh DIRECTORY|--check [ARCH]
#
# Puts the MQI's libraries in DIRECTORY/lib64, and its headers and copybooks in DIRECTORY/inc. The libraries run
# DIRECTORY/bin/troika-client. ARCH is amd64 or arm64. CC and CFLAGS replace the compiler and its optimisation.
# With --check, it only says whether the compiler is there.
set -euo pipefail
out=$(realpath -m -- "$1")
cd "$(dirname "$0")/.."

: "${GO:=go}" "${CFLAGS:=-O2 -D_FORTIFY_SOURCE=2}" "${PREFIX:=$out}"
: "${VERSION:=$(sed -n 's/^var Number = "\(.*\)"$/\1/p' internal/version/version.go)}"
host=$($GO env GOHOSTARCH)
case ${2:-$host} in
"$host") : "${CC:=cc}" ;;
amd64) CC=x86_64-linux-gnu-gcc ;;
arm64) CC=aarch64-linux-gnu-gcc ;;
*) echo "ARCH is '$2': use amd64 or arm64" >&2 && exit 2 ;;
esac
if ! command -v "$CC" >/dev/null; then
	echo "the MQI library for ${2:-$host} needs the C compiler $CC" >&2
	exit 1
fi
[ "$1" != --check ] || exit 0

mkdir -p "$out/lib64/pkgconfig"
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
$GO run ./mqi/generate internal/cmqc "$out/inc" "$build"

# library NAME ARGUMENT... A library is never unloaded, because its threads and its handlers for fork outlive dlclose.
library() {
	rm -f "$out/lib64/$1"
	# shellcheck disable=SC2086 # CFLAGS holds several words
	"$CC" -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wconversion -Wmissing-prototypes -Wformat=2 -Werror \
		-fPIC -fvisibility=hidden -fstack-protector-strong -pthread $CFLAGS -I"$out/inc" -I"$build" \
		-shared -Wl,-soname,"$1",-z,nodelete,-z,relro,-z,now,-z,defs,--build-id -o "$out/lib64/$1" "${@:2}"
}

# The first library holds all the state, so that a process has one set of connections whichever others it loads.
library libmqm_r.so mqi/lib/*.c -ldl
# shellcheck disable=SC2016 # the loader expands $ORIGIN
over=(-L"$out/lib64" '-Wl,--no-as-needed,-rpath,$ORIGIN' -lmqm_r)
client=(-Dtroika_MQCONN=troika_client_MQCONN -Dtroika_MQCONNX=troika_client_MQCONNX)
library libmqic_r.so "${client[@]}" mqi/client/*.c mqi/lib/bag.c "${over[@]}"
library libmqmcb_r.so mqi/cobol/*.c mqi/lib/layout.c "${over[@]}"
library libmqicb_r.so "${client[@]}" mqi/cobol/*.c mqi/lib/layout.c "${over[@]}"
for name in mqm mqic mqmcb mqicb; do
	ln -sf "lib${name}_r.so" "$out/lib64/lib$name.so"
done
for name in mqcxa64 mqcxa64_r mqmxa64 mqmxa64_r; do
	ln -sf libmqm_r.so "$out/lib64/lib$name.so"
done

cat >"$out/lib64/pkgconfig/troika-mqi.pc" <<END
prefix=$PREFIX

Name: troika-mqi
Description: Troika's library for the message queue interface
Version: $VERSION
Cflags: -I\${prefix}/inc
Libs: -L\${prefix}/lib64 -Wl,-rpath,\${prefix}/lib64 -lmqm_r
END
