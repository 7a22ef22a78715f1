//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

var codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

// TestTheExamplesRun takes them from the manual, and changes only the addresses.
func TestTheExamplesRun(t *testing.T) {
	const password = "three horses abreast"
	t.Setenv("APP_PASSWORD", password)
	g := rig.StartAMQP(t, rig.Options{Single: true})
	g.MQSC("ALTER QMGR CHLAUTH(ENABLED) CONNAUTH(SYSTEM.DEFAULT.AUTHINFO.IDPWOS)\nREFRESH SECURITY TYPE(CONNAUTH)")
	g.Active().Run(password+"\n", "user", "add", g.Name, "app")
	addresses := strings.NewReplacer("localhost:5672", g.Address(), "localhost(1414)", g.ConnName())
	ran := 0
	for _, block := range codeBlock.FindAllStringSubmatch(string(must(os.ReadFile("../../docs/develop/clients.md"))), -1) {
		language, file := block[1], filepath.Join(t.TempDir(), "example."+block[1])
		check(t, os.WriteFile(file, []byte(addresses.Replace(block[2])), 0o644))
		var line []string
		switch language {
		case "mqsc":
			g.MQSC(block[2])
			continue
		case "go":
			line = []string{"go", "run", file}
		case "java":
			line = java(t, file)
		case "python":
			line = python(t, file)
		default:
			continue
		}
		if got := run(t, line...); got != "3 horses\n" ||
			!strings.Contains(g.MQSC("DISPLAY QLOCAL(ORDERS) CURDEPTH"), "CURDEPTH(0)") {
			t.Errorf("an example in %s prints %q, or leaves its message", language, got)
		}
		ran++
	}
	if ran != 4 {
		t.Errorf("%d examples have run", ran)
	}
}
