package clientcmd

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/troika-mq/troika/internal/mqsc"
)

func TestPagesCoverEveryNameOnceAndInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var names []string
		for range random.IntN(100) {
			name := ""
			for range 1 + random.IntN(4) {
				name += []string{"A", "B", "é", "è", "*"}[random.IntN(5)]
			}
			names = append(names, name)
		}
		slices.Sort(names)
		names = slices.Compact(names)
		var covered []string
		for _, p := range pages(names, 3) {
			shown := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
				return !mqsc.Matches(p.pattern, name) || p.exact && name != p.pattern
			})
			if len(shown) > 3 || !slices.Equal(shown, p.names) {
				t.Fatalf("%+v shows %q", p, shown)
			}
			covered = append(covered, shown...)
		}
		if !slices.Equal(covered, names) {
			t.Fatalf("the pages of %q have %q", names, covered)
		}
	}
}
