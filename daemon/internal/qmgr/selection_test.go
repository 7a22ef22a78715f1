package qmgr

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

func (r *rig) countReads() *atomic.Int32 {
	var reads atomic.Int32
	var count func(ha.LSN) error
	count = func(ha.LSN) error {
		reads.Add(1)
		r.m.Connections() // would never return under the mutex
		r.log.with(func() { r.log.onRead = count })
		return nil
	}
	r.log.with(func() { r.log.onRead = count })
	return &reads
}

func (r *rig) openSelecting(format string, args ...any) *Handle {
	r.Helper()
	h, err := r.connect().Open(Target{Type: mq.ObjectQueue, Name: "Q", Selector: fmt.Sprintf(format, args...)}, openAll)
	r.ok(err)
	return h
}

func waitForGet(h *Handle, want string) <-chan error {
	return background(func() error {
		request := GetRequest{Options: mq.GetWait | mq.GetNoProperties, Wait: -1, MaxLength: 100}
		msg, err := h.Get(context.Background(), request)
		if err == nil && string(msg.Body) != want {
			return fmt.Errorf("got %q, want %q", msg.Body, want)
		}
		return err
	})
}

func TestHandlesThatComeAndGoShareOneReadingOfTheQueue(t *testing.T) {
	const depth, replies = 300, 20
	r := newRig(t)
	all := r.open()
	for i := range depth {
		r.putWith(all, header.Properties{"JMSCorrelationID": fmt.Sprint("order-", i)}, fmt.Sprint(i))
	}
	reads := r.countReads()
	for i := range replies {
		h := r.openSelecting("JMSCorrelationID = 'order-%d'", depth-1-i)
		r.get(h, mq.GetNoProperties, fmt.Sprint(depth-1-i))
		r.ok(h.Close(0))
	}
	if got := reads.Load(); got != depth+2*replies {
		t.Fatalf("%d reads", got)
	}
}

func TestAnIndexReadsNoMessageThatCannotHaveProperties(t *testing.T) {
	r := newRig(t)
	all := r.open()
	for i := range byte(50) {
		md := descriptor(mq.Persistent)
		md.Format, md.CorrelID = mq.FormatString, mq.ID{i + 1}
		r.ok(all.Put(t.Context(), md, 0, []byte(fmt.Sprint(i+1))))
	}
	reads := r.countReads()
	r.get(r.openSelecting("JMSCorrelationID = 'ID:1f'"), 0, "31")
	if got := reads.Load(); got != 2 {
		t.Fatalf("%d reads", got)
	}
}

func TestAMessageIsReadOnlyForTheWaiterWhoseValueItHas(t *testing.T) {
	const waiters = 40
	r := newRig(t)
	var waiting []<-chan error
	for i := range waiters {
		waiting = append(waiting, waitForGet(r.openSelecting("customer = %d", i), fmt.Sprint(i)))
	}
	r.awaitWaiters(waiters)
	reads, all := r.countReads(), r.open()
	for i := range waiters {
		r.putWith(all, header.Properties{"customer": int32(i)}, fmt.Sprint(i))
		r.ok(<-waiting[i])
	}
	if got := reads.Load(); got != 3*waiters { // for the index, the selector and the get
		t.Fatalf("%d reads", got)
	}
}

func TestAWaiterByValueGetsAMessageThatIsBackedOut(t *testing.T) {
	r := newRig(t)
	first := r.openSelecting("colour = 'red'")
	r.putWith(r.open(), header.Properties{"colour": "red"}, "red")
	r.get(first, mq.GetSyncpoint|mq.GetNoProperties, "red")
	waiting := waitForGet(r.openSelecting("colour IN ('green', 'red')"), "red")
	r.awaitWaiters(2)
	r.ok(first.c.Backout(t.Context()))
	r.ok(<-waiting)
	r.awaitWaiters(0)
}

func TestSelectorsWorkBeyondAQueuesIndexes(t *testing.T) {
	r := newRig(t)
	all := r.open()
	for round := range 2 { // the second replaces indexes that nobody uses
		var handles []*Handle
		for i := range 6 {
			handles = append(handles, r.openSelecting("p%d_%d = TRUE", round, i))
		}
		for i, h := range handles {
			waiting := waitForGet(h, "mine")
			r.awaitWaiters(1)
			r.putWith(all, header.Properties{fmt.Sprintf("p%d_%d", round, i): true}, "mine")
			r.ok(<-waiting)
		}
		for _, h := range handles {
			r.ok(h.Close(0))
		}
	}
	if indexes := all.q.Messages.ValueIndexes(); len(indexes) != 4 || indexes[0].Name.String() != "p1_0" {
		t.Fatalf("%d indexes, the first of %s", len(indexes), indexes[0].Name)
	}
}

func TestAWaiterByValueHearsOfAMessageThatCannotBeRead(t *testing.T) {
	r := newRig(t)
	waiting := waitForGet(r.openSelecting("colour = 'red'"), "")
	r.awaitWaiters(1)
	var fail func(ha.LSN) error
	fail = func(ha.LSN) error {
		r.log.with(func() { r.log.onRead = fail })
		return errors.New("bad sector")
	}
	r.log.with(func() { r.log.onRead = fail })
	r.putWith(r.open(), header.Properties{"colour": "red"}, "red")
	r.fails(<-waiting, mq.ObjectDamaged)
	r.log.with(func() { r.log.onRead = nil })
}
