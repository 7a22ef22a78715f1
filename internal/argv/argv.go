// Package argv turns the text of a SERVICE or a PROCESS into a program's arguments. No shell is
// involved, so nothing in the text is expanded or run.
package argv

import (
	"errors"
	"strings"
)

// Split cuts text into arguments at blanks that are outside single and double quotes. No other
// character is special.
func Split(text string) ([]string, error) {
	var (
		args   []string
		word   strings.Builder
		inWord bool
		quote  rune
	)
	for _, c := range text + " " {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(c)
		case c == '"' || c == '\'':
			quote, inWord = c, true
		case c != ' ' && c != '\t':
			word.WriteRune(c)
			inWord = true
		case inWord:
			args, inWord = append(args, word.String()), false
			word.Reset()
		}
	}
	if quote != 0 {
		return nil, errors.New("has a quote that is not closed")
	}
	return args, nil
}
