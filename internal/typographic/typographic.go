// Package typographic finds the quotation marks that word processors and web pages put in the place
// of plain ones. Read as part of a value, they make it match nothing, so every reader of users' text
// refuses them where a plain quote could stand.
package typographic

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const marks = "‘’‚‛“”„‟«»‹›′″´＇＂"

// windowsMarks are the marks of a file that was saved as Windows-1252.
var windowsMarks = map[byte]rune{
	0x82: '‚', 0x84: '„', 0x8b: '‹', 0x91: '‘', 0x92: '’', 0x93: '“', 0x94: '”', 0x9b: '›', 0xab: '«', 0xb4: '´', 0xbb: '»',
}

// IsQuote reports whether c is a typographic quote.
func IsQuote(c rune) bool { return strings.ContainsRune(marks, c) }

// CheckStart returns an error if text starts with a typographic quote.
func CheckStart(text string) error {
	c, size := utf8.DecodeRuneInString(text)
	if c == utf8.RuneError && size == 1 {
		c = windowsMarks[text[0]]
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
