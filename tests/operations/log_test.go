package operations

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/tests/rig"
)

func putAsOneUnit(t *testing.T, g *rig.Group, bodies []string) error {
	t.Helper()
	conn, q := open(t, remote(g))
	defer conn.Close()
	for _, body := range bodies {
		if _, err := q.Put(patient(t), &client.Message{Body: []byte(body)}, client.PutOptions{Syncpoint: true}); err != nil {
			return err
		}
	}
	return conn.Commit(patient(t))
}

func TestSizeTheLog(t *testing.T) {
	g := startSingle(t)
	host, unit := g.Instances[0], payments(20, 100_000)
	for _, size := range []struct {
		old, edited, shown string
		fits               bool
	}{
		{"LogPrimaryFiles=3", "LogPrimaryFiles=2", "LOGPRIM(2)", false},
		{"LogSecondaryFiles=2", "LogSecondaryFiles=8", "LOGSEC(8)", true},
		{"LogSecondaryFiles=8", "LogSecondaryFiles=1", "LOGSEC(1)", false},
		{"LogPrimaryFiles=2", "LogPrimaryFiles=9", "LOGPRIM(9)", true},
	} {
		host.Stop()
		editIni(t, host, size.old, size.edited)
		must(t, os.Remove(host.Paths.ErrorLog()))
		host.Start()
		contains(t, g.MQSC("DISPLAY QMSTATUS TYPE(LOG)"), size.shown, "LOGINUSE(", "LOGUTIL(", "CURRLOG(S0")
		switch err := putAsOneUnit(t, g, unit); {
		case size.fits:
			must(t, err)
			holds(t, remote(g), unit...)
		case errors.Is(err, client.ErrBackedOut):
			logged(t, host, "raise LogPrimaryFiles or LogSecondaryFiles in qm.ini")
			holds(t, remote(g))
		default:
			t.Fatalf("with %s the unit gave %v", size.edited, err)
		}
	}
}

func TestMediaImages(t *testing.T) {
	g := start(t, rig.Options{CreateFlags: []string{"-lf", "1024"}, Single: true})
	host := g.Instances[0]
	if output := g.MQSC(
		"DISPLAY QMGR IMGSCHED IMGINTVL IMGLOGLN"); !regexp.MustCompile(`IMGLOGLN\(\d+\)`).MatchString(output) {
		t.Errorf("IMGLOGLN is not set:\n%s", output)
	} else {
		contains(t, output, "IMGSCHED(AUTO)", "IMGINTVL(60)")
	}
	rig.Eventually(t, "the checkpoint of the format level", func() bool { return installer.RecordedLevel(host.Paths) > 0 })
	put(t, remote(g), payments(12, 100_000)...)
	contains(t, g.MQSC("DISPLAY QMSTATUS LOG"), "RECSZ(2)")
	run(t, host, "rcdmqimg -m QM1 -t all -l *", 0, "recorded", "AMQ7467I", "AMQ7468I")
	contains(t, g.MQSC("DISPLAY QMSTATUS RECSZ RECLOG"), "RECSZ(0)")
	oldest := regexp.MustCompile(`S\d{7}\.LOG`).FindString(run(t, host, "rcdmqimg -m QM1 -t ql -l PAY*", 0))
	if !slices.Contains(namesIn(t, filepath.Join(host.Paths.LogDir, "active")), oldest) {
		t.Errorf("the log has no extent %q", oldest)
	}
	run(t, host, "rcdmqimg -m QM1 -t q "+queue, 0)
	run(t, host, "rcdmqimg -m QM1 -t qalias "+queue, 128, "no object")
	run(t, host, "rcdmqimg -m QM1 -t table *", 36, "qlocal")

	g.MQSC("ALTER QMGR IMGLOGLN(1)")
	put(t, remote(g), payments(12, 100_000)...)
	logged(t, host, "A media image has been recorded. cause(IMGLOGLN)")
	host.Stop()
	run(t, host, "rcdmqimg -m QM1 -t all *", 40)
}

func TestTheErrorLogRotates(t *testing.T) {
	const size = 32 << 10
	g := start(t, rig.Options{CreateFlags: smallLog, Single: true, Ini: "QMErrorLog:\n   ErrorLogSize=32768\n"})
	host := g.Instances[0]
	dir := filepath.Dir(host.Paths.ErrorLog())
	for _, filler := range []string{"a", "b", "c"} {
		must(t, os.WriteFile(host.Paths.ErrorLog(), []byte(strings.Repeat(filler, size)), 0o640))
		run(t, host, "verify QM1", 0)
	}
	contains(t, readFile(t, host.Paths.ErrorLog()), "has been verified")
	if readFile(t, filepath.Join(dir, "AMQERR02.LOG"))[0] != 'c' ||
		readFile(t, filepath.Join(dir, "AMQERR03.LOG"))[0] != 'b' || len(namesIn(t, dir)) != 3 {
		t.Errorf("the error logs %q are not the latest three", namesIn(t, dir))
	}
}
