#!/usr/bin/env bash
# lab.sh [TEST FLAGS]
#
# Runs the console's tests that need systemd hosts, in a lab of tests/lab and with its image.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=tests/lab/tools.sh
. ../lab/tools.sh

need mmdebstrap:mmdebstrap systemd-nspawn:systemd-container ssh:openssh-client ip:iproute2 mkfs.ext4:e2fsprogs \
	"${CHROMIUM:-chromium}:chromium"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The same packages make the same image, which is then built only once.
read -ra packages < <(sed -n 's/^packages=(\(.*\))$/\1/p' ../lab/run.sh)
LAB_IMAGE=$(image_path "${packages[@]}")
export LAB_IMAGE LAB_PROGRAM=$work/troika
../lab/image.sh "$LAB_IMAGE" "${packages[@]}"
CGO_ENABLED=0 go build -trimpath -o "$LAB_PROGRAM" ../../cmd/troika
go test -c -tags console,lab -o "$work/console.test" .
../lab/enter.sh "$work/console.test" -test.v -test.timeout 20m -test.run OnSystemdHosts "$@"
