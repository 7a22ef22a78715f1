package clientcmd

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/layout"
)

// callRunmqsc returns the exit code, and the output that follows the banner's first line.
func callRunmqsc(t *testing.T, script string, args ...string) (int, string) {
	var out strings.Builder
	code := runmqsc.Execute(t.Context(),
		&cli.Call{Args: args, Stdin: strings.NewReader(script), Stdout: &out, Stderr: &out})
	if banner, rest, _ := strings.Cut(out.String(), "\n"); strings.HasPrefix(banner, "Troika ") {
		return code, rest
	}
	return code, out.String()
}

func TestRunmqscLayout(t *testing.T) {
	code, got := callRunmqsc(t, "* note \x1b\ndef ql(a) +\n  maxdept(1)\nping qmgr\nend\nnever read\n", "-v")
	const want = `Checking MQSC without running it.


       : * note \x1b
     1 : def ql(a) +
       :   maxdept(1)
AMQ8405I: Syntax error detected at or near end of command segment below:-
def ql(a) maxdept
          ^^^^^^^
DEFINE QLOCAL does not take MAXDEPT. Did you mean MAXDEPTH?
The command starts on line 2.
     2 : ping qmgr
     3 : end
2 MQSC commands read.
One command has a syntax error.
All valid MQSC commands were processed.
`
	if code != 10 || got != want {
		t.Errorf("exit code %d, output\n%s", code, got)
	}
}

func TestRunmqscExitCodes(t *testing.T) {
	t.Setenv(layout.RootVariable, t.TempDir())
	for _, c := range []struct {
		script, args string
		code         int
		want         string
	}{
		{"", "-v", 0, "No MQSC commands read."},
		{"def ql(a) clchname(c)", "-v -e QM1", 0, "\n\nTRK8001W: CLCHNAME(C) is kept without effect"},
		{"a\nb +", "-v", 10, "2 commands have a syntax error."},
		{"ping qmgr\n\x00", "-v", 20, "line 2: it holds a NUL"},
		{"", "-v -f " + filepath.Join(t.TempDir(), "absent"), 20, "no such file"},
		{"", "-u app QM1", 20, "there is no password"},
		{"", "-z", 20, "Usage: runmqsc"},
		{"ping qmgr", "ABSENT", 20, "AMQ8118E"},
	} {
		if code, got := callRunmqsc(t, c.script, strings.Fields(c.args)...); code != c.code ||
			!strings.Contains(got, c.want) {
			t.Errorf("runmqsc %s: exit code %d, want %d and %q in\n%s", c.args, code, c.code, c.want, got)
		}
	}
}
