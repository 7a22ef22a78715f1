package doctor

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
)

var subject = Subject{Settings: &config.QueueManager{Log: config.DefaultLog}, HeartbeatTimeout: 500 * time.Millisecond}

func soundGroup() (visits []Visit) {
	now := time.Now()
	for _, name := range []string{"a", "b", "c"} {
		visits = append(visits, Visit{Address: "host-" + name + ":9414", Asked: now, Answered: now, Survey: Survey{
			Instance: name, Host: "host-" + name, Running: true, Began: now, Ended: now, Shared: sharedOf(subject),
			Format: control.Format{Level: 1, Highest: 1},
		}})
		visits[len(visits)-1].Shared[dataPath], visits[len(visits)-1].Shared[logPath] = "/data", "/log"
		visits[len(visits)-1].Shared[floatingIP] = "192.0.2.100/24"
	}
	return visits
}

// expect wants one finding for each "host setting", with a mark after it for advice.
func expect(t *testing.T, findings []control.Finding, want ...string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		if f.Problem == "" || f.Remedy == "" {
			t.Errorf("%+v is incomplete", f)
		}
		got = append(got, strings.TrimSpace(f.Host+" "+f.Setting)+map[bool]string{true: "?"}[f.Advice])
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %q, want %q: %+v", got, want, findings)
	}
}

func TestTheOddInstanceIsNamedWhicheverAsks(t *testing.T) {
	expect(t, Diagnose("QM1", soundGroup()).Findings)
	for odd := range 3 {
		for _, rule := range shared {
			visits := soundGroup()
			visits[odd].Shared[rule.setting] = "other"
			expect(t, Diagnose("QM1", visits).Findings, visits[odd].Host+" "+rule.setting)
		}
		for _, skew := range []time.Duration{-2 * time.Second, time.Hour} {
			visits := soundGroup()
			for n := 1; n < 3; n++ {
				shift := map[int]time.Duration{0: -skew, n: skew}[odd]
				visits[n].Began, visits[n].Ended = visits[n].Began.Add(shift), visits[n].Ended.Add(shift)
			}
			expect(t, Diagnose("QM1", visits).Findings, visits[odd].Host+" clock")
		}
	}
}

func TestASlowAnswerIsNoSkew(t *testing.T) {
	visits := soundGroup()
	visits[1].Asked, visits[2].Answered = visits[1].Asked.Add(-time.Minute), visits[2].Answered.Add(time.Minute)
	expect(t, Diagnose("QM1", visits).Findings)
}

func TestTheGroupAsAWhole(t *testing.T) {
	visits := soundGroup()
	visits[1].Unreached = []string{"c"}
	expect(t, Diagnose("QM1", visits).Findings, "host-b ReplicationAddress")

	visits = soundGroup()
	visits[1].Unreached, visits[2].Err = []string{"c"}, errors.New("connection refused")
	expect(t, Diagnose("QM1", visits).Findings, "host-c ReplicationAddress")

	visits = soundGroup()
	for n := range visits {
		visits[n].Host, visits[n].Shared[dataPath], visits[n].Format.Highest = "one", visits[n].Instance, 2
	}
	expect(t, Diagnose("QM1", visits).Findings, "one NativeHAInstance?", "one format level?")
}

func TestDisks(t *testing.T) {
	const gb = 1 << 30
	for want, d := range map[string]Disk{
		"":              {FileSystem: "xfs", Free: gb, Size: 2 * gb, Sync: time.Millisecond},
		"file system":   {FileSystem: "tmpfs", Free: gb},
		"file system?":  {FileSystem: "overlay", Free: gb},
		"free space":    {FileSystem: "ext4", Free: 100 << 20},
		"free space?":   {FileSystem: "ext4", Free: gb, Size: 20 * gb},
		"sync latency":  {FileSystem: "ext4", Free: gb, Sync: 200 * time.Millisecond},
		"sync latency?": {FileSystem: "ext4", Free: gb, Sync: 30 * time.Millisecond},
		"log directory": measureDisk(t.Context(), t.TempDir()+"/missing"),
	} {
		s := Survey{Instance: "a", Disk: d}
		if s.checkDisk(subject); want == "" {
			expect(t, s.Findings)
		} else {
			expect(t, s.Findings, want)
		}
	}
}

func TestAMeasurementLeavesNothing(t *testing.T) {
	var d Disk
	dir := t.TempDir()
	err := d.measure(dir)
	if left, _ := os.ReadDir(dir); err != nil || d.Free <= 0 || d.WorstSync <= 0 || len(left) > 0 {
		t.Errorf("%+v, %v, and %v is left", d, err, left)
	}
}

func TestLimits(t *testing.T) {
	s := Survey{Running: true}
	s.checkLimits(65536, unix.RLIM_INFINITY)
	expect(t, s.Findings)
	s.checkLimits(1024, 1<<30)
	expect(t, s.Findings, "open file limit", "file size limit")
}

func TestPorts(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	var s Survey
	s.checkPorts(t.Context(), []config.Port{{Setting: "taken", Address: taken.Addr().String()},
		{Setting: "twice", Address: ":" + portOf(taken.Addr().String())}}, noPartner)
	expect(t, s.Findings, "taken", "twice")

	for beside, want := range map[partner][]string{activePartner: {"Web Address"},
		standbyPartner: {config.ListenerSetting, "Web Address"}} {
		s = Survey{}
		for _, setting := range []string{config.ListenerSetting, "Web Address"} {
			s.checkPorts(t.Context(), []config.Port{{Setting: setting, Address: taken.Addr().String()}}, beside)
		}
		expect(t, s.Findings, want...)
	}
}
