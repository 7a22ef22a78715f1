#!/usr/bin/env bash
# repository.sh DIRECTORY
#
# Writes checksums, and the metadata of apt and dnf, for all the packages in DIRECTORY. With
# SIGNING_KEY, the file of an OpenPGP secret key, it signs them and adds the public key as troika.asc.
set -euo pipefail
shopt -s nullglob
cd "$1"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

need() {
	command -v "$1" >/dev/null && return
	echo "The packages are in $PWD, but their repository needs $1: install the package $2." >&2
	exit 1
}

debs=(troika-*.deb) rpms=(troika-*.rpm)
rm -f InRelease SHA256SUMS.asc troika.asc repodata/repomd.xml.asc
sha256sum -- "${debs[@]}" "${rpms[@]}" >SHA256SUMS

# Both tools would search the directories below, so they are shown only the packages.
if [ ${#debs[@]} -gt 0 ]; then
	need apt-ftparchive apt-utils
	mkdir "$work/deb"
	ln -s "${debs[@]/#/$PWD/}" "$work/deb"
	(cd "$work/deb" && apt-ftparchive packages . >Packages && apt-ftparchive -o APT::FTPArchive::Release::Origin=Troika release . >../Release)
	cp "$work/deb/Packages" "$work/Release" .
fi
if [ ${#rpms[@]} -gt 0 ]; then
	need createrepo_c createrepo-c
	printf '%s\n' "${rpms[@]}" >"$work/rpms"
	createrepo_c --quiet --no-database --pkglist "$work/rpms" .
fi

if [ -n "${SIGNING_KEY-}" ]; then
	need gpg gnupg
	export GNUPGHOME=$work
	trap 'gpgconf --kill gpg-agent; rm -rf "$work"' EXIT
	sign() { gpg --batch --quiet --armor --pinentry-mode loopback --passphrase-fd 0 "$@" <<<"${NFPM_PASSPHRASE-}"; }
	sign --import "$SIGNING_KEY"
	gpg --armor --export >troika.asc
	sign --detach-sign SHA256SUMS
	[ ${#debs[@]} = 0 ] || sign --output InRelease --clearsign Release
	[ ${#rpms[@]} = 0 ] || sign --detach-sign repodata/repomd.xml
fi
