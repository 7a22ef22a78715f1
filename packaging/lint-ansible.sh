#!/bin/sh
# Runs ansible-lint and mypy without the network. Both take a collection that they can find by its name.
set -eu
cd "$(dirname "$0")/../ansible"
ANSIBLE_COLLECTIONS_PATH=$(mktemp -d)
trap 'rm -r "$ANSIBLE_COLLECTIONS_PATH"' EXIT
mkdir -p "$ANSIBLE_COLLECTIONS_PATH/ansible_collections/troika"
ln -s "$PWD" "$ANSIBLE_COLLECTIONS_PATH/ansible_collections/troika/mq"
export ANSIBLE_COLLECTIONS_PATH LC_ALL=C.UTF-8
env -C "$ANSIBLE_COLLECTIONS_PATH" mypy --namespace-packages --explicit-package-bases --ignore-missing-imports \
	--disallow-untyped-defs --package ansible_collections.troika.mq.plugins
# Ansible refuses streams that do not block, which a CI runner's may be.
report=$(ansible-lint --offline --strict --nocolor --parseable --project-dir . </dev/null 2>&1) || code=$?
echo "$report"
exit "${code-0}"
