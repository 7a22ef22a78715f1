# shellcheck shell=bash
# Completes Troika's commands from their own help: verbs, jobs, flags and queue managers.

# Prints the verbs or jobs that the help on standard input lists.
_troika_listed() {
	awk '/^[A-Z].*(commands.*|jobs):$/ { on = 1; next } !/^  / { on = 0 } on { print $1 }'
}

_troika() {
	local current=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[0]}") word help words
	help=$("${command[@]}" --help 2>/dev/null)
	words=$(_troika_listed <<<"$help")
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		if grep -qxF -- "$word" <<<"$words"; then
			command+=("$word")
			help=$("${command[@]}" --help 2>/dev/null)
			words=$(_troika_listed <<<"$help")
		fi
	done
	if [[ $current == -* ]]; then
		words=$(awk '/^  -/ { print $1 }' <<<"$help")
	elif [[ -z $words && ${help%%$'\n'*} == *QMGR* ]]; then
		words=$(sed -n '/^QueueManager:/,/Name=/s/^ *Name=//p' "${MQ_OVERRIDE_DATA_PATH:-/var/mqm}/mqs.ini" 2>/dev/null)
	fi
	COMPREPLY=()
	while read -r word; do
		[[ -z $word || $word != "$current"* ]] || COMPREPLY+=("$word")
	done <<<"$words"
}
