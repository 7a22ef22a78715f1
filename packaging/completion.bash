# shellcheck shell=bash
# Completes verbs, jobs, flags and queue managers by asking the program.

_troika() {
	mapfile -t COMPREPLY < <("${COMP_WORDS[0]}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
