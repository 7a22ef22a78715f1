#!/usr/bin/env bash
# Runs cppcheck on the library and its tests, with headers generated for the purpose.
set -euo pipefail
cd "$(dirname "$0")/.."
generated=$(mktemp -d)
trap 'rm -rf "$generated"' EXIT
"${GO:-go}" run ./mqi/generate internal/cmqc "$generated" "$generated"
cppcheck --quiet --error-exitcode=1 --enable=warning,portability,performance --inline-suppr --std=c11 \
	--platform=unix64 --library=posix -D__LP64__ -D_GNU_SOURCE -I "$generated" -j "$(nproc)" mqi
