package cluster

import (
	"errors"
	"log/slog"
	"maps"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon/internal/cluster/repository"
	"github.com/troika-mq/troika/daemon/internal/cluster/workload"
	"github.com/troika-mq/troika/daemon/internal/mca"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/qmgrtest"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

func receiverOf(member string) *catalog.Object {
	return catalog.New(catalog.ClusterReceiver, "TO."+member).With("CLUSTER", "C").With("CONNAME", "127.0.0.1(1)")
}

// newManager returns the full repository QM1, which has heard that members A and B have the queue Q. No channel runs.
func newManager(t *testing.T, defined ...*catalog.Object) *Manager {
	qm, stop := qmgrtest.Start(t, "QM1")
	err := qm.Update(t.Context(), catalog.QMgr.Key("QM1"), func(o *catalog.Object) (*catalog.Object, error) {
		return o.With("REPOS", "C"), nil
	})
	for _, o := range append(defined, receiverOf("QM1")) {
		err = errors.Join(err, qm.Define(t.Context(), o, false))
	}
	if err != nil {
		t.Fatal(err)
	}
	c, err := Start(qm, Options{Channels: mca.New(qm, mca.Config{Logger: slog.New(slog.DiscardHandler)})})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stop(); c.Close() })
	for _, member := range []string{"A", "B"} {
		update := &repository.Update{From: member, Sent: time.Now()}
		for _, o := range []*catalog.Object{receiverOf(member), catalog.New(catalog.QLocal, "Q")} {
			record := repository.Describe("C", o)
			record.QMID, record.QMgr, record.Version, record.Published = member, member, 1, update.Sent
			update.Records = append(update.Records, record)
		}
		c.receive(update)
	}
	return c
}

func TestMessagesGoToTheMembersThatCanTakeThem(t *testing.T) {
	c := newManager(t)
	expect := func(when string, choice qmgr.Choice, want map[string]int) {
		t.Helper()
		got := map[string]int{}
		choice.Queue = "Q"
		for range 4 {
			route, err := c.Choose(choice)
			if err != nil {
				t.Fatal(err)
			}
			got[route.Channel]++
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", when, got, want)
		}
	}
	expect("both are ready", qmgr.Choice{}, map[string]int{"TO.A": 2, "TO.B": 2})
	c.SenderChanged("TO.A", mca.Retrying, "")
	expect("A is retrying", qmgr.Choice{}, map[string]int{"TO.B": 4})
	expect("the handle is bound to A", qmgr.Choice{Bound: "A"}, map[string]int{"TO.A": 4})
	expect("messages wait for A", qmgr.Choice{Leaving: "TO.A"}, map[string]int{"TO.B": 4})
	c.SenderChanged("TO.B", mca.Retrying, "")
	expect("they would only wait for B", qmgr.Choice{Leaving: "TO.A"}, map[string]int{"TO.A": 4})

	if err := c.ForceRemove(t.Context(), "C", "A", true); err != nil {
		t.Fatal(err)
	}
	expect("A is removed", qmgr.Choice{}, map[string]int{"TO.B": 4})
	if !c.memberHasLeft("TO.A") || c.memberHasLeft("TO.B") {
		t.Error("only the channel to the removed member may stop retrying")
	}
	if _, err := c.Resolve(t.Context(), qmgr.Destination{Queue: "OTHER"}); !errors.Is(err, mq.UnknownObjectName) {
		t.Errorf("a name that no member has gave %v", err)
	}
}

func TestAChannelThatHasFailedIsAvoidedUntilItRuns(t *testing.T) {
	now := time.Now()
	c := &Manager{opts: Options{Now: func() time.Time { return now }}, channels: map[string]channelState{}}
	for n, step := range []struct {
		state mca.State
		after time.Duration
		want  workload.Health
	}{
		{mca.Binding, 0, workload.Ready},
		{mca.Binding, bindingGrace, workload.Changing},
		{mca.Retrying, 0, workload.Retrying},
		{mca.Binding, 0, workload.Retrying},
		{mca.Running, 0, workload.Ready},
		{mca.Stopped, 0, workload.Halted},
		{mca.Inactive, 0, workload.Ready},
	} {
		c.SenderChanged("TO.A", step.state, "")
		now = now.Add(step.after)
		if got := c.health("TO.A"); got != step.want {
			t.Errorf("step %d, %s: the channel is %v, want %v", n, step.state, got, step.want)
		}
	}
}

func TestAPublishedChannelKeepsTheLocalSecuritySettings(t *testing.T) {
	c := newManager(t, catalog.New(catalog.ClusterSender, "TO.A").With("CLUSTER", "C").
		With("CONNAME", "127.0.0.1(2)").With("SSLCIPH", "ANY_TLS13").With("SSLPEER", "CN=A"))
	o := c.Sender("TO.A")
	if o.Text("CONNAME") != "127.0.0.1(1)" || o.Text("SSLCIPH") != "ANY_TLS13" || o.Text("SSLPEER") != "CN=A" {
		t.Errorf("the sender has CONNAME(%s) SSLCIPH(%s) SSLPEER(%s)",
			o.Text("CONNAME"), o.Text("SSLCIPH"), o.Text("SSLPEER"))
	}
}
