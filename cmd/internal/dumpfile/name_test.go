package dumpfile

import (
	"os"
	"slices"
	"testing"
	"time"
)

func TestInserts(t *testing.T) {
	now := time.Date(2031, 2, 3, 16, 5, 6, 0, time.UTC)
	for name, want := range map[Name]string{
		"%i %I %o %O %n %N":            "7 00007 2 00002 2 00002",
		"%c %C %t %y %yy %m %mm %mmm":  "310203 20310203 160506 2031 31 Feb 02 February",
		"%d %dd %D %DD %j %J":          "03 3rd Mon Monday 033 034",
		"%h %hh %H %HH %M %S %p %P":    "04 4 16 16 05 06 pm PM",
		"100%%n, 100%.dump, %z and 5%": "100%n, 100%.dump, %z and 5%",
	} {
		if got := name.Path(now, 7, 2); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
	if Name("%%n%C").IsSeries() || !Name("%%%N").IsSeries() {
		t.Error("a series is a name with a counter")
	}
}

func TestMembersAreInTheOrderOfTheirNumbers(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, file := range []string{"[a]10", "[a]2", "[a]02", "[a]2.bak", "a3"} {
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := Name("./[a]%n").Members(time.Now()); err != nil ||
		!slices.Equal(got, []Member{{2, "[a]2"}, {10, "[a]10"}}) {
		t.Errorf("%v, %v", got, err)
	}
}
