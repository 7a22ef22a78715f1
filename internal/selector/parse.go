package selector

import "slices"

// The grammar, loosest first:
//
//	or         = and {OR and}
//	and        = negation {AND negation}
//	negation   = NOT negation | comparison
//	comparison = sum [operator sum | IS [NOT] NULL | [NOT] (BETWEEN sum AND sum | IN list | LIKE text [ESCAPE text])]
//	sum        = product {(+ | -) product}
//	product    = signed {(* | /) signed}
//	signed     = (+ | -) signed | literal | name | ( or )

// An expression computes a value from a message.
type expression func(message) value

// A class is what is known of a term's type before any message is seen.
type class string

const (
	anyClass       class = "" // a property
	conditionClass class = "a condition"
	numberClass    class = "a number"
	textClass      class = "text"
	bytesClass     class = "a byte string"
)

// A term is a parsed part of a selector.
type term struct {
	eval  expression
	class class
	first token

	name     *Name     // if it is just a name
	literal  *value    // if it is just a value
	equality *Equality // if it implies one
}

// A parser keeps its first error, and then sees only the end of the selector.
type parser struct {
	text            string
	tokens          []token
	depth           int
	needsProperties bool
	err             error
}

func (p *parser) fail(t token, format string, args ...any) {
	if p.err == nil {
		p.err = errorAt(p.text, t, format, args...)
	}
	p.tokens = p.tokens[len(p.tokens)-1:]
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) at(symbols ...string) bool { return slices.Contains(symbols, p.peek().symbol) }

func (p *parser) accept(symbol string) bool {
	found := p.at(symbol)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.fail(p.peek(), "expected %s", symbol)
	}
}

// require returns the expression of a term that can be of the wanted class.
func (p *parser) require(t term, want class) expression {
	if t.class != anyClass && want != anyClass && t.class != want {
		p.fail(t.first, "expected %s, and this is %s", want, t.class)
	}
	return t.eval
}

// nested parses one level deeper.
func (p *parser) nested(parse func() term) term {
	p.depth++
	if p.depth > MaxDepth {
		p.fail(p.peek(), "it is nested more than %d deep", MaxDepth)
	}
	t := parse()
	p.depth--
	return t
}

func (p *parser) selector() (term, error) {
	root := p.or()
	if p.peek().kind != endToken {
		p.fail(p.peek(), "expected an operator, AND, OR or the end")
	}
	p.require(root, conditionClass)
	return root, p.err
}

func (p *parser) or() term  { return p.junction("OR", p.and) }
func (p *parser) and() term { return p.junction("AND", p.negation) }

func (p *parser) junction(keyword string, operand func() term) term {
	first := operand()
	if !p.at(keyword) {
		return first
	}
	operands, equality, combine := []expression{p.require(first, conditionClass)}, first.equality, both
	if keyword == "OR" {
		combine = either
	}
	for p.accept(keyword) {
		next := operand()
		operands, equality = append(operands, p.require(next, conditionClass)), combine(equality, next.equality)
	}
	eval := junction(keyword == "OR", operands...)
	return term{eval: eval, class: conditionClass, first: first.first, equality: equality}
}

// junction is OR if decisive is true and AND if not: one operand of that value decides it.
func junction(decisive bool, operands ...expression) expression {
	return func(m message) value {
		result := boolean(!decisive)
		for _, operand := range operands {
			if v := operand(m); v.kind != booleanKind {
				result = value{}
			} else if v.isTrue() == decisive {
				return v
			}
		}
		return result
	}
}

func negated(e expression) expression { return func(m message) value { return not(e(m)) } }

func (p *parser) negation() term {
	first := p.peek()
	if !p.accept("NOT") {
		return p.comparison()
	}
	return term{eval: negated(p.require(p.nested(p.negation), conditionClass)), class: conditionClass, first: first}
}

func (p *parser) comparison() term {
	left := p.sum()
	var eval expression
	var equality *Equality
	switch {
	case p.at("=", "<>"):
		operator := p.next().symbol
		right := p.sum()
		eval = comparing(operator, left.eval, p.require(right, left.class))
		if operator == "=" {
			equality = equalityOf(left, right)
		}
	case p.at("<", "<=", ">", ">="):
		eval = comparing(p.next().symbol, p.require(left, numberClass), p.require(p.sum(), numberClass))
	case p.accept("IS"):
		wanted := !p.accept("NOT")
		p.expect("NULL")
		eval = func(m message) value { return boolean((left.eval(m).kind == nullKind) == wanted) }
	case p.at("NOT", "BETWEEN", "IN", "LIKE"):
		eval, equality = p.membership(left)
	default:
		return left
	}
	return term{eval: eval, class: conditionClass, first: left.first, equality: equality}
}

func comparing(operator string, a, b expression) expression {
	return func(m message) value { return compare(operator, a(m), b(m)) }
}

func (p *parser) membership(left term) (expression, *Equality) {
	wanted := !p.accept("NOT")
	switch {
	case p.accept("BETWEEN"):
		return p.between(p.require(left, numberClass), wanted), nil
	case p.accept("IN"):
		return p.in(left, wanted)
	case p.accept("LIKE"):
		return textTest(p.require(left, textClass), p.like(), wanted), nil
	}
	p.fail(p.peek(), "expected BETWEEN, IN or LIKE")
	return nil, nil
}

// between evaluates its subject once, so that the work is linear in the selector's length.
func (p *parser) between(subject expression, wanted bool) expression {
	low := p.require(p.sum(), numberClass)
	p.expect("AND")
	high := p.require(p.sum(), numberClass)
	lowTest, highTest := ">=", "<="
	if !wanted {
		lowTest, highTest = "<", ">"
	}
	return func(m message) value {
		v := subject(m)
		a, b := compare(lowTest, v, low(m)), compare(highTest, v, high(m))
		if decisive := boolean(!wanted); a == decisive || b == decisive {
			return decisive
		}
		if a.kind == nullKind {
			return a
		}
		return b
	}
}

// textTest applies IN or LIKE, which are unknown of NULL and false of anything else but text.
func textTest(subject expression, test func(value) bool, wanted bool) expression {
	return func(m message) value {
		v := subject(m)
		if v.kind == nullKind {
			return v
		}
		return boolean(v.isText() && test(v) == wanted)
	}
}

func (p *parser) quoted() token {
	t := p.next()
	if t.value.kind != textKind {
		p.fail(t, "expected text in single quotes")
	}
	return t
}

func (p *parser) in(left term, wanted bool) (expression, *Equality) {
	subject := p.require(left, textClass)
	p.expect("(")
	members := []value{p.quoted().value}
	for p.accept(",") {
		members = append(members, p.quoted().value)
	}
	p.expect(")")
	eval := textTest(subject, func(v value) bool {
		return slices.ContainsFunc(members, func(member value) bool { return equal(v, member) })
	}, wanted)
	if !wanted {
		return eval, nil
	}
	var keys []Key
	for _, member := range members {
		keys = append(keys, member.key())
	}
	return eval, oneOf(left.name, keys)
}

func (p *parser) like() func(value) bool {
	source, escape := p.quoted(), noEscape
	if p.accept("ESCAPE") {
		t := p.quoted()
		if runes := []rune(t.value.s); len(runes) == 1 {
			escape = runes[0]
		} else {
			p.fail(t, "the escape is one character")
		}
	}
	pattern, ok := compilePattern(source.value.s, escape)
	if !ok {
		p.fail(source, "the pattern ends in its escape character")
	}
	return func(v value) bool { return pattern.matches(v.s) }
}

func (p *parser) sum() term     { return p.chain(p.product, "+", "-") }
func (p *parser) product() term { return p.chain(p.signed, "*", "/") }

func (p *parser) chain(operand func() term, symbols ...string) term {
	first := operand()
	if !p.at(symbols...) {
		return first
	}
	start := p.require(first, numberClass)
	var operators []string
	var operands []expression
	for p.at(symbols...) {
		operators = append(operators, p.next().symbol)
		operands = append(operands, p.require(operand(), numberClass))
	}
	return term{class: numberClass, first: first.first, eval: func(m message) value {
		v := start(m)
		for i, operator := range operators {
			v = calculate(operator, v, operands[i](m))
		}
		return v
	}}
}

func (p *parser) signed() term {
	if !p.at("+", "-") {
		return p.primary()
	}
	sign := p.next()
	if p.peek().kind == numberToken {
		return p.number(sign.symbol, p.next())
	}
	operand := p.require(p.nested(p.signed), numberClass)
	eval := func(m message) value { return calculate(sign.symbol, exact(0), operand(m)) }
	return term{eval: eval, class: numberClass, first: sign}
}

func (p *parser) number(sign string, t token) term {
	v, ok := parseNumber(sign + t.text)
	if !ok {
		p.fail(t, "this is not a number, or it is out of range")
	}
	return constant(v, numberClass, t)
}

func constant(v value, of class, t token) term {
	return term{eval: func(message) value { return v }, class: of, first: t, literal: &v}
}

var literalClasses = map[kind]class{booleanKind: conditionClass, textKind: textClass, bytesKind: bytesClass}

func (p *parser) primary() term {
	switch t := p.next(); {
	case t.kind == numberToken:
		return p.number("", t)
	case t.kind == literalToken:
		return constant(t.value, literalClasses[t.value.kind], t)
	case t.kind == nameToken:
		return p.name(t)
	case t.symbol == "(":
		inner := p.nested(p.or)
		p.expect(")")
		return inner
	case t.symbol == "NULL":
		p.fail(t, "write IS NULL or IS NOT NULL")
	default:
		p.fail(t, "expected a name, a value or (")
	}
	return term{}
}
