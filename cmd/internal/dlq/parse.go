package dlq

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/typographic"
)

// Limits of a table.
const (
	maxEntryLength = 4096 // bytes, over all its lines
	maxRules       = 10000
	maxErrors      = 20
)

// Parse reads a rules table. The error lists the faulty entries, each with its line.
func Parse(r io.Reader) (*Table, error) {
	t := &Table{retryInterval: time.Minute, wait: client.WaitForever}
	entries := entryReader{lines: mqsc.NewLineReader(r)}
	var faults []error
	for first := true; len(faults) < maxErrors; first = false {
		text, line, err := entries.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && len(t.rules) == maxRules {
			err = fmt.Errorf("a table holds at most %d rules", maxRules)
		}
		if err != nil {
			return nil, errors.Join(append(faults, fmt.Errorf("line %d: %w", line, err))...)
		}
		if err := t.add(text, line, first); err != nil {
			faults = append(faults, fmt.Errorf("line %d: %w", line, err))
		}
	}
	if faults != nil {
		return nil, errors.Join(faults...)
	}
	if len(t.rules) == 0 {
		return nil, errors.New("it has no rule: give at least one, such as ACTION(RETRY)")
	}
	return t, nil
}

// An entryReader joins continued lines, and drops comments and blank lines.
type entryReader struct {
	lines mqsc.LineReader
	line  int
}

// next returns an entry and the line on which it starts.
func (e *entryReader) next() (entry string, start int, err error) {
	for continuation := byte(0); ; {
		text, err := e.lines.ReadLine()
		e.line++
		if errors.Is(err, io.EOF) && continuation != 0 {
			return "", start, fmt.Errorf("the entry ends in %c and nothing follows: the table is cut short", continuation)
		}
		if err != nil {
			return "", e.line, err
		}
		text = strings.TrimRight(strings.TrimPrefix(text, "\ufeff"), " \t\x1a")
		trimmed := strings.TrimSpace(text)
		if trimmed == "" || text[0] == '*' || continuation == 0 && trimmed[0] == '*' {
			continue
		}
		if continuation == 0 {
			start = e.line
		}
		if continuation != '-' {
			text = trimmed
		}
		entry += text
		if len(entry) > maxEntryLength {
			return "", start, fmt.Errorf("the entry is longer than %d bytes", maxEntryLength)
		}
		continuation = text[len(text)-1]
		if continuation != '+' && continuation != '-' {
			return entry, start, nil
		}
		entry = entry[:len(entry)-1]
	}
}

// A setting is KEYWORD(value). Both are in upper case, unless the value was quoted.
type setting struct{ keyword, value string }

var settingPattern = regexp.MustCompile(`^(\w+)\s*\(\s*(?:'((?:[^']|'')+)'|([^\s'"(),]+))\s*\)`)

func split(entry string) ([]setting, error) {
	var settings []setting
	seen := map[string]bool{}
	for {
		if entry = strings.TrimLeft(entry, " \t,\u00a0"); entry == "" {
			return settings, nil
		}
		m := settingPattern.FindStringSubmatch(entry)
		if err := checkUnquoted(entry, m); err != nil {
			return nil, fmt.Errorf("at %.30q: %w", entry, err)
		}
		if m == nil {
			return nil, fmt.Errorf("at %.30q: expected KEYWORD(value) or KEYWORD('value'); a blank value is ' '", entry)
		}
		s := setting{strings.ToUpper(m[1]),
			strings.ToUpper(m[3]) + strings.TrimRight(strings.ReplaceAll(m[2], "''", "'"), " ")}
		if seen[s.keyword] {
			return nil, fmt.Errorf("%s is given twice; each rule starts on a line of its own", s.keyword)
		}
		seen[s.keyword] = true
		settings, entry = append(settings, s), entry[len(m[0]):]
	}
}

// checkUnquoted looks for pasted characters in the value that settingPattern matched without quotes
// or, if it matched nothing, in the rest of the entry.
func checkUnquoted(entry string, match []string) error {
	if match == nil {
		return typographic.Check(entry)
	}
	if err := typographic.Check(match[3]); err != nil {
		return err
	}
	if !utf8.ValidString(match[0]) {
		return errors.New("this is not UTF-8 text: save the table as UTF-8")
	}
	for _, c := range match[3] {
		if !unicode.IsPrint(c) || c == '`' {
			return fmt.Errorf("the value holds %+q: remove it, or put the value in plain single quotes", c)
		}
	}
	return nil
}

func (t *Table) add(entry string, line int, first bool) error {
	settings, err := split(entry)
	if err != nil || len(settings) == 0 {
		return err
	}
	if !first || controlKeywords[settings[0].keyword] == nil {
		r, err := parseRule(settings)
		r.line = line
		t.rules = append(t.rules, r)
		return err
	}
	for _, s := range settings {
		set := controlKeywords[s.keyword]
		if set == nil {
			return fmt.Errorf("%.30s is not control data, which is INPUTQ, INPUTQM, RETRYINT and WAIT; "+
				"a rule starts on a line of its own", s.keyword)
		}
		if err := set(t, s.value); err != nil {
			return s.wrong(err)
		}
	}
	return nil
}

func (s setting) wrong(cause error) error {
	return fmt.Errorf("%s(%.60s): %w", s.keyword, mqsc.Printable(s.value), cause)
}

func parseRule(settings []setting) (rule, error) {
	r := rule{attempts: 1}
	forwarding := ""
	for _, s := range settings {
		set := ruleKeywords[s.keyword]
		switch {
		case controlKeywords[s.keyword] != nil:
			return r, fmt.Errorf("%s is control data, which belongs in the table's first entry, without a rule", s.keyword)
		case set == nil:
			return r, fmt.Errorf("%.30s is not a keyword; a rule takes %s", s.keyword, ruleKeywordList())
		case s.keyword == "FWDQ" || s.keyword == "FWDQM" || s.keyword == "HEADER":
			forwarding = s.keyword
		}
		if err := set(&r, s.value); err != nil {
			return r, s.wrong(err)
		}
	}
	switch {
	case r.action == "":
		return r, errors.New("the rule has no ACTION; if it goes on in the next line, end this one with +")
	case r.action == forward && r.queue == "":
		return r, errors.New("ACTION(FWD) needs a queue in FWDQ")
	case r.action != forward && forwarding != "":
		return r, fmt.Errorf("%s goes only with ACTION(FWD)", forwarding)
	}
	return r, nil
}
