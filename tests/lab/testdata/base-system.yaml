# An empty rpm that stands for what a Debian host has outside rpm's database.
name: base-system
arch: all
version: 1.0.0
provides: [/bin/sh, coreutils, findutils, glibc-common, sed, shadow-utils, systemd, util-linux]
