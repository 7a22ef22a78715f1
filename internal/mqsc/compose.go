package mqsc

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
)

// Parts are a command as a program gives it. Keywords have any case, and the name and values keep theirs.
type Parts struct {
	Verb, Object, Name string
	// Parameters give YES or NO for what is written bare, and "field operator value" for WHERE.
	Parameters map[string][]string
	// Show is what a DISPLAY asks for.
	Show []string
}

var (
	keywordPattern   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]{0,31}$`)
	conditionPattern = regexp.MustCompile(`(?s)^\s*([A-Za-z0-9]+)\s+([A-Za-z]+)\s+(\S.*?)\s*$`)
	literalPattern   = regexp.MustCompile(`^([A-Za-z0-9._/%*-]+|'([^']|'')*')$`)
)

// Text writes the command. Nothing in a name or value can become a keyword. Whether the command is
// valid is for Parse to say.
func (p Parts) Text() (string, error) {
	names := slices.Sorted(maps.Keys(p.Parameters))
	for _, keyword := range slices.Concat([]string{p.Verb, p.Object}, names, p.Show) {
		if !keywordPattern.MatchString(keyword) {
			return "", fmt.Errorf("%.40q is not a keyword: a keyword has only letters and digits", keyword)
		}
	}
	f := findForm(upper(p.Verb), upper(p.Object))
	if f == nil {
		return upper(p.Verb + " " + p.Object), nil
	}
	words := []string{f.verb, f.subject(p.Name)}
	for _, name := range names {
		word, err := f.write(upper(name), p.Parameters[name])
		if err != nil {
			return "", err
		}
		if word != "" {
			words = append(words, word)
		}
	}
	if f.verb == "DISPLAY" {
		for _, field := range p.Show {
			words = append(words, upper(field))
		}
	}
	return strings.Join(words, " "), nil
}

// Showable returns the fields, and the groups of fields, that a DISPLAY with this object keyword can ask for.
func Showable(object string) []string {
	f := findForm("DISPLAY", object)
	return slices.AppendSeq(f.shows(), maps.Keys(f.groups))
}

func (f *form) subject(name string) string {
	switch {
	case name == "" && f.verb == "DISPLAY" && f.naming == generic:
		return f.object + "(*)"
	case name != "" && f.object == "AUTHREC":
		return f.object + " PROFILE(" + Quote(name) + ")"
	case name == "" || f.naming == unnamed && strings.HasPrefix(f.object, "QM"):
		return f.object
	}
	return f.object + "(" + Quote(name) + ")"
}

// write returns one parameter, or "" for a bare one that is off and has no opposite.
func (f *form) write(keyword string, values []string) (string, error) {
	a := f.option(keyword)
	if a == nil {
		a = attribute(f.types, keyword)
	}
	switch {
	case keyword == "WHERE":
		return writeCondition(strings.Join(values, " "))
	case a != nil && a.Kind == catalog.Flag:
		return writeFlag(a, keyword, upper(strings.Join(values, ",")))
	case len(values) == 0:
		values = []string{""}
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = Quote(value)
	}
	return keyword + "(" + strings.Join(quoted, ",") + ")", nil
}

func writeFlag(a *catalog.Attr, keyword, value string) (string, error) {
	opposite, negative := strings.CutPrefix(keyword, "NO")
	if !negative {
		opposite = "NO" + keyword
	}
	switch {
	case value == "YES":
		return keyword, nil
	case value == "NO" && slices.Contains(a.Words, opposite):
		return opposite, nil
	case value == "NO":
		return "", nil
	case slices.Contains(a.Words, value):
		return value, nil
	}
	return "", fmt.Errorf("%s takes YES or NO, not %.40q", keyword, value)
}

func writeCondition(condition string) (string, error) {
	parts := conditionPattern.FindStringSubmatch(condition)
	if parts == nil {
		return "", fmt.Errorf("WHERE takes a field, an operator and a value, such as CURDEPTH GT 0, not %.40q", condition)
	}
	if !literalPattern.MatchString(parts[3]) {
		parts[3] = Quote(parts[3])
	}
	return "WHERE(" + strings.Join(parts[1:], " ") + ")", nil
}
