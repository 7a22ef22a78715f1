package clientcmd

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"flag"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/typographic"
)

// A filter chooses the messages that dmpmqmsg transfers: those in its range that pass all its tests.
type filter struct {
	first, last int // positions in the queue or file, from 1; 0 means no bound
	ids, tests  []func(*client.Message) bool
}

func (f *filter) declare(flags *flag.FlagSet) {
	flags.Func("r", "only the `RANGE` x, x..y, x.., x#count or #count; the first message is 1", f.setRange)
	flags.Func("g", "only the `ID` cTEXT, mTEXT or gTEXT (correlation, message, group), or xcHEX, xmHEX, xgHEX", f.addID)
	flags.Func("T", "only messages older than `AGE`, [[days:]hours:]minutes; after a comma, younger than", f.addAge)
	flags.Func("s", "only messages whose data holds `TEXT`", f.addSearch(asTyped, true))
	flags.Func("S", "only messages whose data lacks `TEXT`", f.addSearch(asTyped, false))
	flags.Func("e", "only messages whose data holds `TEXT` in EBCDIC", f.addSearch(inEBCDIC, true))
	flags.Func("E", "only messages whose data lacks `TEXT` in EBCDIC", f.addSearch(inEBCDIC, false))
	flags.Func("x", "only messages whose data holds the bytes `HEX`", f.addSearch(fromHexadecimal, true))
	flags.Func("X", "only messages whose data lacks the bytes `HEX`", f.addSearch(fromHexadecimal, false))
}

func (f *filter) passesAll() bool { return f.first <= 1 && len(f.tests) == 0 && len(f.ids) == 0 }

func (f *filter) isPast(position int) bool { return f.last > 0 && position > f.last }

func passesEach(tests []func(*client.Message) bool, m *client.Message) bool {
	return !slices.ContainsFunc(tests, func(test func(*client.Message) bool) bool { return !test(m) })
}

var rangePattern = regexp.MustCompile(`^([1-9]\d{0,8})?(?:(\.\.|#)([1-9]\d{0,8})?)?$`)

func (f *filter) setRange(text string) error {
	parts := rangePattern.FindStringSubmatch(text)
	if parts == nil || parts[1]+parts[3] == "" || parts[2] == "#" && parts[3] == "" {
		return errors.New("write x, x..y, x.., x#count or #count")
	}
	f.first, _ = strconv.Atoi(parts[1]) // a number that is left out is 0
	f.last, _ = strconv.Atoi(parts[3])
	switch parts[2] {
	case "":
		f.last = f.first
	case "#":
		f.last += max(f.first, 1) - 1
	}
	if f.isPast(f.first) {
		f.first, f.last = f.last, f.first
	}
	return nil
}

func (f *filter) addID(text string) error {
	text, inHex := strings.CutPrefix(text, "x")
	field := map[string]func(*client.Message) client.ID{
		"c": func(m *client.Message) client.ID { return m.CorrelID },
		"m": func(m *client.Message) client.ID { return m.ID },
		"g": func(m *client.Message) client.ID { return m.GroupID },
	}[text[:min(len(text), 1)]]
	if field == nil {
		return errors.New("start with c, m, g, xc, xm or xg")
	}
	if err := typographic.CheckStart(text[1:]); err != nil {
		return err
	}
	value, err := []byte(text[1:]), error(nil)
	if inHex {
		value, err = hex.DecodeString(text[1:])
	}
	var wanted client.ID
	if err != nil || len(value) == 0 || copy(wanted[:], value) < len(value) {
		return errors.New("an identifier has 1 to 24 bytes, as text or as pairs of hexadecimal digits")
	}
	blankPadded := wanted // Applications fill the rest of a text with blanks or with zeros.
	if !inHex {
		copy(blankPadded[len(value):], strings.Repeat(" ", len(wanted)))
	}
	f.ids = append(f.ids, func(m *client.Message) bool { return field(m) == wanted || field(m) == blankPadded })
	return nil
}

// addAge takes the two bounds in either order. One that is left out or 0 is no bound.
func (f *filter) addAge(text string) error {
	first, second, _ := strings.Cut(text, ",")
	older, olderErr := parseAge(cmp.Or(first, "0"))
	younger, youngerErr := parseAge(cmp.Or(second, "0"))
	switch {
	case first+second == "":
		return errors.New("give an age")
	case olderErr != nil:
		return olderErr
	case youngerErr != nil:
		return youngerErr
	case older+younger == 0:
		return nil
	case younger != 0 && younger < older:
		older, younger = younger, older
	}
	now := time.Now()
	f.tests = append(f.tests, func(m *client.Message) bool {
		age := now.Sub(m.PutTime)
		return !m.PutTime.IsZero() && (older == 0 || age >= older) && (younger == 0 || age <= younger)
	})
	return nil
}

func parseAge(text string) (age time.Duration, err error) {
	units := []time.Duration{24 * time.Hour, time.Hour, time.Minute}
	parts := strings.Split(text, ":")
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 32)
		if err != nil || len(parts) > len(units) || n > uint64(30000*units[0]/units[len(units)-len(parts)+i]) {
			return 0, errors.New("an age is [[days:]hours:]minutes, up to 30000 days")
		}
		age += time.Duration(n) * units[len(units)-len(parts)+i]
	}
	return age, nil
}

// addSearch returns a flag's function that looks for any of the spellings of its value.
func (f *filter) addSearch(spell func(string) ([][]byte, error), wanted bool) func(string) error {
	return func(text string) error {
		if text == "" {
			return errors.New("every message holds an empty text: give something to look for")
		}
		spellings, err := spell(text)
		f.tests = append(f.tests, func(m *client.Message) bool {
			return slices.ContainsFunc(spellings, func(s []byte) bool { return bytes.Contains(m.Body, s) }) == wanted
		})
		return err
	}
}

func asTyped(text string) ([][]byte, error) { return [][]byte{[]byte(text)}, nil }

func fromHexadecimal(text string) ([][]byte, error) {
	data, err := hex.DecodeString(text)
	if err != nil {
		return nil, errors.New("give pairs of hexadecimal digits")
	}
	return [][]byte{data}, nil
}

// inEBCDIC spells text in each EBCDIC code page, since they differ in signs such as [ and !.
func inEBCDIC(text string) (spellings [][]byte, _ error) {
	for _, page := range []int32{37, 500, 1047, 1140} {
		if data, err := (ccsid.Set{CCSID: page}).Encode([]byte(text)); err == nil {
			spellings = append(spellings, data)
		}
	}
	if len(spellings) == 0 {
		return nil, errors.New("EBCDIC lacks one of its characters: give the bytes with -x or -X")
	}
	return spellings, nil
}
