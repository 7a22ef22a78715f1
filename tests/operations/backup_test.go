package operations

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/tests/rig"
)

// restoreOnto deletes the host's queue manager and restores a backup there, keeping its qm.ini.
func restoreOnto(t *testing.T, host *rig.Instance, arguments ...string) string {
	t.Helper()
	ini := readFile(t, host.Paths.Ini())
	run(t, host, "dltmqm QM1", 0)
	output := run(t, host, "restore "+strings.Join(arguments, " "), 0, "restored")
	must(t, os.WriteFile(host.Paths.Ini(), []byte(ini), 0o640))
	return output
}

func backedUp(t *testing.T, bodies ...string) (*rig.Group, string) {
	t.Helper()
	g := startSingle(t)
	put(t, remote(g), bodies...)
	file := filepath.Join(t.TempDir(), "backup")
	run(t, g.Instances[0], "backup QM1 "+file, 0, "100%", "is backed up in")
	return g, file
}

func namesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, _ := os.ReadDir(dir) // A missing directory holds nothing.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func refusesRemoteApplications(t *testing.T, host *rig.Instance) {
	t.Helper()
	conn, err := client.Connect(patient(t), "QM1", client.Options{ConnName: host.ConnName(), Channel: rig.Channel})
	if err == nil {
		_ = conn.Close()
	}
	if client.ReasonOf(err) != 2059 {
		t.Errorf("connecting to a held queue manager gave %v", err)
	}
}

// rotate moves the first message to the end in one unit of work after another, until ctx ends.
func rotate(ctx context.Context, conn *client.Conn, q *client.Queue) error {
	for ctx.Err() == nil {
		m, err := q.Get(context.Background(), client.GetOptions{Syncpoint: true})
		if err == nil {
			_, err = q.Put(context.Background(), &client.Message{Body: m.Body}, client.PutOptions{Syncpoint: true})
		}
		if err = errors.Join(err, conn.Commit(context.Background())); err != nil {
			return err
		}
	}
	return nil
}

func TestBackUpUnderLoadAndRestore(t *testing.T) {
	g := startGroup(t)
	sent := payments(50, 10_000)
	put(t, remote(g), sent...)
	_, unfinished := open(t, remote(g))
	_, err := unfinished.Put(patient(t), &client.Message{Body: make([]byte, 600_000)}, client.PutOptions{Syncpoint: true})
	must(t, err)
	conn, q := open(t, remote(g))
	working, stop := context.WithCancel(t.Context())
	rotated := make(chan error, 1)
	go func() { rotated <- rotate(working, conn, q) }()
	file := filepath.Join(t.TempDir(), "backup")
	replica := g.Settled()[1]
	awaitHealth(t, replica, "healthy")
	run(t, replica, "backup QM1 "+file, 0)
	stop()
	must(t, <-rotated)
	logged(t, replica, "A backup has been taken")

	fresh := rig.Create(t, rig.Options{CreateFlags: smallLog, Single: true})
	host := fresh.Instances[0]
	contains(t, restoreOnto(t, host, file), "was taken at", "old.", "100%",
		fmt.Sprintf("%-48s 50\n", queue), "troika release QM1")
	t.Cleanup(func() { _, _ = host.Instance.Run(context.Background(), "", "endmqm", "-p", "QM1") })
	run(t, host, "strmqm QM1", 0, "was restored at", "from a backup of", "troika release QM1")
	logged(t, host, "from a backup of")
	run(t, host, "ha status QM1", 3, "is held", "from a backup of")
	contains(t, fresh.MQSC("ALTER QMGR DESCR('still held')\nDISPLAY QMSTATUS"), "HELD(YES)", "BACKEDUP(20")
	refusesRemoteApplications(t, host)

	run(t, host, "release QM1", 0)
	logged(t, host, "has released")
	run(t, host, "ha status QM1", 0, "from a backup of")
	got := drain(t, remote(fresh))
	if slices.Sort(got); !slices.Equal(got, sent) {
		t.Errorf("the backup holds %d messages, which are not the %d of any one moment", len(got), len(sent))
	}
}

func TestBackupFileIsPrivateAndNeverReplacedByAccident(t *testing.T) {
	g, file := backedUp(t, "first")
	host, first := g.Instances[0], readFile(t, file)
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file is %v, %v", info.Mode(), err)
	}
	put(t, remote(g), "second")
	run(t, host, "backup QM1 "+file, 8, "--overwrite")
	run(t, host, "backup QM1 --overwrite "+filepath.Dir(file), 71, "name a file")
	run(t, host, "backup QM1 "+filepath.Join(file+".missing", "backup"), 71, "cannot be written")
	run(t, host, "backup QM1 "+filepath.Join(host.Paths.LogDir, "backup"), 71, "would be deleted")
	if readFile(t, file) != first {
		t.Error("a refused backup has changed the file")
	}
	if output := run(t, host, "backup -z --overwrite QM1 "+file, 0); output != "" ||
		!strings.Contains(readFile(t, file), "second") {
		t.Errorf("the file was not replaced in silence: %q", output)
	}
	if names := namesIn(t, filepath.Dir(file)); len(names) != 1 {
		t.Errorf("the directory holds %q", names)
	}
}

type stalledReader struct{ reached, resume chan struct{} }

func (r stalledReader) Write([]byte) (int, error) {
	close(r.reached)
	<-r.resume
	return 0, errors.New("stalled")
}

func TestAStalledBackupHoldsNothingUp(t *testing.T) {
	g := startSingle(t)
	host := g.Instances[0]
	put(t, remote(g), payments(30, 100_000)...)
	reader := stalledReader{make(chan struct{}), make(chan struct{})}
	defer close(reader.resume)
	go func() { _, _ = control.Request(t.Context(), host.Paths, control.Job{Task: control.Backup}, reader) }()
	<-reader.reached

	put(t, remote(g), payments(10, 100_000)...)
	run(t, host, "rcdmqimg -m QM1 -t all *", 0)
	run(t, host, "backup QM1 "+filepath.Join(t.TempDir(), "backup"), 0)
	host.Stop()
	log := readFile(t, host.Paths.ErrorLog())
	if contains(t, log, "A backup has been abandoned"); strings.Contains(log, "timeout") {
		t.Errorf("the instance has waited for the reader:\n%s", log)
	}
}

func TestAFailedRestoreLeavesNothing(t *testing.T) {
	g, file := backedUp(t, payments(10, 50_000)...)
	host, whole := g.Instances[0], readFile(t, file)
	run(t, host, "restore "+file, 8, "exists already")
	holds(t, remote(g), payments(10, 50_000)...)
	host.Stop()
	run(t, host, "dltmqm QM1", 0)
	nothingIsLeft := func() {
		t.Helper()
		for _, dir := range []string{host.Paths.DataDir, host.Paths.LogDir, host.Paths.RunDir} {
			if names := namesIn(t, filepath.Dir(dir)); len(names) > 0 {
				t.Errorf("%s holds %q", filepath.Dir(dir), names)
			}
		}
		run(t, host, "dspmq -m QM1", 72)
	}

	half := len(whole) / 2
	for content, want := range map[string]string{
		"":                                  "not a Troika backup",
		"DEFINE QLOCAL(PAYMENTS)\n":         "not a Troika backup",
		whole[:20]:                          "description is damaged",
		whole[:len(whole)-1]:                "ends too early",
		whole[:half] + "~" + whole[half+1:]: "checksum",
	} {
		must(t, os.WriteFile(file+".bad", []byte(content), 0o600))
		run(t, host, "restore "+file+".bad", 71, "Nothing was restored", want)
		nothingIsLeft()
	}
	run(t, host, "restore -lf 1 "+file, 115, "-lf")
	run(t, host, "restore -lr a:b "+file, 63, "instance name")

	in, out, err := os.Pipe()
	must(t, err)
	defer out.Close()
	interrupted := host.Command(patient(t), "restore", "/dev/stdin")
	interrupted.Stdin = in
	must(t, errors.Join(interrupted.Start(), in.Close()))
	_, err = out.WriteString(whole[:half]) // more than a pipe holds, so the restore is under way
	must(t, errors.Join(err, interrupted.Process.Signal(syscall.SIGINT)))
	if err := interrupted.Wait(); interrupted.ProcessState.ExitCode() != 71 {
		t.Errorf("an interrupted restore gave %v", err)
	}
	nothingIsLeft()
}

func TestRestoreDefinitionsOnly(t *testing.T) {
	g, file := backedUp(t, "old payment")
	host := g.Instances[0]
	host.Stop()
	contains(t, restoreOnto(t, host, "--definitions-only", file), "left out", queue)
	host.Start()
	contains(t, g.MQSC("DISPLAY QLOCAL("+queue+")"), "CURDEPTH(0)", "DEFPSIST(YES)")
}

func TestAHeldQueueManagerStartsNoServiceAndGetsNoYounger(t *testing.T) {
	g := startSingle(t)
	host, file := g.Instances[0], filepath.Join(t.TempDir(), "backup")
	g.MQSC("DEFINE SERVICE(MONITOR) CONTROL(QMGR) SERVTYPE(SERVER) STARTCMD('/bin/sleep') STARTARG('60')")
	run(t, host, "backup QM1 "+file, 0)
	host.Stop()
	restoreOnto(t, host, file)
	host.Start()
	first := awaitHealth(t, host, "held").Restored.BackupTime
	rig.Eventually(t, "a second has passed", func() bool { return time.Since(first) > time.Second })
	run(t, host, "backup --overwrite QM1 "+file, 0)
	host.Stop()
	restoreOnto(t, host, file)
	host.Start()
	if second := awaitHealth(t, host, "held").Restored.BackupTime; !second.Equal(first) {
		t.Errorf("messages of %v are said to be of %v", first, second)
	}

	running := func() bool {
		output, _ := try(t, host, "DISPLAY SVSTATUS(MONITOR)", "runmqsc QM1")
		return strings.Contains(output, "STATUS(RUNNING)")
	}
	if running() {
		t.Error("the service runs before the release")
	}
	run(t, host, "release QM1", 0)
	rig.Eventually(t, "the service runs", running)
	host.Stop()
}

func TestRestoreWithAnotherLogSize(t *testing.T) {
	g := start(t, rig.Options{CreateFlags: []string{"-lf", "512"}, Single: true})
	host, sent := g.Instances[0], payments(2, 1_200_000)
	put(t, remote(g), sent...)
	file := filepath.Join(t.TempDir(), "backup")
	run(t, host, "backup QM1 "+file, 0)
	host.Stop()
	run(t, host, "dltmqm QM1", 0)
	run(t, host, "restore -lf 64 -lp 10 -ls 4 "+file, 0)
	host.Start()
	contains(t, g.MQSC("DISPLAY QMSTATUS LOG"), "LOGEXTSZ(256)", "LOGPRIM(10)", "LOGSEC(4)")
	holds(t, client.Options{Local: true, DataPath: host.Dir}, sent...)
}

func TestSingleToHA(t *testing.T) {
	single := startSingle(t)
	sent := payments(40, 20_000)
	put(t, remote(single), sent...)
	file := filepath.Join(t.TempDir(), "backup")
	run(t, single.Instances[0], "endmqm -w QM1", 0)
	run(t, single.Instances[0], "backup QM1 "+file, 0)

	g := rig.Create(t, rig.Options{CreateFlags: smallLog})
	seed := g.Instances[1]
	contains(t, restoreOnto(t, seed, "-lr", seed.Name, file), "crtmqm -lr INSTANCE -lf 64")
	seed.Start()
	logged(t, seed, "serves once a second instance has copied it")
	run(t, seed, "ha status QM1", 2, "from a backup of")
	for _, host := range g.Others(seed) {
		host.Start()
	}
	g.Settled()

	seed.Kill()
	active := g.Active()
	if v := awaitHealth(t, active, "held"); v.Restored.BackupTime.IsZero() || !v.Restored.Held {
		t.Errorf("after a failover the status is %+v", v)
	}
	logged(t, active, "from a backup of")
	refusesRemoteApplications(t, active)
	run(t, active, "release QM1", 0)
	seed.Start()
	awaitHealth(t, active, "healthy")
	run(t, active, "ha switch QM1 --to "+seed.Name, 0)
	holds(t, remote(g), sent...)
}

func TestARestoredInstanceCannotJoinItsOldGroup(t *testing.T) {
	g := startGroup(t)
	put(t, remote(g), "paid")
	all := g.Settled()
	file := filepath.Join(t.TempDir(), "backup")
	run(t, all[0], "backup QM1 "+file, 0)
	holds(t, remote(g), "paid")
	host := all[2]
	host.Stop()
	run(t, host, "backup QM1 "+file+"2", 40, "not running")
	restoreOnto(t, host, "-lr", host.Name, file)
	t.Cleanup(func() { _, _ = host.Instance.Run(context.Background(), "", "endmqm", "-p", "QM1") })
	run(t, host, "strmqm QM1", 71, "another queue manager of the same name")
	holds(t, remote(g))
}
