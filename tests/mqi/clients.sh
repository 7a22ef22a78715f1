#!/usr/bin/env bash
# Builds the Python and Node.js bindings from their packages, against the headers in dist/inc, into dist/mqi-clients.
# Nothing is built again until the headers or this directory's lists change.
set -euo pipefail
cd "$(dirname "$0")"
export MQ_FILE_PATH
MQ_FILE_PATH=$(realpath ../../dist)
clients=$MQ_FILE_PATH/mqi-clients
stamp=$(cat "$MQ_FILE_PATH"/inc/*.h clients.sh python/requirements.txt | sha256sum)
[ "$(cat "$clients/stamp" 2>/dev/null)" != "$stamp" ] || exit 0
rm -rf "$clients"
mkdir -p "$clients/ibmmq-source"

python3 -m venv "$clients/venv"
pip() { "$clients/venv/bin/pip" --quiet --disable-pip-version-check --no-cache-dir "$@"; }
pip install -r python/requirements.txt
pip download --no-deps --no-binary :all: --no-build-isolation --dest "$clients" pymqi==1.12.13 ibmmq==2.1.2
pip install --no-build-isolation "$clients"/*.tar.gz
tar -xzf "$clients"/ibmmq-*.tar.gz -C "$clients/ibmmq-source" --strip-components=1 --wildcards '*/code/tests'

# The npm package carries IBM's headers and addons built with them, and its scripts fetch IBM's client.
# Those files are deleted unread, and the scripts are not run.
npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$clients" ibmmq@2.1.9
addon=$clients/node_modules/ibmmq
find "$addon" -name 'cmq*.h' -delete
rm -rf "$addon/prebuilds"
cp "$MQ_FILE_PATH/inc/cmqc.h" "$addon/src/unix/"
cp "$MQ_FILE_PATH/inc/cmqc.h" "$MQ_FILE_PATH/inc/cmqxc.h" "$addon/src/"
npm_config_nodedir=$(realpath "$(dirname "$(realpath "$(command -v node)")")/..") JOBS=$(nproc) CXXFLAGS=-O0 \
	npm run --prefix "$addon" --ignore-scripts install >"$clients/node.log" 2>&1 || { cat "$clients/node.log" && exit 1; }

echo "$stamp" >"$clients/stamp"
