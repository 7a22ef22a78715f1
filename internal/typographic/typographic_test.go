package typographic

import "testing"

func TestQuotesAreFound(t *testing.T) {
	for _, c := range []struct {
		text            string
		start, anywhere bool
	}{
		{"", false, false},
		{`'a' "b"`, false, false},
		{"Ñ\u0451", false, false}, // each ends in the byte 0x91
		{"\ufffd\xe9", false, false},
		{"‘a’", true, true},
		{"„a“", true, true},
		{"\x93a\x94", true, true},
		{"it’s", false, true},
		{"it\x92s", false, true},
	} {
		start, anywhere := CheckStart(c.text), Check(c.text)
		if (start != nil) != c.start || (anywhere != nil) != c.anywhere {
			t.Errorf("%q: at the start %v, anywhere %v", c.text, start, anywhere)
		}
	}
}
