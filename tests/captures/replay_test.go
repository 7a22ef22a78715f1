//go:build samples

package captures

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// frames returns the steps of the frames from first to last.
func frames(steps []step, first, last int) []step {
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.frame < first || s.frame > last })
}

const end = 1 << 30

// shows checks how often the output of an MQSC command has each text.
func (p *player) shows(command string, counts map[string]int) {
	p.Helper()
	out := p.MQSC(command)
	for text, want := range counts {
		if strings.Count(out, text) != want {
			p.Fatalf("want %q %d times in:\n%s", text, want, out)
		}
	}
}

func TestConnectsWithoutAPasswordAreRefused(t *testing.T) {
	steps := readCapture(t, "jms-reconnectable-put.pcap")
	for _, part := range [][]step{frames(steps, 1, 42), frames(steps, 43, 74), frames(steps, 75, 114)} {
		name := strings.TrimSpace(string(part[1].body()[48:96]))
		p := newPlayer(t, name, "app")
		p.MQSC("DEFINE AUTHINFO(PW) AUTHTYPE(IDPWOS) CHCKCLNT(REQUIRED) FAILDLAY(0)\nALTER QMGR CONNAUTH(PW)\nREFRESH " +
			"SECURITY TYPE(CONNAUTH)")
		p.play(part)
		p.hasCompared(3)
	}
}

func TestAScrambledPasswordIsRefused(t *testing.T) {
	steps := frames(readCapture(t, "jms-own-tag-put.pcap"), 1, 35)
	p := newPlayer(t, "QM1", "app")
	p.Instances[0].Run("any password\n", "user", "add", "QM1", "app")
	p.MQSC("DEFINE AUTHINFO(PW) AUTHTYPE(IDPWOS) CHCKCLNT(OPTIONAL) FAILDLAY(0)\nALTER QMGR CONNAUTH(PW)\nREFRESH " +
		"SECURITY TYPE(CONNAUTH)")
	reply := steps[len(steps)-1].body()
	le.PutUint32(reply[4:], 2)
	le.PutUint32(reply[8:], 2035)
	clear(reply[276:404])
	p.play(steps)
}

func TestReconnectableJMSConnections(t *testing.T) {
	all := readCapture(t, "jms-reconnectable-put.pcap")
	for _, c := range []struct {
		name                     string
		first, sessions, answers int
	}{{"QM2", 115, 5, 64}, {"QM1", 417, 3, 44}} {
		port := frames(all, c.first, c.first)[0].port
		// The capture lacks the request that frame 632 answers.
		steps := slices.DeleteFunc(slices.Clone(all), func(s step) bool { return s.port != port || s.frame == 632 })
		p := newPlayer(t, c.name, "app")
		p.play(frames(steps, 1, 616))
		for _, tag := range p.tags {
			p.shows("DISPLAY APSTATUS('UNIFORM*') TYPE(LOCAL) ALL", map[string]int{
				"CONNTAG(" + strings.TrimRight(string(tag), "\x00") + ")": 1, fmt.Sprintf("CONNS(%d)", 1+c.sessions): 1,
				"MOVABLE(NO)": 1, "IMMREASN(NOREDIRECT)": 1,
			})
		}
		p.play(frames(steps, 617, end))
		p.hasCompared(c.answers)
		p.holdsThePuts("UNIFORM.QUEUE", c.sessions)
	}
}

func TestAJMSConnectionWithItsOwnTag(t *testing.T) {
	steps := readCapture(t, "jms-own-tag-put.pcap")
	p := newPlayer(t, "QM1", "mqm")
	p.play(frames(steps, 1, 352))
	p.shows("DISPLAY APSTATUS('PROOF*') TYPE(LOCAL) ALL",
		map[string]int{"CONNS(6)": 1, "MOVABLE(NO)": 1, "IMMREASN(NOTRECONN)": 1})
	p.play(frames(steps, 353, end))
	p.hasCompared(66)
	p.holdsThePuts("UNIFORM.QUEUE", 5)
}

func TestOpeningAnUnknownQueue(t *testing.T) {
	p := newPlayer(t, "QM1", "app")
	p.play(readCapture(t, "jms-open-fails.pcap"))
	p.hasCompared(18)
}

func TestARequestAndItsReply(t *testing.T) {
	p := newPlayer(t, "QM1", "app")
	p.play(readCapture(t, "pcf-put-get.pcap"))
	p.hasCompared(21)
	p.holdsThePuts("SYSTEM.ADMIN.COMMAND.QUEUE", 1)
}

func TestGetsCommitAndBackout(t *testing.T) {
	// This capture starts with its queues open, so another of the same classes opens them.
	opening, steps := frames(readCapture(t, "pcf-put-get.pcap"), 1, 91), readCapture(t, "get-commit-backout.pcap")
	for i, s := range opening {
		if opening[i].port = steps[0].port; s.kind() == typeConnect || s.kind() == typeConnected {
			copy(s.body()[64:], "PCFUniformClusterTest")
		}
	}
	p := newPlayer(t, "QM1", "app")
	p.play(opening)
	p.compared = 0
	p.play(steps)
	p.hasCompared(10)
	p.holdsThePuts("SYSTEM.ADMIN.COMMAND.QUEUE", 1)
	p.shows("DISPLAY QLOCAL(*)", map[string]int{p.dynamic: 0})
}
