package catalog

import "testing"

func TestEverySelectorNamesOneAttribute(t *testing.T) {
	for _, objectType := range Types() {
		for _, a := range objectType.Attrs() {
			if a.Selector == 0 {
				continue
			}
			found := objectType.Family().Selected(a.Selector)
			if found.Name != a.Name || len(a.numbers) != len(a.Words) {
				t.Fatalf("%s %s: selector %d names %s, with %d numbers", objectType, a.Name, a.Selector, found.Name, len(a.numbers))
			}
			for _, word := range a.Words {
				if n := a.Number(word); n != found.Number(word) || a.Number(a.Item(n)) != n {
					t.Errorf("%s %s(%s) is %d, and %d in another type", objectType, a.Name, word, n, found.Number(word))
				}
			}
		}
	}
}
