// Package ccdt has clients choose among real queue managers by channel tables.
// go test ./tests/ccdt -full -v makes 1,000 connects a case, and prints the shares.
package ccdt

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ccdt"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/tests/rig"
)

var full = flag.Bool("full", false,
	"make 1,000 connects a case and start 200 processes, and allow shares to be 5 points out")

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// member starts a single instance, with the queue Q.
func member(t *testing.T, name string) *rig.Group {
	g := rig.Start(t, rig.Options{Name: name, Single: true, CreateFlags: []string{"-lf", "64"}})
	g.MQSC("DEFINE QLOCAL(Q) DEFPSIST(YES)")
	return g
}

// entry returns a queue manager's entry in group G.
func entry(t *testing.T, g *rig.Group, weight int) ccdt.Channel {
	addresses, err := config.ParseConnName(g.ConnName())
	check(t, err)
	return ccdt.Channel{Name: rig.Channel, QueueManager: "G", Addresses: addresses, Weight: weight, NoAffinity: true}
}

func write(t *testing.T, path string, entries ...ccdt.Channel) string {
	check(t, layout.ReplaceFile(path, ccdt.Marshal(entries), 0o600))
	return path
}

func table(t *testing.T, entries ...ccdt.Channel) string {
	return write(t, filepath.Join(t.TempDir(), "ccdt.json"), entries...)
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	t.Cleanup(cancel)
	return ctx
}

func connect(t *testing.T, name string, options client.Options) *client.Conn {
	t.Helper()
	conn, err := client.Connect(patient(t), name, options)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func depth(t *testing.T, g *rig.Group, queue string) int {
	t.Helper()
	_, rest, _ := strings.Cut(g.MQSC("DISPLAY QLOCAL("+queue+") CURDEPTH"), "CURDEPTH(")
	digits, _, _ := strings.Cut(rest, ")")
	n, err := strconv.Atoi(digits)
	check(t, err)
	return n
}
