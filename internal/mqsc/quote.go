package mqsc

import (
	"regexp"
	"strconv"
	"strings"
)

// Quote writes text as a string that reads back the same and that a terminal only displays. Text
// with a control character becomes an escaped string, such as E'a\x1b'.
func Quote(text string) string {
	if text == "" {
		return "' '"
	}
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if Printable(text) == text {
		return quoted
	}
	return "E" + Printable(strings.ReplaceAll(quoted, `\`, `\\`))
}

var escapePattern = regexp.MustCompile(`\\(\\|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})?`)

// unescape reads the inside of an escaped string.
func unescape(text string) (plain string, ok bool) {
	ok = true
	plain = escapePattern.ReplaceAllStringFunc(text, func(escape string) string {
		if escape == `\\` {
			return `\`
		}
		code, _ := strconv.ParseUint(strings.TrimLeft(escape, `\xu`), 16, 16) // 0 for a lone backslash
		ok = ok && code != 0
		return string(rune(code))
	})
	return plain, ok
}
