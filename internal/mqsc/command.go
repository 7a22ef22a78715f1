package mqsc

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/pki"
)

// A Command is one parsed command. Its keywords are spelled in full.
type Command struct {
	Verb   string // such as DEFINE
	Object string // such as QLOCAL, CHANNEL or QSTATUS
	Name   string // may be generic in a DISPLAY
	// Types are the object types that the command addresses: exactly one if it sets attributes,
	// and none if it is not about definitions.
	Types []catalog.Type
	// Attrs are the attributes that the command sets.
	Attrs map[string]catalog.Value
	// Options are its other parameters. A bare one is under the first of its alternatives, so
	// "REPLACE" holds REPLACE or NOREPLACE.
	Options map[string]catalog.Value
	// Show holds the fields that a DISPLAY asks for, or ALL. It includes the one that Where tests.
	Show  []string
	Where *Filter
}

// Title returns the verb and the object keyword, as in DEFINE QLOCAL.
func (c *Command) Title() string { return c.Verb + " " + c.Object }

// Option returns the value of an option, or "" if it was not given.
func (c *Command) Option(name string) string { return c.Options[name].Text() }

// Has reports whether a bare option, such as REPLACE, was given.
func (c *Command) Has(name string) bool { return c.Option(name) == name }

// Shows reports whether a DISPLAY asks for a field, by name or with ALL.
func (c *Command) Shows(field string) bool {
	return slices.Contains(c.Show, field) || slices.Contains(c.Show, "ALL")
}

// IsField reports whether a name in Show is that of a field, and not ALL or an option such as OPENTYPE.
func (c *Command) IsField(name string) bool {
	return slices.Contains(findForm(c.Verb, c.Object).shows(), name)
}

// Refusals returns a sentence for each value that the command sets and Troika refuses.
func (c *Command) Refusals() []string {
	var refusals []string
	for _, name := range slices.Sorted(maps.Keys(c.Attrs)) {
		if a := c.Types[0].Attr(name); a.Refuses(c.Attrs[name]) {
			refusals = append(refusals, fmt.Sprintf("%s is refused: %s.", describe(a, c.Attrs[name]), a.Why))
		} else if err := a.Validate(c.Attrs[name]); err != nil {
			refusals = append(refusals, fmt.Sprintf("%s is refused: %v.", describe(a, c.Attrs[name]), err))
		}
	}
	return refusals
}

// unsupported are the commands that Troika reads and never carries out.
var unsupported = []string{
	"SET POLICY", "DISPLAY POLICY", "DELETE POLICY", "SET LOG", "START CHINIT",
	"DISPLAY TCLUSTER",
}

// Supported reports whether any queue manager could carry out a command with this verb and object.
func (c *Command) Supported() bool { return !slices.Contains(unsupported, c.Title()) }

// Warnings returns a line for each thing that the command stores without the effect that it seems to have.
func (c *Command) Warnings() []Message {
	if c.Verb != "DEFINE" && c.Verb != "ALTER" && c.Verb != "SET" || len(c.Types) != 1 {
		return nil
	}
	t := c.Types[0]
	if t.Inert() != "" {
		return []Message{InertWarning(t)}
	}
	var warnings []Message
	if spec, err := pki.ParseCipherSpec(c.Attrs["SSLCIPH"].Text()); err == nil && spec.Weakness() != nil {
		warnings = append(warnings, Message{ID: IDWeakTLS, Text: fmt.Sprintf("SSLCIPH %v.", spec.Weakness())})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Attrs)) {
		a, value := t.Attr(name), c.Attrs[name]
		warnings = append(warnings, shellWarnings(name, value)...)
		if a.Class == catalog.Works || a.IsDefault(value) || a.Refuses(value) {
			continue
		}
		why := ""
		if a.Class == catalog.Kept && a.Why != "" {
			why = ": " + a.Why
		}
		warnings = append(warnings, Message{ID: IDNoEffect, Text: describe(a, value) + " is kept without effect" + why + "."})
	}
	return warnings
}

// InertWarning says that objects of a type have no effect, and why.
func InertWarning(t catalog.Type) Message {
	return Message{ID: IDNoEffect, Text: fmt.Sprintf("%s is kept without effect: %s.", t, t.Inert())}
}

// NewField returns an attribute as DISPLAY shows it.
func NewField(a *catalog.Attr, value catalog.Value) Field {
	if a.Secret && len(value) > 0 {
		value = catalog.Value{"********"}
	}
	return Field{Name: a.Name, Values: value, Flag: a.Kind == catalog.Flag, Number: a.Kind == catalog.Number,
		List: a.Items > 0}
}

func describe(a *catalog.Attr, value catalog.Value) string {
	return clip(NewField(a, value).String(), 100)
}

// Matches reports whether name is the one that pattern gives or, if pattern ends in an asterisk,
// starts as it does.
func Matches(pattern, name string) bool {
	if stem, isGeneric := strings.CutSuffix(pattern, "*"); isGeneric {
		return strings.HasPrefix(name, stem)
	}
	return pattern == name
}

// Verify checks a command without a queue manager. Only a syntax error fails it. It warns of
// what would be refused or kept without effect, and allows inserts such as +QMNAME+.
func Verify(text string) *Result {
	p := parser{source: source(text), allowInserts: true}
	if err := p.parse(); err != nil {
		return err.Result()
	}
	result := &Result{Outcome: Succeeded}
	if len(p.inserts) > 0 {
		result.Add(IDInsert, "Replace "+strings.Join(p.inserts, ", ")+" before running this command.")
	}
	refusals := p.command.Refusals()
	if !p.command.Supported() {
		refusals = append(refusals, "Troika does not support "+p.command.Title()+".")
	}
	for _, refusal := range refusals {
		result.Add(IDRefusal, "This command would fail. "+refusal)
	}
	if len(refusals) == 0 {
		result.Messages = append(result.Messages, p.command.Warnings()...)
	}
	return result
}
