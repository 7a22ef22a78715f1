package topic

import (
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/mq"
)

// plainly is the definition of matching.
func plainly(pattern, levels []string) bool {
	switch {
	case len(pattern) == 0:
		return len(levels) == 0
	case pattern[0] == anyNumber:
		return plainly(pattern[1:], levels) || len(levels) > 0 && plainly(pattern, levels[1:])
	default:
		return len(levels) > 0 && (pattern[0] == anyOne || pattern[0] == levels[0]) && plainly(pattern[1:], levels[1:])
	}
}

func matches(pattern, s string) bool {
	var t Tree[bool]
	t.Add(pattern, true)
	return len(t.Match(s)) > 0
}

func TestWildcards(t *testing.T) {
	for pair, want := range map[string]bool{
		"a/b a/b": true, "a/b a/B": false, "a a/": false, "a/+ a/": true, "a/+ a": false, "a/+ a/b/c": false, "+/+ /a": true,
		"a/# a": true, "a/# a/b/c": true, "a/# ab": false, "#/c a/b/c": true, "a/#/c a/c": true, "a# ab": false,
		"a/b a/+": false,
	} {
		if pattern, s, _ := strings.Cut(pair, " "); matches(pattern, s) != want {
			t.Errorf("%q matches %q: got %v", pattern, s, !want)
		}
	}
	// Trying each way to share these levels out would never end.
	if matches(strings.Repeat("#/a/", 60)+"b", strings.Repeat("a/", 127)+"c") {
		t.Error("a pattern matched a topic with another ending")
	}
}

func FuzzTree(f *testing.F) {
	f.Add("a/# +/b #/#/b a/b a/b/+", "a/b")
	f.Add("# + #/+ / +/#/+", "#/+")
	f.Fuzz(func(t *testing.T, list, s string) {
		if len(list) > 40 || len(s) > 12 {
			return
		}
		var tree Tree[int]
		var want []int
		patterns := strings.Split(list, " ")
		for i, pattern := range patterns {
			if tree.Add(pattern, i); plainly(strings.Split(pattern, "/"), strings.Split(s, "/")) {
				want = append(want, i)
			}
		}
		if got := slices.Sorted(slices.Values(tree.Match(s))); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		for i, pattern := range patterns {
			tree.Remove(pattern, i)
		}
		if len(tree.root.children) > 0 {
			t.Error("nodes are left in an empty tree")
		}
	})
}

func TestStemAndUpward(t *testing.T) {
	for pattern, want := range map[string]string{"a/b/#": "a/b", "#": "", "a/+/c": "a", "a/b": "a/b", "a//#": "a/"} {
		if stem, _ := Stem(pattern); stem != want {
			t.Errorf("the stem of %q is %q, want %q", pattern, stem, want)
		}
	}
	if got := slices.Collect(Upward("/a//b")); !slices.Equal(got, []string{"/a//b", "/a/", "/a"}) {
		t.Errorf("got %q", got)
	}
}

func TestCheck(t *testing.T) {
	for _, s := range []string{"", "a\nb", "\xff", strings.Repeat("a", MaxLength+1), strings.Repeat("/", MaxLevels)} {
		if err := Check(s); mq.ReasonOf(err) != mq.TopicStringError {
			t.Errorf("%.20q: got %v", s, err)
		}
	}
	if err := Check("prix/légumes <&> 'x'"); err != nil {
		t.Error(err)
	}
}

func TestALockedTopicIsAsTheJMSProviderMakesIt(t *testing.T) {
	const locked = "TEMP/HULLI5GT7562LQVY2FZRHU3HFVXZLJEE"
	if s, found := CutKey(locked + strings.Repeat("K", 26)); !found || s != locked || !IsPrivate(s) {
		t.Errorf("the right key gives %q, %t", s, found)
	}
	if _, found := CutKey(locked + strings.Repeat("L", 26)); found {
		t.Error("a wrong key fits")
	}
	if owned, marked := IsOwnedBy(locked, "app"); owned || !marked {
		t.Errorf("owned: %t, marked: %t", owned, marked)
	}
}
