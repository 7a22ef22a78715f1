package mqsc

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
)

// A Filter is the condition of a WHERE.
type Filter struct {
	Field, Operator, Value string
}

var operators = strings.Fields("LT GT EQ NE LE GE LK NL CT EX CTG EXG")

// Holds reports whether a field's value meets the condition.
func (f *Filter) Holds(value catalog.Value) bool {
	switch f.Operator {
	case "LK", "NL":
		return Matches(f.Value, value.Text()) == (f.Operator == "LK")
	case "CT", "EX":
		return slices.Contains(value, f.Value) == (f.Operator == "CT")
	case "CTG", "EXG":
		return slices.ContainsFunc(value, func(item string) bool { return Matches(f.Value, item) }) == (f.Operator == "CTG")
	}
	order := strings.Compare(value.Text(), f.Value)
	have, haveErr := strconv.Atoi(value.Text())
	want, wantErr := strconv.Atoi(f.Value)
	if haveErr == nil && wantErr == nil {
		order = cmp.Compare(have, want)
	}
	switch f.Operator {
	case "EQ", "NE":
		return (order == 0) == (f.Operator == "EQ")
	case "LT", "GE":
		return (order < 0) == (f.Operator == "LT")
	default:
		return (order > 0) == (f.Operator == "GT")
	}
}

func (p *parser) where(t term) *SyntaxError {
	if err := p.once("WHERE", t); err != nil {
		err.Cause += " A DISPLAY has one condition."
		return err
	}
	err := p.filter(t)
	if err != nil {
		err.ID = IDFilter
	}
	return err
}

func (p *parser) filter(t term) *SyntaxError {
	if len(t.values) != 3 {
		return p.errorAt(t.whole, "WHERE takes an attribute, an operator and a value, as in WHERE(CURDEPTH GT 0).")
	}
	field, operator, operand := t.values[0], t.values[1], t.values[2]
	f := &Filter{canonical(keywordSynonyms, upper(field.text)), upper(operator.text), strings.TrimRight(operand.text, " ")}
	takesPattern := slices.Contains([]string{"LK", "NL", "CTG", "EXG"}, f.Operator)
	switch {
	case !slices.Contains(p.form.shows(), f.Field):
		return p.errorAt(field, "%s has no %s.%s", p.command.Title(), clip(f.Field, 20), suggest(f.Field, p.form.shows()))
	case !slices.Contains(operators, f.Operator):
		return p.errorAt(operator, "The operator must be %s.", catalog.Alternatives(operators))
	case takesPattern && !strings.HasSuffix(f.Value, "*"):
		return p.errorAt(operand, "%s takes a generic value, which ends in *.", f.Operator)
	}
	if a := attribute(p.form.types, f.Field); a != nil {
		if err := p.checkOperand(f, a, takesPattern, t); err != nil {
			return err
		}
	}
	p.command.Where = f
	return p.show(t, f.Field)
}

// checkOperand refuses an operator or a value that does not suit the attribute.
func (p *parser) checkOperand(f *Filter, a *catalog.Attr, takesPattern bool, t term) *SyntaxError {
	operator, operand := t.values[1], t.values[2]
	textual := a.Kind == catalog.String || a.Kind == catalog.Name
	_, notNumber := strconv.Atoi(f.Value)
	switch {
	case a.Secret:
		return p.errorAt(t.values[0], "%s is secret, so it cannot be tested.", a.Name)
	case takesPattern && !textual:
		return p.errorAt(operator, "%s applies only to text.", f.Operator)
	case a.Items > 0 && !slices.Contains([]string{"CT", "EX", "CTG", "EXG"}, f.Operator):
		return p.errorAt(operator, "%s is a list, so the operator must be CT, EX, CTG or EXG.", a.Name)
	case textual || a.Kind == catalog.Number && notNumber == nil:
		return nil
	case a.Kind == catalog.Flag && (f.Value == "YES" || f.Value == "NO"):
		f.Value = strings.TrimPrefix(f.Value, "YES") + a.Name
		return nil
	}
	for _, objectType := range p.form.types { // the values of an attribute may differ between types
		if own := objectType.Attr(a.Name); own != nil {
			if value, err := own.Parse(f.Value); err == nil {
				f.Value = value
				return nil
			}
		}
	}
	return p.errorAt(operand, "%s takes %s.%s", a.Name, a.Range(), suggest(f.Value, a.Words))
}
