package cluster

import "testing"

func TestAReceiversConnNameIsCompleted(t *testing.T) {
	for defined, want := range map[string]string{
		"": "own(1)", "(2)": "own(2)", " (2), b(3),(4)": "own(2), b(3),own(4)", "b": "b",
	} {
		if got := completeConnName(defined, "own(1)"); got != want {
			t.Errorf("%q is published as %q, not %q", defined, got, want)
		}
	}
}
