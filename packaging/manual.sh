#!/usr/bin/env bash
# manual.sh PROGRAM [COMMAND]
#
# Prints a man page made of the program's own help: that of one MQ command, or of the program with
# all its verbs and their jobs.
set -euo pipefail
program=$1
name=${2:-${program##*/}}

# Prints a command's verbs or jobs. The data root is empty, so that no queue manager is among them.
subcommands() { MQ_OVERRIDE_DATA_PATH=/nonexistent "$program" --complete "$@" ''; }

escape() { sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/^[.']/\\\\\\&&/"; }

# The synopsis is bold, an indented line of two columns is a tagged paragraph, and others stay as they are.
render() {
	escape | awk '
		sub(/^Usage: /, "") { print ".PP\n.ad l\n\\fB" $0 "\\fP"; next }
		/^$/ { print ".PP"; next }
		sub(/^  /, "") {
			if (match($0, /  +/) > 1) print ".TP\n\\fB" substr($0, 1, RSTART - 1) "\\fP\n" substr($0, RSTART + RLENGTH)
			else print ".br\n\\&  " $0 "\n.br"
			next
		}
		{ print }'
}

describe() {
	local job
	echo ".SS $*" | sed 's/-/\\-/g'
	"$program" "$@" --help | render
	for job in $(subcommands "$@"); do
		describe "$@" "$job"
	done
}

echo ".TH ${name^^} 1 $(date -u -d "@$SOURCE_DATE_EPOCH" +%F) \"Troika $VERSION\" \"Troika Manual\""
echo .SH NAME
if [ $# = 2 ]; then
	echo "$name - $("$program" "$name" --help | awk 'gap { print; exit } /^$/ { gap = 1 }')" | escape
	echo .SH DESCRIPTION
	"$program" "$name" --help | render
else
	echo "$name - ${DESCRIPTION%%$'\n'*}" | escape
	echo .SH DESCRIPTION
	"$program" --help | render
	echo .SH COMMANDS
	for verb in $(subcommands | grep -vxFf <("$program" programs)); do
		describe "$verb"
	done
fi
printf '%s\n' '.SH SEE ALSO' 'The manual is in /usr/share/doc/troika\-runtime.'
