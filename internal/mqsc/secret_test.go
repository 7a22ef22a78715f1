package mqsc

import (
	"strings"
	"testing"
)

func TestNoPasswordIsEchoedOrQuotedInAnError(t *testing.T) {
	for text, want := range map[string]string{
		"ALTER QMGR KEYRPWD('zz''z) z') DESCR('shown')":        "ALTER QMGR KEYRPWD('**''****') DESCR('shown')",
		"alter qmgr keyrpwd (zzz) nonsense":                    "alter qmgr keyrpwd (***) nonsense",
		"ALTER QMGR KEYR+\n  PWD +\n ('zz-\nzz') MAXHANDS(x)":  "ALTER QMGR KEYR+\n  PWD +\n ('**-\n**') MAXHANDS(x)",
		"ALTER QMGR KEYRPWD('zz+\n* it's\nzz') +":              "ALTER QMGR KEYRPWD('**+\n* it's\n**') +",
		"ALTER QMGR KEYRPWD('zzz\nDISPLAY QMGR":                "ALTER QMGR KEYRPWD('***\nDISPLAY QMGR",
		"ALTER QMGR KEYRPWD(zz(z)z) DESCR(x)":                  "ALTER QMGR KEYRPWD(******) DESCR(x)",
		"ALTER QMGR DESCR('it's') KEYRPWD('zé')":               "ALTER QMGR DESCR('it's') KEYRPWD('***')",
		"* DEFINE AUTHINFO(A) LDAPPWD('zzz')":                  "* DEFINE AUTHINFO(A) LDAPPWD('***')",
		"DEFINE CHANNEL(PASSWORD) CHLTYPE(SDR) PASSWORD(' ') ": "DEFINE CHANNEL(PASSWORD) CHLTYPE(SDR) PASSWORD(' ') ",
	} {
		var echoed []string
		script := NewScript(NewLineReader(strings.NewReader(text)))
		script.Echo = func(line string, _ bool) { echoed = append(echoed, line) }
		for statement, err := script.Next(); err == nil; statement, err = script.Next() {
			result := Verify(statement.Text)
			if statement.Err != nil {
				result = statement.Err.Result()
			}
			if said := strings.Join(result.Lines(), "\n"); strings.Contains(strings.ToLower(said), "zz") {
				t.Errorf("%q is answered with:\n%s", text, said)
			}
		}
		if got := strings.Join(echoed, "\n"); got != want {
			t.Errorf("the echo is %q, want %q", got, want)
		}
	}
}
