package ccsid

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// codePage500 is international EBCDIC, which x/text lacks. It is code page 37 with seven characters
// in each other's places.
type codePage500 struct{}

// The characters at 4A, 4F, 5A, 5F, B0, BA and BB.
const in037, in500 = "¢|!¬^[]", "[!]^¢¬|"

func (codePage500) NewDecoder() *encoding.Decoder {
	return &encoding.Decoder{Transformer: transform.Chain(charmap.CodePage037.NewDecoder(), exchange(in037, in500))}
}

func (codePage500) NewEncoder() *encoding.Encoder {
	return &encoding.Encoder{Transformer: transform.Chain(exchange(in500, in037), charmap.CodePage037.NewEncoder())}
}

// exchange turns each character of from into the one at its place in to.
func exchange(from, to string) transform.Transformer {
	replacements := []rune(to)
	return runes.Map(func(r rune) rune {
		if before, _, found := strings.Cut(from, string(r)); found {
			return replacements[len([]rune(before))]
		}
		return r
	})
}
