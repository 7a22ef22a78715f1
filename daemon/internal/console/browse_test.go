package console

import (
	"slices"
	"strings"
	"testing"
)

// A search that matched every message would pass any of them off as the one that was wanted.
func FuzzParseSearch(f *testing.F) {
	for _, text := range []string{"order-17", "ID:" + strings.Repeat("Ab", 24), strings.Repeat("0", 48), "\x00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		matches, err := parseSearch(text)
		if err == nil && (len(matches) == 0 || text != "" && slices.Contains(matches, match{})) {
			t.Errorf("%q gives %v", text, matches)
		}
	})
}
