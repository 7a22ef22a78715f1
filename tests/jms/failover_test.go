//go:build jms

package jms

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/relay"
)

const reconnectDisabled = "33554432"

func TestTheLedgerBalancesThroughFailovers(t *testing.T) {
	g := rig.Start(t, rig.Options{})
	d := drive(t, "connectionNameList", g.ConnName())
	d.do("connect")
	for _, mode := range []string{"auto", "client", "transacted", "xa"} {
		queue := strings.ToUpper(mode)
		g.MQSC("DEFINE QLOCAL(" + queue + ") MAXDEPTH(1000000)")
		d.do("load", mode, queue)
	}
	kill := func(active *rig.Instance) { active.Kill() }
	freeze := func(active *rig.Instance) {
		active.Freeze()
		d.awaitProgress()
		active.Thaw()
	}
	for _, fault := range []func(*rig.Instance){kill, freeze, (*rig.Instance).Stop, kill, kill} {
		d.awaitProgress()
		fault(g.Settled()[0])
		d.awaitProgress()
		g.Start()
	}
	report, _ := d.audit()
	check(t, report.Err())
}

// The silence limit is far off, so only asking the other instances can end the wait.
func TestAFrozenInstanceIsLeftOnceAnotherIsActive(t *testing.T) {
	g := rig.Start(t, rig.Options{})
	g.MQSC("DEFINE QLOCAL(Q)")
	d := drive(t, "connectionNameList", g.ConnName(), "silenceLimit", fmt.Sprint(2*patience.Milliseconds()))
	d.open("auto")
	d.do("consumer", "Q")
	g.Settled()[0].Freeze()
	d.do("send", "Q", "once")
	d.expect("once", "receive")
	d.expect("", "receive", "0")
}

func startBehindRelay(t *testing.T) (*rig.Group, *relay.Relay) {
	g := rig.Start(t, rig.Options{Single: true})
	g.MQSC("DEFINE QLOCAL(Q)")
	return g, relay.New(t, fmt.Sprint("127.0.0.1:", g.Instances[0].Port))
}

func TestSilenceEndsALink(t *testing.T) {
	_, y := startBehindRelay(t)
	d := drive(t, "connectionNameList", connName(y.Address))
	d.open("auto")
	d.do("consumer", "Q")
	d.do("send", "Q", "first")
	y.Deafen()
	d.do("send", "Q", "unanswered")
	y.Deafen()
	d.expect("first", "receive")
	d.expect("unanswered", "receive")
	d.expect("", "receive", "0")
}

// The connection makes the queue again, and its sessions may be back before or after it.
func TestSessionsFollowATemporaryQueueThatIsMadeAgain(t *testing.T) {
	_, y := startBehindRelay(t)
	d := drivePatiently(t, "connectionNameList", connName(y.Address))
	d.open("auto")
	d.do("temporary", "replies")
	d.do("consumer", "replies")
	for round := range 30 {
		y.Cut()
		// A message can go with the old queue only if it is sent before the connection is back.
		rig.Eventually(t, "a reply arrives", func() bool {
			d.do([]string{"send", "sendAnonymously"}[round%2], "replies", "reply")
			return d.do("receive", "0") == "reply"
		})
	}
}

func TestASubscriptionThatIsNotDurableIsMadeAgain(t *testing.T) {
	_, y := startBehindRelay(t)
	d := drivePatiently(t, "connectionNameList", connName(y.Address))
	d.open("auto")
	d.do("consumer", "topic://prices/#")
	y.Cut()
	d.do("send", "topic://prices/oats", "3")
	d.expect("3", "receive")
}

func TestWithoutReconnectionACutOffSendIsInDoubtAndTheListenerIsTold(t *testing.T) {
	_, y := startBehindRelay(t)
	d := drive(t, "connectionNameList", connName(y.Address), "clientReconnectOptions", reconnectDisabled,
		"silenceLimit", "3000")
	d.open("auto")
	d.do("send", "Q", "first")
	y.Deafen()
	d.refused("2549", "silent", "send", "Q", "second")
	d.expect("2009", "heard")
	d.refused("2009", "", "send", "Q", "third")
}

func TestHowAQueueManagerEndsDecidesWhetherToReconnect(t *testing.T) {
	g := rig.Start(t, rig.Options{Single: true})
	g.MQSC("DEFINE QLOCAL(Q)")
	end := func(flags ...string) {
		g.Instances[0].Run("", append(append([]string{"endmqm"}, flags...), g.Name)...)
		check(t, g.Instances[0].Wait(t.Context()))
	}
	d := drivePatiently(t, "connectionNameList", g.ConnName())
	d.open("transacted")
	d.do("send", "Q", "backed out")
	end("-i", "-r")
	g.Start()
	d.refused("2003", "", "commit")
	d.do("send", "Q", "kept")
	d.do("commit")

	end("-i")
	d.expect("2162", "heard")

	g.Start()
	d.set("clientReconnectTimeout", "1")
	d.open("auto")
	d.do("consumer", "Q")
	d.expect("kept", "receive")
	g.Instances[0].Kill()
	d.refused("2556", "refused", "send", "Q", "never")
}

func TestAnXABranchIsNeverAskedAboutAtAnotherQueueManager(t *testing.T) {
	first := rig.Start(t, rig.Options{Single: true})
	second := rig.Start(t, rig.Options{Single: true, Name: "QM2"})
	first.MQSC("DEFINE QLOCAL(Q)")
	second.MQSC("DEFINE QLOCAL(Q)")
	second.Instances[0].Stop()
	d := drivePatiently(t, "connectionNameList", first.ConnName()+","+second.ConnName(), "clientReconnectTimeout", "2")
	d.open("xa")
	d.expect("0", "recover")
	second.Start()
	first.Instances[0].Kill()
	d.refused("-7", "another queue manager", "recover")
}
