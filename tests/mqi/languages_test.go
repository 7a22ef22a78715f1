//go:build mqiclients

package mqi

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

const password = "three horses abreast"

// block returns a page's first block of code in the language.
func block(page, language string) string {
	text := must(os.ReadFile("../../docs/develop/" + page))
	return string(regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(text)[1])
}

// startGuarded starts a queue manager that asks for passwords and authority, as a new one does.
func startGuarded(t *testing.T, users ...string) *rig.Group {
	g := rig.Start(t, rig.Options{Single: true})
	g.MQSC("ALTER QMGR CHLAUTH(ENABLED) CONNAUTH(SYSTEM.DEFAULT.AUTHINFO.IDPWOS)\nREFRESH SECURITY TYPE(CONNAUTH)")
	for _, user := range users {
		g.Active().Run(password+"\n", "user", "add", g.Name, user)
	}
	return g
}

func cobol(t *testing.T, file string) string {
	program := filepath.Join(t.TempDir(), "cobol")
	shell{}.run(t, "cobc", "-x", "-fstatic-call", "-I"+dist+"/inc/cobcpy64", "-L"+dist+"/lib64", "-lmqmcb", "-o", program,
		file)
	return program
}

func TestTheManualsExamplesRun(t *testing.T) {
	for name, build := range map[string]func(*testing.T) []string{
		"C": func(t *testing.T) []string {
			file := writeFile(t, "orders.c", block("c.md", "c"))
			shell{}.run(t, "sh", "-c", `cc -Wall -Werror -o "$0.out" "$0" $(pkg-config --cflags --libs troika-mqi)`, file)
			return []string{"env", "-u", "LD_LIBRARY_PATH", file + ".out"}
		},
		"ibmmq": func(t *testing.T) []string {
			return []string{python, writeFile(t, "orders.py", block("python.md", "python"))}
		},
		"pymqi": func(t *testing.T) []string {
			source := strings.Replace(block("python.md", "python"), "ibmmq", "pymqi", 1)
			return []string{python, writeFile(t, "orders.py", source)}
		},
		"Node.js": func(t *testing.T) []string {
			return []string{"node", writeFile(t, "orders.js", block("node.md", "javascript"))}
		},
		"COBOL": func(t *testing.T) []string {
			return []string{cobol(t, writeFile(t, "orders.cbl", block("cobol.md", "cobol")))}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := startGuarded(t, "app")
			g.MQSC(block("mqi.md", "mqsc"))
			if got := reaching(g).with("APP_PASSWORD="+password).run(t, build(t)...); got != block("mqi.md", "text") {
				t.Errorf("it prints %q", got)
			}
		})
	}
}

func TestGoThroughCgo(t *testing.T) {
	g := rig.Start(t, rig.Options{Single: true})
	g.MQSC("DEFINE QLOCAL(ORDERS)\nDEFINE QLOCAL(REPLIES)")
	program := filepath.Join(t.TempDir(), "cgo")
	shell{"CGO_ENABLED=1", "CPATH=" + dist + "/inc", "LIBRARY_PATH=" + dist + "/lib64"}.
		run(t, "go", "build", "-o", program, "./testdata/cgo")
	if got := reaching(g).run(t, program); got != block("mqi.md", "text") {
		t.Errorf("it prints %q", got)
	}
}

func TestACallbackInPython(t *testing.T) {
	g := rig.Start(t, rig.Options{Single: true})
	g.MQSC("DEFINE QLOCAL(ORDERS)")
	if got := reaching(g).run(t, python, "python/listener.py"); got != "one two three\n" {
		t.Errorf("it prints %q", got)
	}
}

func TestCOBOLsNumbersAreTurned(t *testing.T) {
	g := rig.Start(t, rig.Options{Single: true})
	g.MQSC("DEFINE QLOCAL(ORDERS)")
	const want = "property +000000004\ndepth +000000001\n" +
		"no descriptor +000002026\nno handle +000002018\nhandle -000000001\n"
	if got := reaching(g).run(t, cobol(t, "testdata/verbs.cbl")); got != want {
		t.Errorf("it prints:\n%s", got)
	}
	message, err := open(t, connect(t, g), "ORDERS").Get(t.Context(), client.GetOptions{})
	if check(t, err); message.Properties["legs"] != int32(4) {
		t.Errorf("the properties are %v", message.Properties)
	}
}

func TestThePythonBindingsLayOutTheStructuresAsWeDo(t *testing.T) {
	for _, binding := range []string{"pymqi", "ibmmq"} {
		assertions := shell{}.run(t, python, "python/layouts.py", binding)
		if count := strings.Count(assertions, "_Static_assert"); count < 250 {
			t.Errorf("%s has only %d fields", binding, count)
		}
		shell{}.run(t, "cc", "-fsyntax-only", "-I"+dist+"/inc", writeFile(t, binding+".c", assertions))
	}
}
