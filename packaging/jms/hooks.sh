# shellcheck shell=sh
# The jars need nothing done for them.
