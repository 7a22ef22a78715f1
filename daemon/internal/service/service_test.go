package service

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/tests/rig/wait"
)

type rig struct {
	*Supervisor
	t   *testing.T
	dir string
}

func newRig(t *testing.T) *rig {
	dir := t.TempDir()
	// Programs may run as another user than the test.
	for path, mode := range map[string]os.FileMode{filepath.Dir(dir): 0o755, dir: 0o777} {
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
	}
	paths, _ := layout.Root(dir).QueueManager("QM1")
	r := &rig{New(paths, map[string]string{"SPACED": "a b"}, slog.New(slog.DiscardHandler)), t, dir}
	t.Cleanup(r.Close)
	return r
}

// define takes attributes and their values in turn. Output goes to the file that output reads.
func define(name string, attrs ...string) *catalog.Object {
	o := catalog.New(catalog.Service, name).With("STDOUT", "+MQ_DATA_PATH+out")
	for pair := range slices.Chunk(attrs, 2) {
		o = o.With(pair[0], pair[1])
	}
	return o
}

func (r *rig) output(lines int) string {
	r.t.Helper()
	var text []byte
	wait.Until(r.t, "output", func() bool {
		text, _ = os.ReadFile(filepath.Join(r.dir, "out"))
		return strings.Count(string(text), "\n") >= lines
	})
	return strings.TrimSpace(string(text))
}

func TestNoShellReadsADefinition(t *testing.T) {
	r := newRig(t)
	r.Open([]*catalog.Object{define("S", "CONTROL", "STARTONLY", "STARTCMD", "printf ",
		"STARTARG", `[%s]\n "x  y" '' $HOME;id >f * +SPACED+ -m+QMNAME+`)})
	if got, want := strings.ReplaceAll(r.output(7), "\n", ""), "[x  y][][$HOME;id][>f][*][a b][-mQM1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadDefinitionsSayWhy(t *testing.T) {
	r := newRig(t)
	r.Open(nil)
	for want, o := range map[string]*catalog.Object{
		"no STARTCMD":          define("S"),
		"no such file":         define("S", "STARTCMD", "+MQ_DATA_PATH+missing"),
		"not closed":           define("S", "STARTCMD", "true", "STARTARG", `"a`),
		"+MQ_SERVER_PID+, whi": define("S", "STARTCMD", "true", "STARTARG", "+MQ_SERVER_PID+"),
		"STDERR: open":         define("S", "STARTCMD", "true", "STDERR", "+MQ_DATA_PATH+no/dir"),
	} {
		if err := r.Start(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestServerWaitsForOpenAndRunsOnce(t *testing.T) {
	r := newRig(t)
	server := define("S", "SERVTYPE", "SERVER", "CONTROL", "QMGR", "STARTCMD", "sleep", "STARTARG", "60")
	if err := r.Start(server); err != nil || len(r.Running()) > 0 {
		t.Fatalf("before Open: %v, %v", err, r.Running())
	}
	r.Open([]*catalog.Object{server, server.Named("BY.HAND").With("CONTROL", "MANUAL")})
	if err := r.Start(server); err != nil || len(r.Running()) != 1 {
		t.Fatalf("after Open: %v, %v", err, r.Running())
	}
	if err := r.Stop(server); err != nil {
		t.Fatal(err)
	}
	wait.Until(r.t, "SIGTERM", func() bool { return len(r.Running()) == 0 })
}

func TestDismissRunsTheStopCommand(t *testing.T) {
	r := newRig(t)
	defined := []*catalog.Object{define("S", "SERVTYPE", "SERVER", "CONTROL", "QMGR", "STARTCMD", "sleep",
		"STARTARG", "60",
		"STOPCMD", "sh", "STOPARG", `-c "echo $0; kill $0" +MQ_SERVER_PID+`)}
	r.Open(defined)
	pid := r.Running()[0].PID
	r.Dismiss(context.Background(), defined)
	if got := r.output(1); got != fmt.Sprint(pid) || len(r.Running()) > 0 {
		t.Errorf("STOPCMD got %s for %d, and %v still run", got, pid, r.Running())
	}
	if r.Start(defined[0]) == nil {
		t.Error("a service starts after Dismiss")
	}
}

func TestCloseKillsWhatAProgramLeftBehind(t *testing.T) {
	r := newRig(t)
	r.Open([]*catalog.Object{define("S", "CONTROL", "QMGR", "STARTCMD", "sh", "STARTARG", `-c "sleep 60 & echo $!"`)})
	orphan := r.output(1)
	alive := func() bool {
		stat, err := os.ReadFile("/proc/" + orphan + "/stat")
		return err == nil && !strings.Contains(string(stat), ") Z ")
	}
	if <-r.runs[0].done; !alive() {
		t.Fatal("the background program has not survived its parent")
	}
	r.Close()
	wait.Until(r.t, "the background program to end", func() bool { return !alive() })
}

// Under root the program and its output belong to the account; under anyone else, to that user.
func TestProgramsDoNotRunAsRoot(t *testing.T) {
	defer func(name string) { accountName = name }(accountName)
	accountName = "nobody"
	want := fmt.Sprint(os.Geteuid())
	if want == "0" {
		account, err := user.Lookup(accountName)
		if err != nil {
			t.Fatal(err)
		}
		want = account.Uid
	}
	r := newRig(t)
	r.Open([]*catalog.Object{define("S", "CONTROL", "QMGR", "STARTCMD", "sh", "STARTARG",
		`-c "id -u; stat -c %u $0" +MQ_DATA_PATH+out`)})
	if got := r.output(2); got != want+"\n"+want {
		t.Errorf("the program and its file belong to %q, not %s", got, want)
	}
	if err := os.WriteFile(filepath.Join(r.dir, "private"), nil, 0o440); err != nil {
		t.Fatal(err)
	}
	if err := r.Start(define("S", "STARTCMD", "true", "STDOUT", "+MQ_DATA_PATH+private")); err == nil {
		t.Error("output goes to a file that the account may not write")
	}
}
