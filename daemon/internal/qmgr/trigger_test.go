package qmgr

import (
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A triggerRig has Q triggered, and a monitor on its initiation queue.
type triggerRig struct {
	*rig
	monitor, output *Handle
}

func newTriggerRig(t *testing.T, attrs ...string) *triggerRig {
	r := &triggerRig{rig: newRig(t, append(attrs, "TRIGGER=TRIGGER", "INITQ=INIT", "PROCESS=P", "TRIGDATA=data")...)}
	r.define("INIT")
	r.defineObject(catalog.Process, "P", "APPLICID=/bin/app", "USERDATA=user")
	r.reconnect()
	return r
}

func (r *triggerRig) reconnect() {
	var err error
	r.monitor = r.openOn(r.connect(), "INIT")
	r.output, err = r.connect().Open(queueNamed("Q"), mq.OpenOutput|mq.OpenSet|mq.OpenInquire)
	r.ok(err)
}

func (r *triggerRig) triggered(want int) {
	r.Helper()
	for range want {
		msg, err := r.tryGet(r.monitor, 0)
		r.ok(err)
		got, err := header.DecodeTrigger(&msg.Descriptor, msg.Body)
		if r.ok(err); got != (header.Trigger{Queue: "Q", Process: "P", TriggerData: "data", ApplType: 6, ApplID: "/bin/app",
			UserData: "user"}) {
			r.Fatalf("%+v", got)
		}
	}
	r.fails(errorOf(r.tryGet(r.monitor, 0)), mq.NoMsgAvailable)
}

func (r *triggerRig) set(s mq.Selector, value int32) {
	r.Helper()
	r.ok(r.output.Set(r.Context(), []mq.Selector{s}, []int32{value}, nil))
}

func TestTriggerFirst(t *testing.T) {
	r := newTriggerRig(t)
	r.alterQMgr("TRIGINT=5000")
	r.put(r.output, mq.PutSyncpoint, "a", "b")
	r.triggered(0)
	r.ok(r.output.c.Commit(t.Context()))
	r.triggered(1)
	r.put(r.output, 0, "c")
	r.triggered(0)
	r.clock.advance(5 * time.Second)
	r.put(r.output, 0, "d")
	r.triggered(1)

	server := r.open()
	r.get(server, 0, "a")
	r.ok(server.Close(0))
	r.triggered(1)
	r.set(mq.SelectInhibitGet, 1)
	r.ok(r.open().Close(0))
	r.triggered(0)
	r.set(mq.SelectInhibitGet, 0)
	r.triggered(1)

	r.failOver()
	r.reconnect()
	r.triggered(1)
	server = r.open()
	for _, body := range []string{"b", "c", "d"} {
		r.get(server, 0, body)
	}
	r.put(r.output, 0, "e")
	r.get(server, mq.GetSyncpoint, "e")
	r.ok(server.Close(0))
	r.triggered(0)
	r.ok(server.c.Backout(t.Context()))
	r.triggered(1)
}

func TestTriggerEveryMessageOfEnoughPriority(t *testing.T) {
	r := newTriggerRig(t, "TRIGTYPE=EVERY", "TRIGMPRI=5", "DEFPRTY=5")
	server, low := r.open(), descriptor(mq.Persistent)
	low.Priority = 4
	r.ok(r.output.Put(t.Context(), low, 0, nil))
	r.putVolatile(r.output, 0, "a")
	r.put(r.output, mq.PutSyncpoint, "b", "c")
	r.ok(r.output.c.Commit(t.Context()))
	r.ok(server.Close(0))
	r.triggered(3)

	r.ok(r.monitor.Close(0))
	r.put(r.output, 0, "d", "e")
	r.reconnect()
	r.triggered(1)
	withDeadLetterQueue(r.rig).define("INIT", "MAXDEPTH=0")
	r.put(r.output, 0, "f")
	r.deadLetter(mq.QFull, "INIT")
}

func TestTriggerDepthTurnsTriggeringOff(t *testing.T) {
	r := newTriggerRig(t, "TRIGTYPE=DEPTH", "TRIGDPTH=2")
	r.put(r.output, 0, "a")
	r.triggered(0)
	r.put(r.output, 0, "b", "c")
	r.triggered(1)
	r.set(mq.SelectTriggerControl, 1)
	r.triggered(1)
	key := catalog.QLocal.Key("Q")
	r.eventually(func() bool {
		r.m.lock()
		defer r.m.unlock()
		return !r.m.store.Object(key).Bool("TRIGGER")
	})
	r.failOver()
	r.reconnect()
	r.triggered(0)
}
