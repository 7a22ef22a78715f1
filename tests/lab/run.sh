#!/usr/bin/env bash
# run.sh deb|rpm [TEST FLAGS]
#
# Builds a host image and two signed versions of the packages, the newer with one format level more,
# and runs this directory's tests on them in a lab. Images are kept in LAB_CACHE, and so is the newest
# ansible-core that pip offers to PYTHON.
set -euo pipefail
export LAB_FORMAT=$1
shift
cd "$(dirname "$0")"
# shellcheck source=tests/lab/tools.sh
. ./tools.sh

packages=(haproxy polkitd sudo needrestart firewalld ufw)
case $LAB_FORMAT in
deb) need lintian:lintian apt-ftparchive:apt-utils ;;
rpm) need rpm:rpm rpmlint:rpmlint createrepo_c:createrepo-c && packages+=(dnf rpm) ;;
esac
need mmdebstrap:mmdebstrap systemd-nspawn:systemd-container ansible-playbook:ansible-core ssh:openssh-client \
	ip:iproute2 nft:nftables mkfs.ext4:e2fsprogs gpg:gnupg git:git

work=$(mktemp -d)
trap 'wait; rm -rf "$work"' EXIT
LAB_IMAGE=$(image_path "${packages[@]}")
export LAB_IMAGE LAB_REPOSITORY=$work/repository
./image.sh "$LAB_IMAGE" "${packages[@]}" &
imaging=$!

python=${PYTHON:-python3}
export LAB_NEWEST_ANSIBLE
LAB_NEWEST_ANSIBLE=${LAB_IMAGE%/*}/ansible-$("$python" -c 'import platform; print(platform.python_version())')
[ -x "$LAB_NEWEST_ANSIBLE/bin/pip" ] || "$python" -m venv "$LAB_NEWEST_ANSIBLE"
"$LAB_NEWEST_ANSIBLE/bin/pip" install --quiet --disable-pip-version-check --upgrade ansible-core

(
	export GNUPGHOME=$work
	trap 'gpgconf --kill gpg-agent' EXIT
	gpg --batch --quiet --passphrase '' --quick-generate-key 'Troika lab' rsa2048 sign never 2>/dev/null
	gpg --armor --export-secret-keys >"$work/key.asc"
)
ARCHES=$(go env GOHOSTARCH)
export PARTS='runtime server tls' ARCHES FORMATS=$LAB_FORMAT SIGNING_KEY=$work/key.asc
VERSION=1.0.0 ../../packaging/build.sh "$LAB_REPOSITORY"
VERSION=1.1.0 BUILD_TAGS=nextformat ../../packaging/build.sh "$LAB_REPOSITORY"
# The rpm database of a Debian host knows nothing of the programs that the scriptlets need.
[ "$LAB_FORMAT" != rpm ] || "$(go env GOPATH)/bin/nfpm" package --config testdata/base-system.yaml --target "$LAB_REPOSITORY/base-system.rpm"
go test -c -tags lab -o "$work/lab.test" .
wait $imaging

echo "The image and the packages are ready after ${SECONDS}s."
./enter.sh "$work/lab.test" -test.v -test.timeout 1h "$@"
