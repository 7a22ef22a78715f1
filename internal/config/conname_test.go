package config

import (
	"slices"
	"strings"
	"testing"
)

func TestConnName(t *testing.T) {
	got, err := ParseConnName(" a(1), b.example ,10.0.0.1 ( 65535 ),::1(2),[fe80::1%eth0],")
	want := []string{"a:1", "b.example:1414", "10.0.0.1:65535", "[::1]:2", "[fe80::1%eth0]:1414"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []string{"", " , ", "(1)", "a(", "a()", "a(0)", "a(65536)", "a(1)x", "a(1) b(2)", "a:1", "a b",
		"10.0.0.256", "a\n(1)b", strings.Repeat("a,", 65)} {
		if got, err := ParseConnName(bad); err == nil {
			t.Errorf("%q gave %q", bad, got)
		}
	}
}

func FuzzConnName(f *testing.F) {
	f.Add("a(1),::1")
	f.Fuzz(func(t *testing.T, list string) {
		addresses, _ := ParseConnName(list)
		for _, address := range addresses {
			if again, err := ParseAddress(FormatAddress(address), 1); again != address {
				t.Fatalf("%q reads back as %q, %v", address, again, err)
			}
		}
	})
}
