package mqsc

import (
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
)

// Complete returns the start of the word that a partly typed command ends in, and what that word
// may become. A keyword that needs a value ends in "(" and a value in ")". names, which may be
// nil, supplies the names of existing objects, given an object keyword such as QLOCAL.
func Complete(typed string, names func(object string) []string) (start int, candidates []string) {
	start = strings.LastIndexAny(typed, " \t,()") + 1
	head, partial := typed[:start], upper(typed[start:])
	inParens := strings.LastIndex(head, "(") > strings.LastIndex(head, ")")
	if inParens {
		head += ")"
	}
	terms, err := scan(source(head))
	switch {
	case err != nil:
	case len(terms) == 0:
		candidates = append(verbs(), "END")
	case len(terms) == 1 && !inParens:
		for _, object := range objectsOf(canonical(verbSynonyms, terms[0].text)) {
			if f := findForm(terms[0].text, object); f.naming == named || f.naming == generic {
				object += "("
			}
			candidates = append(candidates, object)
		}
	case len(terms) > 1 && findForm(terms[0].text, terms[1].text) != nil:
		candidates = findForm(terms[0].text, terms[1].text).continuations(terms, inParens, names)
	}
	return start, slices.DeleteFunc(candidates, func(c string) bool {
		return !strings.HasPrefix(upper(strings.TrimPrefix(c, "'")), strings.TrimPrefix(partial, "'"))
	})
}

func (f *form) continuations(terms []term, inParens bool, names func(string) []string) []string {
	types, last := f.types, terms[len(terms)-1]
	for _, t := range terms {
		if t.text == f.selector && len(t.values) == 1 {
			types = []catalog.Type{catalog.Type(t.values[0].text)}
		}
	}
	lookUp := func(keyword string) *catalog.Attr {
		if o := f.option(keyword); o != nil {
			return o
		}
		return attribute(types, keyword)
	}
	var candidates []string
	switch {
	case !inParens:
		for _, keyword := range f.keywords(types) {
			if keyword == "WHERE" || f.verb != "DISPLAY" && lookUp(keyword).Kind != catalog.Flag {
				keyword += "("
			}
			candidates = append(candidates, keyword)
		}
	case (len(terms) == 2 || last.text == "LIKE") && names != nil:
		for _, name := range names(f.object) {
			if name != upper(name) {
				name = "'" + name + "'"
			}
			candidates = append(candidates, name+")")
		}
	case last.text == "WHERE" && len(last.values) == 0:
		candidates = f.shows()
	case last.text == "WHERE" && len(last.values) == 1:
		candidates = slices.Clone(operators)
	case lookUp(last.text) != nil:
		for _, value := range lookUp(last.text).Words {
			candidates = append(candidates, value+")")
		}
	}
	return candidates
}
