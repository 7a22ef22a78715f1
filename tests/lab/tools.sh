# shellcheck shell=bash
# What the scripts that prepare a lab share.

# need PROGRAM:PACKAGE... ends the script unless it has root and these programs.
need() {
	local pair missing=()
	[ "$(id -u)" = 0 ] || { echo "The lab needs root." >&2 && exit 1; }
	for pair; do
		command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
	done
	[ ${#missing[@]} = 0 ] || { echo "The lab needs more: apt-get install ${missing[*]}" >&2 && exit 1; }
}

# image_path PACKAGE... prints where the image with these packages is kept.
image_path() {
	local recipe
	recipe=$(cat "${BASH_SOURCE[0]%/*}/image.sh" /etc/os-release - <<<"$*" | sha256sum)
	echo "${LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/troika-lab}/${recipe:0:12}"
}
