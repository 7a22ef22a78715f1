package catalog

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/troika-mq/troika/internal/mq"
)

// Kind says what an attribute's items look like.
type Kind int

// The kinds.
const (
	String  Kind = iota // any text of up to Max characters
	Name                // an object's name of up to Max characters
	Number              // from Min to Max, or one of Words
	Keyword             // one of Words
	Flag                // written bare, as NAME or NONAME
	Hex                 // Max bytes in hexadecimal
)

// Attr describes one attribute of the types that share it.
type Attr struct {
	Name     string
	Kind     Kind
	Min, Max int
	Words    []string
	Items    int // the most items of a list; 0 for a single value
	Default  Value

	ReadOnly bool // shown, never set
	Secret   bool // set, never shown
	Verbatim bool // trailing blanks count

	Class    Class
	Why      string   // what is not done, for a class other than Works
	Harmless []string // values that are Kept although Class is Refused

	Selector mq.Selector // its number for MQINQ and MQSET, or 0; see Family.Selected
	numbers  []int32     // the MQI's value for each of Words

	check func(string) error // see Validate
}

// Parse checks one item and returns its canonical form. The error completes a sentence that
// starts with the attribute's name.
func (a *Attr) Parse(item string) (string, error) {
	if !a.Verbatim || strings.TrimSpace(item) == "" {
		item = strings.TrimRight(item, " ")
	}
	switch a.Kind {
	case Name:
		if item == "" {
			return "", nil
		}
		return item, CheckName(item, a.Max)
	case Number, Keyword, Flag:
		return a.parseWord(strings.ToUpper(strings.TrimSpace(item)))
	case Hex:
		if _, err := hex.DecodeString(item); err != nil || len(item) > 2*a.Max {
			return "", fmt.Errorf("takes %s", a.Range())
		}
		return strings.ToUpper(item) + strings.Repeat("0", 2*a.Max-len(item)), nil
	default:
		return item, checkLength(item, a.Max)
	}
}

func (a *Attr) parseWord(word string) (string, error) {
	if slices.Contains(a.Words, word) {
		return word, nil
	}
	if n, err := strconv.Atoi(word); err == nil && a.Kind == Number && n >= a.Min && n <= a.Max {
		return strconv.Itoa(n), nil
	}
	return "", fmt.Errorf("takes %s", a.Range())
}

// Range describes the values that an item may have.
func (a *Attr) Range() string {
	switch a.Kind {
	case Name:
		return fmt.Sprintf("a name of up to %d characters", a.Max)
	case Number:
		return Alternatives(append([]string{fmt.Sprintf("%d to %d", a.Min, a.Max)}, a.Words...))
	case Keyword, Flag:
		return Alternatives(a.Words)
	case Hex:
		return fmt.Sprintf("up to %d pairs of hexadecimal digits", a.Max)
	default:
		return fmt.Sprintf("up to %d characters", a.Max)
	}
}

// Alternatives joins words as "A, B or C".
func Alternatives(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}

// ErrTooLong is wrapped by the error for a string or name that is over its limit.
var ErrTooLong = errors.New("is too long")

func checkLength(s string, limit int) error {
	if n := utf8.RuneCountInString(s); n > limit {
		return fmt.Errorf("%w: it has %d characters and the limit is %d", ErrTooLong, n, limit)
	}
	return nil
}

// CheckName checks an object's name. The error completes a sentence that starts with the name.
func CheckName(name string, limit int) error {
	for _, r := range name {
		letter := r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z'
		if !letter && !strings.ContainsRune("0123456789./_%", r) {
			return fmt.Errorf("holds %q, and a name may hold only A-Z a-z 0-9 . / _ %%", r)
		}
	}
	return checkLength(name, limit)
}
