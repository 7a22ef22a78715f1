package mqsc

import (
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
)

// A Definition is the command that makes an object again.
type Definition struct {
	terms []dumpTerm
	// Withheld names the passwords that the object has and the command leaves out.
	Withheld []string
	// Refused holds the values, stored by an earlier release, that are only comments since no command may set them.
	Refused []string
}

type dumpTerm struct {
	text    string
	comment bool // no command sets it
}

func (d *Definition) add(texts ...string) {
	for _, text := range texts {
		d.terms = append(d.terms, dumpTerm{text: text})
	}
}

// NewDefinition returns the command for an object. Unless all is set, it leaves out an attribute
// that has its default both in the object and in template, which may be nil. So the command means
// the same before and after the template's own.
func NewDefinition(o, template *catalog.Object, all bool) Definition {
	t, d := o.Type(), Definition{}
	last := "REPLACE"
	switch name := "(" + Quote(o.Name()) + ")"; {
	case t == catalog.AuthRec:
		d.add("SET AUTHREC", "PROFILE("+Quote(o.Text("PROFILE"))+")", o.Text("ENTTYPE")+"("+Quote(o.Text("ENTITY"))+")",
			"OBJTYPE("+o.Text("OBJTYPE")+")", "AUTHADD("+strings.Join(o.List("AUTHLIST"), ",")+")")
		return d
	case t == catalog.ChlAuth:
		d.add("SET CHLAUTH("+Quote(o.Text("CHLAUTH"))+")", "TYPE("+o.Text("TYPE")+")")
		last = "ACTION(REPLACE)"
	case t == catalog.QMgr:
		d.add("ALTER QMGR")
		last, all = "FORCE", true // ALTER resets nothing, and crtmqm's flags change what is there
	case slices.Contains(channelTypes(), t):
		d.add("DEFINE CHANNEL"+name, "CHLTYPE("+string(t)+")")
	case t.Family() == catalog.AuthInfos:
		d.add("DEFINE AUTHINFO"+name, "AUTHTYPE("+string(t)+")")
	default:
		d.add("DEFINE " + string(t) + name)
	}
	for _, a := range t.Attrs() {
		value := o.List(a.Name)
		switch {
		case t == catalog.ChlAuth && (a.Name == "TYPE" || !RuleHas(o.Text("TYPE"), a.Name)):
		case a.Secret && a.Refuses(value):
			d.Refused = append(d.Refused, a.Name)
		case a.Secret && len(value) > 0:
			d.Withheld = append(d.Withheld, a.Name)
		case slices.Contains([]string{"ALTDATE", "ALTTIME", "CRDATE", "CRTIME", "QMID"}, a.Name):
			d.terms = append(d.terms, dumpTerm{Printable(NewField(a, value).String()), true})
		case a.ReadOnly, a.Secret:
		case a.Refuses(value):
			text := Printable(NewField(a, value).String())
			d.terms, d.Refused = append(d.terms, dumpTerm{text, true}), append(d.Refused, text)
		case all || !a.IsDefault(value) || template != nil && !a.IsDefault(template.List(a.Name)):
			d.add(parameter(a, value))
		}
	}
	d.add(last)
	return d
}

func parameter(a *catalog.Attr, value catalog.Value) string {
	switch {
	case a.Kind == catalog.Flag:
		return value.Text()
	case len(value) == 0:
		return a.Name + "(' ')"
	case a.Kind == catalog.String || a.Kind == catalog.Name:
		for i, item := range value {
			value[i] = Quote(item)
		}
	}
	return a.Name + "(" + strings.Join(value, ",") + ")"
}

// Lines sets the command out with a parameter a line, and its dates as comments among them.
func (d Definition) Lines() string {
	lines := []string{d.terms[0].text}
	for _, t := range d.terms[1:] {
		if t.comment {
			lines = append(lines, "*  "+t.text)
		} else {
			lines = append(lines, margin+t.text)
		}
	}
	return strings.Join(lines, " +\n") + "\n"
}

// OneLine sets the command out on one line, without its dates.
func (d Definition) OneLine() string { return d.join(false) + "\n" }

// TwoLines follows OneLine with a comment that holds the dates.
func (d Definition) TwoLines() string {
	return d.OneLine() + strings.TrimSpace("* "+d.join(true)) + "\n"
}

func (d Definition) join(comments bool) string {
	var texts []string
	for _, t := range d.terms {
		if t.comment == comments {
			texts = append(texts, t.text)
		}
	}
	return strings.Join(texts, " ")
}

// Displayed returns the object that a DISPLAY with ALL showed as fields, by their names. Instead it
// may name a type or attribute that this release does not know, and so would lose.
func Displayed(keyword string, fields map[string][]string) (o *catalog.Object, unknown string) {
	text := func(name string) string { return catalog.Value(fields[name]).Text() }
	t, name := catalog.Type(keyword), text(NameField(keyword))
	if typeField := TypeField(keyword); typeField != "" {
		t = catalog.Type(text(typeField))
	}
	if !slices.Contains(catalog.Types(), t) {
		return nil, "the type " + string(t)
	}
	values := map[string]catalog.Value{}
	for attr, value := range fields {
		if t.Attr(attr) == nil && !slices.Contains([]string{keyword, "QMNAME", "TYPE", "CHLTYPE", "AUTHTYPE"}, attr) {
			return nil, "the attribute " + attr
		}
		values[attr] = value
	}
	return catalog.New(t, name).WithAll(values), ""
}
