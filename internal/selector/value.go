package selector

import (
	"cmp"
	"math"
	"strings"
)

type kind int

const (
	nullKind kind = iota // also the unknown of three-valued logic
	booleanKind
	exactKind
	approximateKind
	textKind
	bytesKind
	identifierKind // bytes of fixed width, which equal a shorter byte string padded with zeros
	jmsIDKind      // the same, as the text "ID:" and hexadecimal digits
)

// A value is the result of an expression. The zero value is NULL.
type value struct {
	kind kind
	n    int64
	f    float64
	s    string
}

func exact(n int64) value         { return value{kind: exactKind, n: n} }
func approximate(f float64) value { return value{kind: approximateKind, f: f} }
func text(s string) value         { return value{kind: textKind, s: s} }
func byteString(b []byte) value   { return value{kind: bytesKind, s: string(b)} }

func boolean(b bool) value {
	if b {
		return value{kind: booleanKind, n: 1}
	}
	return value{kind: booleanKind}
}

func valueOf(property any) value {
	switch v := property.(type) {
	case string:
		return text(v)
	case bool:
		return boolean(v)
	case int8:
		return exact(int64(v))
	case int16:
		return exact(int64(v))
	case int32:
		return exact(int64(v))
	case int:
		return exact(int64(v))
	case int64:
		return exact(v)
	case float32:
		return approximate(float64(v))
	case float64:
		return approximate(v)
	case []byte:
		return byteString(v)
	}
	return value{}
}

func (v value) isTrue() bool   { return v.kind == booleanKind && v.n == 1 }
func (v value) isFalse() bool  { return v.kind == booleanKind && v.n == 0 }
func (v value) isNumber() bool { return v.kind == exactKind || v.kind == approximateKind }
func (v value) isText() bool   { return v.kind == textKind || v.kind == jmsIDKind }
func (v value) isBytes() bool  { return v.kind == bytesKind || v.kind == identifierKind }

func (v value) float() float64 {
	if v.kind == exactKind {
		return float64(v.n)
	}
	return v.f
}

func not(v value) value {
	if v.kind != booleanKind {
		return value{}
	}
	return boolean(v.isFalse())
}

// compare applies a comparison operator. It is unknown if a side is NULL, and false, as JMS has it,
// if the sides are of unlike types.
func compare(operator string, a, b value) value {
	switch {
	case a.kind == nullKind || b.kind == nullKind:
		return value{}
	case a.kind == exactKind && b.kind == exactKind:
		return boolean(holds(operator, cmp.Compare(a.n, b.n)))
	case a.isNumber() && b.isNumber():
		if math.IsNaN(a.float()) || math.IsNaN(b.float()) {
			return boolean(operator == "<>")
		}
		return boolean(holds(operator, cmp.Compare(a.float(), b.float())))
	case operator != "=" && operator != "<>":
		return boolean(false)
	case a.isText() && b.isText(), a.isBytes() && b.isBytes(), a.kind == booleanKind && b.kind == booleanKind:
		return boolean(equal(a, b) == (operator == "="))
	}
	return boolean(false)
}

func equal(a, b value) bool {
	switch {
	case a.kind == identifierKind || b.kind == identifierKind:
		return strings.TrimRight(a.s, "\x00") == strings.TrimRight(b.s, "\x00")
	case a.kind == jmsIDKind || b.kind == jmsIDKind:
		return strings.EqualFold(strings.TrimRight(a.s, "0"), strings.TrimRight(b.s, "0"))
	}
	return a.n == b.n && a.s == b.s
}

func holds(operator string, order int) bool {
	switch operator {
	case "=":
		return order == 0
	case "<>":
		return order != 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	}
	return order >= 0
}

// calculate applies an arithmetic operator with Java's promotion. What has no answer is NULL.
func calculate(operator string, a, b value) value {
	switch {
	case !a.isNumber() || !b.isNumber():
		return value{}
	case a.kind == approximateKind || b.kind == approximateKind:
		return approximate(arithmetic(operator, a.float(), b.float()))
	case operator == "/" && b.n == 0:
		return value{}
	}
	return exact(arithmetic(operator, a.n, b.n))
}

func arithmetic[T int64 | float64](operator string, a, b T) T {
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	}
	return a / b
}
