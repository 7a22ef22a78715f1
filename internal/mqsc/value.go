package mqsc

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
)

// value reads what a term gives for an attribute or option.
func (p *parser) value(a *catalog.Attr, t term) (catalog.Value, *SyntaxError) {
	switch {
	case a.Kind == catalog.Flag && t.parens:
		return nil, p.errorAt(t.whole, "%s takes no value. Write %s.", t.text, a.Range())
	case a.Kind == catalog.Flag:
		return catalog.Value{t.text}, nil
	case !t.parens:
		return nil, p.errorAt(t.word, "%s needs a value in parentheses: %s.", t.text, a.Range())
	case len(t.values) == 0 && a.Kind != catalog.String && a.Kind != catalog.Name:
		return nil, p.errorAt(t.whole, "%s takes %s.", t.text, a.Range())
	case len(t.values) == 0 && a.Items == 0:
		return nil, p.errorAt(t.whole, "%s has empty parentheses. For a blank value write %[1]s(' ').", t.text)
	case len(t.values) > 1 && a.Items == 0:
		return nil, p.errorAt(t.values[1], "%s takes one value.%s", t.text, oneValueHint(a))
	case len(t.values) > max(a.Items, 1):
		return nil, p.errorAt(t.values[a.Items], "%s takes at most %d values.", t.text, a.Items)
	}
	var value catalog.Value
	for _, w := range t.values {
		if p.form.verb == "SET" && strings.Contains(w.text, "\n") { // see catalog.NewRule
			return nil, p.errorAt(w, "A record cannot hold a line break.")
		}
		item, err := a.Parse(w.text)
		if refusal := p.refuse(w, a, t.text, err); refusal != nil {
			return nil, refusal
		}
		if item != "" {
			value = append(value, item)
		}
	}
	return value, nil
}

func oneValueHint(a *catalog.Attr) string {
	switch a.Kind {
	case catalog.String:
		return " Put text with blanks or commas in single quotes, and write a quote inside it twice."
	case catalog.Number:
		return " Write a number without separators."
	default:
		return ""
	}
}

// refuse turns the cause of a bad value, if there is one, into a syntax error. If inserts are allowed and the value
// holds some, it notes them instead.
func (p *parser) refuse(w word, a *catalog.Attr, subject string, cause error) *SyntaxError {
	if cause == nil {
		return nil
	}
	if found := insertPattern.FindAllString(w.text, 8); p.allowInserts && len(found) > 0 {
		for _, insert := range found {
			if !slices.Contains(p.inserts, insert) {
				p.inserts = append(p.inserts, insert)
			}
		}
		return nil
	}
	hint := suggest(upper(w.text), a.Words)
	switch {
	case insertPattern.MatchString(w.text):
		hint = " Replace the insert " + insertPattern.FindString(w.text) + " with its value."
	case strings.HasPrefix(w.text, `"`):
		hint = " Use single quotes, not double."
	}
	err := p.errorAt(w, "%s %v.%s", subject, cause, hint)
	err.ID = IDValue
	if errors.Is(cause, catalog.ErrTooLong) {
		err.ID = IDLength
	}
	return err
}

var insertPattern = regexp.MustCompile(`\+[A-Za-z][A-Za-z0-9_]{0,47}\+`)

// name reads the parentheses after the object keyword.
func (p *parser) name(terms []term) *SyntaxError {
	t := terms[1]
	optional := p.form.naming == perhapsNamed || p.form.naming == perhapsGeneric
	switch {
	case p.form.naming == unnamed && t.parens:
		return p.errorAt(t.whole, "%s takes no name.", p.command.Title())
	case !t.parens && (p.form.naming == unnamed || optional):
		return nil
	case len(t.values) == 0:
		return p.errorAt(t.whole, "%s needs a name in parentheses after %s.", p.command.Title(), t.text)
	case len(t.values) > 1:
		return p.errorAt(t.values[1], "%s takes one name.", p.command.Title())
	}
	w, rule := t.values[0], p.form.nameRule()
	p.command.Name = strings.TrimRight(w.text, " ")
	stem := p.command.Name
	switch {
	case stem == "" && p.form.object != "TPSTATUS":
		return p.errorAt(w, "The name is blank.")
	case p.form.object == "CHLAUTH":
		stem = strings.ReplaceAll(stem, "*", "")
	case p.form.naming == generic || p.form.naming == perhapsGeneric:
		stem = strings.TrimSuffix(stem, "*")
	case strings.HasSuffix(stem, "*") && rule.Kind == catalog.Name:
		return p.errorAt(w, "%s takes the name of one object, not a generic name.", p.command.Title())
	}
	if p.form.object == "CHANNEL" && (!p.form.sets || namesType(terms, catalog.ClusterSender)) {
		// The insert counts in full towards the limit, since it travels in the channel's name.
		stem = strings.Replace(stem, catalog.RepositoryInsert, strings.Repeat("_", len(catalog.RepositoryInsert)), 1)
	}
	if rule.Kind == catalog.Name && stem != strings.TrimRight(stem, " ") {
		return p.errorAt(w, "A name holds no blanks.")
	}
	_, err := rule.Parse(stem)
	return p.refuse(w, rule, "The name", err)
}

func (f *form) nameRule() *catalog.Attr {
	switch f.object {
	case "CHANNEL", "CHSTATUS", "CHLAUTH":
		return &catalog.Attr{Kind: catalog.Name, Max: 20}
	case "SUB", "SBSTATUS", "TPSTATUS", "TOPICSTR", "APSTATUS":
		return &catalog.Attr{Kind: catalog.String, Max: maxTopicString}
	default:
		return &catalog.Attr{Kind: catalog.Name, Max: 48}
	}
}
