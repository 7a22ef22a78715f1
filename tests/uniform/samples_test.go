//go:build samples

package uniform

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/troika-mq/troika/tests/rig"
)

var (
	countField = regexp.MustCompile(`\bCOUNT\((\d+)\)`)
	lastReport = regexp.MustCompile(`LMSGTIME\(\S+\)\s+QMNAME\(QMGR2\)`)
)

// The files name ports 1401 to 1403, which are free in the namespace of "make samples".
func TestIBMsLinuxDemoRunsUnchanged(t *testing.T) {
	interfaces, _ := net.Interfaces()
	for _, link := range interfaces {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the samples name hosts, and %s could reach them: run \"make samples\"", link.Name)
		}
	}
	sample := func(kind, name string) string {
		return filepath.Join(os.Getenv("TROIKA_SAMPLES"), "corpus", kind,
			"ibm-messaging__mq-uniform-clusters__demo-Linux-"+name)
	}
	root := t.TempDir()
	env := append(os.Environ(), "MQ_OVERRIDE_DATA_PATH="+root, "MQCHLLIB="+filepath.Dir(sample("ccdt", "")),
		"MQCHLTAB="+filepath.Base(sample("ccdt", "CCDT3.json")))
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(rig.BinDir(t), name), args...)
		cmd.Env = env
		return cmd
	}
	run := func(name string, args ...string) {
		t.Helper()
		if output, err := command(name, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s %v: %v\n%s", name, args, err, output)
		}
	}
	display := func(text string) string {
		cmd := command("runmqsc", "QMGR1")
		cmd.Stdin = strings.NewReader(text)
		output, _ := cmd.Output() // the application may be unknown as yet
		return string(output)
	}
	spread := func(want string) {
		t.Helper()
		began := time.Now()
		rig.Eventually(t, "the counts are "+want, func() bool {
			var counts []string
			for _, found := range countField.FindAllStringSubmatch(display("DISPLAY APSTATUS('amqsghac') TYPE(QMGR)"), -1) {
				counts = append(counts, found[1])
			}
			return strings.Join(counts, "/") == want
		})
		t.Logf("%s after %.1f s", want, time.Since(began).Seconds())
	}
	// moves counts the instances that each member has given away.
	moves := func() (counts [3]int) {
		for i := range counts {
			text, err := os.ReadFile(filepath.Join(root, "qmgrs", "QMGR"+strconv.Itoa(i+1), "errors", "AMQERR01.LOG"))
			if err != nil {
				t.Fatal(err)
			}
			counts[i] = strings.Count(string(text), "TRK9601I")
		}
		return counts
	}
	for n := 1; n <= 3; n++ {
		name, port := "QMGR"+strconv.Itoa(n), strconv.Itoa(1400+n)
		run("crtmqm", "-p", port, "-ii", sample("ini", "AutoCluster.ini"), "-ic", sample("mqsc", "UniCluster.mqsc"), "-iv",
			"CONNAME=127.0.0.1("+port+")", name)
		t.Cleanup(func() { _ = command("endmqm", "-p", name).Run() })
		run("strmqm", name)
	}
	for range 12 {
		getter := command("amqsghac", "Q1", "*ANY_QM")
		getter.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		if err := getter.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = getter.Process.Kill(), getter.Wait() })
	}
	spread("4/4/4")
	rig.Eventually(t, "the first member, where all began, has given eight away", func() bool { return moves()[0] >= 8 })
	run("endmqm", "-w", "QMGR3")
	spread("6/6/0")
	run("strmqm", "QMGR3")
	spread("4/4/4")
	if output := display("DISPLAY APSTATUS('amqsghac')"); !strings.Contains(output, "BALANCED(YES)") {
		t.Error(output)
	}
	var settled [3]int
	heard := map[string]bool{}
	rig.Eventually(t, "five more reports have come", func() bool {
		if heard[lastReport.FindString(display("DISPLAY APSTATUS('amqsghac') TYPE(QMGR)"))] = true; len(heard) == 1 {
			settled = moves()
		}
		return len(heard) > 5
	})
	if t.Logf("the members have given away %v", moves()); moves() != settled {
		t.Errorf("when it was balanced, that was %v", settled)
	}
}
