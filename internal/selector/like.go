package selector

const noEscape rune = -1

// A pattern is a LIKE pattern as an automaton whose state n means that n of its characters, not
// counting %, have matched. A set of states is a bit for each, so a character of text costs one step
// for every 64 of the pattern, and nothing is ever tried twice.
type pattern struct {
	words    []wildcards
	literals map[rune][]statesInWord // the states that each character advances
	length   int                     // the accepting state
}

// wildcards are 64 states: those that any character advances (_), and those that it keeps (%).
type wildcards struct{ advance, keep uint64 }

type statesInWord struct {
	word   int
	states uint64
}

func compilePattern(source string, escape rune) (p *pattern, ok bool) {
	p = &pattern{words: make([]wildcards, 1), literals: map[rune][]statesInWord{}}
	escaped := false
	for _, r := range source {
		word, state := p.length/64, uint64(1)<<(p.length%64)
		switch {
		case !escaped && r == escape:
			escaped = true
			continue
		case !escaped && r == '%':
			p.words[word].keep |= state
			continue
		case !escaped && r == '_':
			p.words[word].advance |= state
		default:
			p.addLiteral(r, word, state)
		}
		escaped = false
		p.length++
		if p.length%64 == 0 {
			p.words = append(p.words, wildcards{})
		}
	}
	return p, !escaped
}

func (p *pattern) addLiteral(r rune, word int, state uint64) {
	if list := p.literals[r]; len(list) > 0 && list[len(list)-1].word == word {
		list[len(list)-1].states |= state
	} else {
		p.literals[r] = append(list, statesInWord{word, state})
	}
}

func (p *pattern) matches(s string) bool {
	states := make([]uint64, len(p.words))
	states[0] = 1
	for _, r := range s {
		literal := p.literals[r]
		var carry, alive uint64
		for i, w := range p.words {
			if len(literal) > 0 && literal[0].word == i {
				w.advance, literal = w.advance|literal[0].states, literal[1:]
			}
			advancing := states[i] & w.advance
			states[i], carry = states[i]&w.keep|advancing<<1|carry, advancing>>63
			alive |= states[i]
		}
		if alive == 0 {
			return false
		}
	}
	return states[p.length/64]>>(p.length%64)&1 != 0
}
