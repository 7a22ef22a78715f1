package catalog

import "testing"

func TestEverySelectionHasANumberForEachKeyword(t *testing.T) {
	for typ, list := range selections {
		for _, s := range list {
			a := typ.Family().Selected(s.selector)
			if a.Name != s.attr || typ.Attr(s.attr).Selector != 0 {
				t.Errorf("selector %d of %s is taken, or %s has another", s.selector, typ, s.attr)
			}
			for _, word := range a.Words {
				if want, ok := s.words[word]; !ok || a.Number(word) != want {
					t.Errorf("%s(%s) of %s has no number", s.attr, word, typ)
				}
			}
		}
	}
}
