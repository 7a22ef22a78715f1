package mqsc

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troika-mq/troika/internal/catalog"
)

// Parse reads one command, whose continuation lines have been joined.
func Parse(text string) (*Command, *SyntaxError) {
	p := parser{source: source(text)}
	if err := p.parse(); err != nil {
		return nil, err
	}
	return &p.command, nil
}

type parser struct {
	source
	allowInserts bool

	form    *form
	command Command
	seen    map[string]term // by the name of the attribute or option
	inserts []string
}

func (p *parser) parse() *SyntaxError {
	switch {
	case len(p.source) > MaxCommand:
		return errOverlong()
	case !utf8.ValidString(string(p.source)) || strings.ContainsRune(string(p.source), 0):
		return &SyntaxError{ID: IDSyntax, Cause: "The command is not UTF-8 text."}
	}
	terms, err := scan(p.source)
	if err != nil {
		return err
	}
	if err := p.head(terms); err != nil {
		return err
	}
	if err := p.name(terms); err != nil {
		return err
	}
	if err := p.chooseType(terms[2:]); err != nil {
		return err
	}
	for _, t := range terms[2:] {
		if err := p.parameter(t); err != nil {
			return err
		}
	}
	return p.checkWhole()
}

// head reads the verb and the object keyword.
func (p *parser) head(terms []term) *SyntaxError {
	if len(terms) == 0 {
		return p.errorAt(p.end(), "The command is empty.")
	}
	verb := canonical(verbSynonyms, terms[0].text)
	objects := objectsOf(verb)
	switch {
	case len(objects) == 0:
		return p.errorAt(terms[0].word, "%s is not a command.%s", clip(verb, 20), verbHint(terms[0]))
	case terms[0].parens:
		return p.errorAt(terms[0].whole, "%s is followed by %s, not by parentheses.", verb, catalog.Alternatives(objects))
	case len(terms) == 1:
		return p.errorAt(p.end(), "%s is followed by %s.", verb, catalog.Alternatives(objects))
	}
	p.form = findForm(verb, terms[1].text)
	if p.form == nil {
		hint := suggest(terms[1].text, objects)
		if hint == "" {
			hint = " It takes " + catalog.Alternatives(objects) + "."
		}
		return p.errorAt(terms[1].word, "%s does not take %s.%s", verb, clip(terms[1].text, 20), hint)
	}
	p.command = Command{
		Verb: verb, Object: p.form.object, Types: slices.Clone(p.form.types),
		Attrs: map[string]catalog.Value{}, Options: map[string]catalog.Value{},
	}
	p.seen = map[string]term{}
	return nil
}

func verbHint(t term) string {
	switch {
	case strings.HasPrefix(t.text, "#") || strings.HasPrefix(t.text, "//"):
		return " A comment starts with *."
	case t.parens || t.text == "REPLACE":
		return " If this line continues the one before, end that one with +."
	}
	if hint := suggest(t.text, verbs()); hint != "" {
		return hint
	}
	return " The commands are " + strings.Join(verbs(), ", ") + " and END."
}

func verbs() []string {
	var all []string
	for _, f := range forms() {
		all = append(all, f.verb)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

func objectsOf(verb string) []string {
	var objects []string
	for _, f := range forms() {
		if f.verb == verb {
			objects = append(objects, f.object)
		}
	}
	slices.Sort(objects)
	return objects
}

func findForm(verb, object string) *form {
	verb, object = canonical(verbSynonyms, verb), canonical(objectSynonyms, object)
	if i := slices.IndexFunc(forms(), func(f form) bool { return f.verb == verb && f.object == object }); i >= 0 {
		return &forms()[i]
	}
	return nil
}

// chooseType narrows the command's types by CHLTYPE or AUTHTYPE, which says what attributes there are.
func (p *parser) chooseType(terms []term) *SyntaxError {
	if !p.form.sets || p.form.selector == "" {
		return nil
	}
	selector := p.form.option(p.form.selector)
	i := slices.IndexFunc(terms, func(t term) bool { return t.text == selector.Name })
	if i < 0 {
		for _, t := range terms {
			if hint := suggest(t.text, []string{selector.Name}); hint != "" &&
				!slices.Contains(attrNames(p.form.types...), t.text) {
				return p.errorAt(t.word, "%s needs %s.%s", p.command.Title(), selector.Name, hint)
			}
		}
		return p.errorAt(p.end(), "%s needs %s, which takes %s.", p.command.Title(), selector.Name, selector.Range())
	}
	value, err := p.value(selector, terms[i])
	if err != nil {
		return err
	}
	if !slices.Contains(selector.Words, value.Text()) {
		return p.errorAt(terms[i].whole, "%s cannot be an insert.", selector.Name)
	}
	p.command.Types = []catalog.Type{catalog.Type(value.Text())}
	return nil
}

// option returns the option that a keyword stands for, or nil.
func (f *form) option(keyword string) *catalog.Attr {
	for i := range f.options {
		if o := &f.options[i]; o.Name == keyword || o.Kind == catalog.Flag && slices.Contains(o.Words, keyword) {
			return o
		}
	}
	return nil
}

// attribute returns the attribute that a keyword stands for in the first of types that has it, or nil.
func attribute(types []catalog.Type, keyword string) *catalog.Attr {
	for _, t := range types {
		if a := t.Attr(keyword); a != nil {
			return a
		}
		if a := t.Attr(strings.TrimPrefix(keyword, "NO")); a != nil && a.Kind == catalog.Flag {
			return a
		}
	}
	return nil
}

func (p *parser) parameter(t term) *SyntaxError {
	keyword := canonical(keywordSynonyms, t.text)
	option := p.form.option(keyword)
	if p.form.verb == "DISPLAY" {
		switch {
		case keyword == "WHERE":
			return p.where(t)
		case !t.parens && (option == nil || option.Kind != catalog.Flag):
			return p.show(t, keyword)
		}
	}
	if option != nil {
		return p.set(p.command.Options, option, t)
	}
	a := attribute(p.command.Types, keyword)
	switch {
	case a != nil && p.form.sets && a.ReadOnly:
		return p.errorAt(t.word, "%s is set by the queue manager, so it can only be displayed.", a.Name)
	case a != nil && p.form.sets:
		return p.set(p.command.Attrs, a, t)
	case p.form.verb == "DISPLAY" && slices.Contains(p.form.shows(), keyword):
		return p.errorAt(t.whole, "DISPLAY names %s without a value. To select by it, use WHERE(%[1]s EQ value).", keyword)
	}
	return p.unknown(t)
}

func (p *parser) set(into map[string]catalog.Value, a *catalog.Attr, t term) *SyntaxError {
	if err := p.once(a.Name, t); err != nil {
		return err
	}
	value, err := p.value(a, t)
	into[a.Name] = value
	return err
}

func (p *parser) once(name string, t term) *SyntaxError {
	earlier, repeated := p.seen[name]
	switch {
	case !repeated:
		p.seen[name] = t
		return nil
	case earlier.text == t.text:
		return p.errorAt(t.word, "%s is given twice.", t.text)
	default:
		return p.errorAt(t.word, "%s cannot be given with %s.", t.text, earlier.text)
	}
}

func (p *parser) show(t term, keyword string) *SyntaxError {
	if a := attribute(p.form.types, keyword); a != nil {
		keyword = a.Name
	}
	fields := p.form.groups[keyword]
	if fields == nil {
		if keyword != "ALL" && !slices.Contains(p.form.shows(), keyword) && p.form.option(keyword) == nil {
			return p.unknown(t)
		}
		fields = []string{keyword}
	}
	for _, field := range fields {
		if !slices.Contains(p.command.Show, field) {
			p.command.Show = append(p.command.Show, field)
		}
	}
	return nil
}

// shows returns the fields that a DISPLAY can ask for. Those of any queue type go with every other.
func (f *form) shows() []string {
	if len(f.types) > 0 && f.types[0].Family() == catalog.Queues {
		return slices.Concat(f.fields, attrNames(typesOf(catalog.Queues)...), []string{"TYPE", "QTYPE"})
	}
	fields := slices.Concat(f.fields, attrNames(f.types...))
	if f.selector != "" {
		fields = append(fields, f.selector)
	}
	return fields
}

// keywords returns what may follow the object's name, for objects of these types.
func (f *form) keywords(types []catalog.Type) []string {
	var words []string
	add := func(a *catalog.Attr) {
		if a.Kind == catalog.Flag {
			words = append(words, a.Words...)
		} else {
			words = append(words, a.Name)
		}
	}
	for i := range f.options {
		add(&f.options[i])
	}
	for _, t := range types {
		for _, a := range t.Attrs() {
			if f.sets && !a.ReadOnly {
				add(a)
			}
		}
	}
	if f.verb == "DISPLAY" {
		words = slices.Concat(words, f.shows(), slices.Collect(maps.Keys(f.groups)), []string{"ALL", "WHERE"})
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func (p *parser) unknown(t term) *SyntaxError {
	title, keywords := p.command.Title(), p.form.keywords(p.command.Types)
	if p.form.sets && p.form.selector != "" {
		title += " with " + p.form.selector + "(" + string(p.command.Types[0]) + ")"
	}
	hint := suggest(t.text, keywords)
	switch {
	case len(objectsOf(canonical(verbSynonyms, t.text))) > 0 && !t.parens:
		hint = " A command starts on a line of its own, and the line before it does not end with + or -."
	case strings.HasPrefix(t.text, "*") || strings.HasPrefix(t.text, "#"):
		hint = " A comment has a line to itself, with * in the first column."
	case t.text == "+" || t.text == "-":
		hint = " It continues a command only as the last character of a line."
	case slices.Contains(strings.Fields("CFSTRUCT CMDSCOPE DEFCDISP INDXTYPE NLTYPE QSGDISP SPLPROT STGCLASS"), t.text):
		hint = " It exists only on z/OS."
	case p.form.sets && attribute(p.form.types, t.text) != nil:
		hint = " It belongs to another " + p.form.selector + "."
	}
	return p.errorAt(t.word, "%s does not take %s.%s", title, clip(t.text, 20), hint)
}
