//go:build jms

package jms

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

// TestTheExampleRuns takes it from the manual, and changes only the address. It has only the jar and the API.
func TestTheExampleRuns(t *testing.T) {
	const password = "three horses abreast"
	t.Setenv("APP_PASSWORD", password)
	page := string(must(os.ReadFile("../../docs/develop/jms.md")))
	block := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(page)[1]
	}
	g := rig.Start(t, rig.Options{Single: true})
	g.MQSC("ALTER QMGR CHLAUTH(ENABLED) CONNAUTH(SYSTEM.DEFAULT.AUTHINFO.IDPWOS)\nREFRESH SECURITY TYPE(CONNAUTH)")
	g.Active().Run(password+"\n", "user", "add", g.Name, "app")
	g.MQSC(block("mqsc"))
	file := filepath.Join(t.TempDir(), "Orders.java")
	check(t, os.WriteFile(file, []byte(strings.Replace(block("java"), "localhost(1414)", g.ConnName(), 1)), 0o600))
	api := regexp.MustCompile(`[^:]*jakarta.jms-api[^:]*`).FindString(libraries())
	equal(t, "3 horses", run(t, javaWith(provider()+":"+api, file)...))
}
