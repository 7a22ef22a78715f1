package clientcmd

import (
	"bytes"
	"encoding/hex"
	"errors"
	"flag"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/troika-mq/troika/client"
)

// A filter chooses the messages that dmpmqmsg transfers: those in its range that pass all its tests.
type filter struct {
	first, last int // positions in the queue or file, from 1; 0 means no bound
	tests       []func(*client.Message) bool
}

func (f *filter) declare(flags *flag.FlagSet) {
	flags.Func("r", "only the `RANGE` x, x..y, x.., x#count or #count; the first message is 1", f.setRange)
	flags.Func("g", "only the `ID` cTEXT, mTEXT or gTEXT (correlation, message, group), or xcHEX, xmHEX, xgHEX", f.addID)
	flags.Func("T", "only messages older than `AGE`, [[days:]hours:]minutes; after a comma, younger than", f.addAge)
	flags.Func("s", "only messages whose data holds `TEXT`", f.addText(true))
	flags.Func("e", "only messages whose data lacks `TEXT`", f.addText(false))
}

func (f *filter) passesAll() bool { return f.first <= 1 && len(f.tests) == 0 }

func (f *filter) isPast(position int) bool { return f.last > 0 && position > f.last }

func (f *filter) passes(position int, m *client.Message) bool {
	for _, test := range f.tests {
		if !test(m) {
			return false
		}
	}
	return position >= f.first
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
		return errors.New("the range ends before it starts")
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
	value, err := []byte(text[1:]), error(nil)
	if inHex {
		value, err = hex.DecodeString(text[1:])
	}
	var wanted client.ID
	if err != nil || len(value) == 0 || copy(wanted[:], value) < len(value) {
		return errors.New("an identifier has 1 to 24 bytes, as text or as pairs of hexadecimal digits")
	}
	f.tests = append(f.tests, func(m *client.Message) bool { return field(m) == wanted })
	return nil
}

func (f *filter) addAge(text string) error {
	older, younger, _ := strings.Cut(text, ",")
	for i, bound := range []string{older, younger} {
		if bound == "" && older+younger != "" {
			continue
		}
		age, err := parseAge(bound)
		if err != nil {
			return err
		}
		limit := time.Now().Add(-age)
		f.tests = append(f.tests, func(m *client.Message) bool { return !m.PutTime.IsZero() && m.PutTime.Before(limit) == (i == 0) })
	}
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

func (f *filter) addText(wanted bool) func(string) error {
	return func(text string) error {
		f.tests = append(f.tests, func(m *client.Message) bool { return bytes.Contains(m.Body, []byte(text)) == wanted })
		return nil
	}
}
