// Package typographic finds the quotation marks that word processors and web pages put in the place
// of plain ones. Read as part of a value, they make it match nothing, so every reader of users' text
// refuses them where a plain quote could stand.
package typographic

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const marks = "‘’‚‛“”„‟«»‹›′″´＇＂"

// IsQuote reports whether c is a typographic quote.
func IsQuote(c rune) bool { return strings.ContainsRune(marks, c) }

// CheckStart returns an error if text starts with a typographic quote.
func CheckStart(text string) error {
	c, size := utf8.DecodeRuneInString(text)
	if c == utf8.RuneError && size == 1 {
		c = charmap.Windows1252.DecodeByte(text[0]) // the file was saved in that code page
	}
	if !IsQuote(c) {
		return nil
	}
	return fmt.Errorf("%c is a typographic quote: use plain quotes", c)
}

// Check returns an error if text holds a typographic quote anywhere.
func Check(text string) error {
	for i := range text {
		if err := CheckStart(text[i:]); err != nil {
			return err
		}
	}
	return nil
}
