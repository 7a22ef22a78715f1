package messages

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestAnAliasLeadsToItsQueueAndInputIsSharedOrNot(t *testing.T) {
	a := start(t, "DEFINE QLOCAL(Q) DEFSOPT(EXCL)\nDEFINE QALIAS(NICK) TARGET(Q) DESCR('short')")
	a.put("NICK", text("hello"))
	a.holds("Q", "hello")
	alias := a.open("NICK", client.OpenOptions{Shared: true, Inquire: true})
	info, err := alias.Inquire(t.Context())
	if a.check(err); alias.Name() != "NICK" || alias.ResolvedName() != "Q" || info.BaseQueue != "Q" ||
		info.Description != "short" || info.Depth != -1 {
		t.Errorf("%s: %+v", alias.ResolvedName(), info)
	}
	a.open("Q", client.OpenOptions{Shared: true})
	for _, options := range []client.OpenOptions{{Exclusive: true}, {Input: true}} {
		_, err = a.conn.Open(t.Context(), "Q", options)
		a.refused(err, client.ErrInUse)
	}
}

const models = "DEFINE QMODEL(TEMP) DEFTYPE(TEMPDYN) SHARE DEFSOPT(SHARED)\nDEFINE QMODEL(PERM) DEFTYPE(PERMDYN)\n"

func (a *app) isGone(queue string) {
	a.Helper()
	_, err := a.conn.Open(a.Context(), queue, client.OpenOptions{Inquire: true})
	a.refused(err, client.ErrUnknownObject)
}

func TestDynamicQueuesEndByCloseOrDelete(t *testing.T) {
	a := start(t, models)
	temporary := a.open("TEMP", both)
	info, err := temporary.Inquire(t.Context())
	if a.check(err); !strings.HasPrefix(temporary.Name(), "AMQ.") || !info.Temporary {
		t.Errorf("%s: %+v", temporary.Name(), info)
	}
	a.another().put(temporary.Name(), &client.Message{Body: []byte("reply")})
	a.get(temporary, client.GetOptions{})
	a.check(temporary.Close(t.Context()))
	a.isGone(temporary.Name())

	lasting := a.open("PERM", client.OpenOptions{Exclusive: true, DynamicName: "MINE.*"})
	a.put(lasting.Name(), text("kept"))
	a.refused(lasting.Delete(t.Context(), client.DeleteOptions{}), client.ErrQueueNotEmpty)
	a.holds(lasting.Name(), "kept")
	a.check(
		a.open(lasting.Name(), client.OpenOptions{Exclusive: true}).Delete(t.Context(), client.DeleteOptions{Purge: true}))
	a.isGone(lasting.Name())
}

func TestInquireSetAndTriggerMessages(t *testing.T) {
	a := start(t, `DEFINE QLOCAL(INIT)
		DEFINE PROCESS(P) APPLICID('/bin/app') ENVRDATA('env') USERDATA('user')
		DEFINE QLOCAL(Q) INITQ(INIT) PROCESS(P) BOTHRESH(3) BOQNAME(BACK) MAXDEPTH(9)
		DEFINE NAMELIST(L) NAMES(A, B)
		ALTER QMGR DEADQ(INIT) MAXUMSGS(77)`)
	initiation, q := a.open("INIT", both), a.open("Q", client.OpenOptions{Set: true, Inquire: true, Output: true})
	a.check(q.Set(t.Context(), client.QueueSettings{
		GetInhibited: new(false), Triggering: new(true), TriggerType: new(client.TriggerDepth), TriggerDepth: new(2),
		TriggerData: new("wake up"),
	}))
	got, err := q.Inquire(t.Context())
	if want := (client.QueueInfo{
		MaxDepth: 9, MaxMessageLength: 4 << 20, Writers: 1, BackoutThreshold: 3, BackoutQueue: "BACK",
		Triggering: true, TriggerType: client.TriggerDepth, TriggerDepth: 2, TriggerData: "wake up", InitiationQueue: "INIT",
		Process: "P",
	}); err != nil || got != want {
		t.Fatalf("%+v: %v", got, err)
	}
	a.put("Q", text("1"), text("2"))
	trigger, err := a.get(initiation, client.GetOptions{}).Trigger()
	a.check(err)
	process, err := a.conn.InquireProcess(t.Context(), "P")
	if a.check(
		err); process != (client.Process{Name: "P", AppType: 6, AppID: "/bin/app", EnvData: "env", UserData: "user"}) ||
		trigger != (client.Trigger{Queue: "Q", Data: "wake up", Process: process}) {
		t.Errorf("%+v, %+v", trigger, process)
	}

	a.refused(q.Set(t.Context(), client.QueueSettings{PutInhibited: new(true), TriggerDepth: new(0)}), 2076)
	a.put("Q", text("3"))
	a.check(q.Set(t.Context(), client.QueueSettings{PutInhibited: new(true)}))
	_, err = q.Put(t.Context(), text("4"), client.PutOptions{})
	a.refused(err, client.ErrPutInhibited)

	if names, err := a.conn.InquireNamelist(t.Context(), "L"); err != nil || !slices.Equal(names, []string{"A", "B"}) {
		t.Errorf("%q: %v", names, err)
	}
	if info, err := a.conn.Inquire(t.Context()); err != nil || info.Name != a.group.Name ||
		info.DeadLetterQueue != "INIT" || info.MaxUncommitted != 77 {
		t.Errorf("%+v: %v", info, err)
	}
}

func TestWorkInHandCanBeFinishedWhileQuiescing(t *testing.T) {
	a := start(t, "DEFINE QLOCAL(Q)")
	q := a.open("Q", both)
	a.run(0, "", "endmqm", "-c", a.group.Name)
	rig.Eventually(t, "gets fail", func() bool {
		_, err := q.Get(t.Context(), client.GetOptions{})
		return errors.Is(err, client.ErrQuiescing)
	})
	_, err := q.Put(t.Context(), text("late"), client.PutOptions{})
	a.refused(err, client.ErrQuiescing)
	_, err = a.conn.Put1(t.Context(), "Q", "", text("last"), client.PutOptions{WhileQuiescing: true, Syncpoint: true})
	a.check(err)
	a.check(a.conn.Commit(t.Context()))
	if m := a.get(a.open("Q", client.OpenOptions{Input: true, WhileQuiescing: true}),
		client.GetOptions{WhileQuiescing: true}); string(m.Body) != "last" {
		t.Errorf("%q", m.Body)
	}
}
