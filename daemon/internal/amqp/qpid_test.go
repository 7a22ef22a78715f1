package amqp

import (
	"bytes"
	"testing"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/catalog"
)

// These tests send the frames that Qpid JMS 2.7.0 does. tests/interop runs the client itself.

var released = codec.Composite(codec.Released)

func (p *peer) prefetch(texts ...string) {
	p.Helper()
	for _, text := range texts {
		p.put(nil, text)
	}
	p.write(frame(codec.Attach, "get", getLink, asReceiver, nil, nil, codec.Composite(codec.Source, "Q")),
		frame(codec.Flow, nil, window, uint32(0), window, getLink, nil, uint32(1000)))
}

// receives returns the id of the next delivery, which must have this text.
func (p *peer) receives(text string) uint32 {
	p.Helper()
	f := p.expect(codec.Transfer)
	if !bytes.HasSuffix(f.Payload, []byte(text)) {
		p.Fatalf("received %q, want %q", f.Payload, text)
	}
	f.Fields.Skip(1)
	return f.Fields.Required("delivery-id")
}

func (p *peer) settle(id uint32, outcome any) {
	p.write(frame(codec.Disposition, asReceiver, id, nil, true, outcome))
}

// withBackoutQueue gives Q a threshold.
func (r *rig) withBackoutQueue(threshold string) *rig {
	r.ok(r.qm.Define(r.Context(), catalog.New(catalog.QLocal, "BACKOUT"), false))
	r.alter(catalog.QLocal.Key("Q"), "BOQNAME", "BACKOUT")
	r.alter(catalog.QLocal.Key("Q"), "BOTHRESH", threshold)
	return r
}

func (r *rig) backedOut() int {
	status, _ := r.qm.QueueStatus("BACKOUT")
	return status.Depth
}

func TestAListenerThatThrowsReachesTheThreshold(t *testing.T) {
	p := newRig(t).withBackoutQueue("3").connect()
	p.prefetch("good", "poison")
	good, poison := p.receives("good"), p.receives("poison")
	p.write(frame(codec.Disposition, asReceiver, good, nil, true, accepted),
		frame(codec.Disposition, asReceiver, poison, nil, true, released))
	for range 2 {
		p.settle(p.receives("poison"), released)
	}
	p.put(nil, "next")
	p.eventually("the message has moved", func() bool { return p.backedOut() == 1 })
}

func TestAReleaseOfWhatWasOnlyPrefetchedIsNotCounted(t *testing.T) {
	p := newRig(t).withBackoutQueue("1").connect()
	p.prefetch("handed out", "prefetched")
	p.receives("handed out")
	p.settle(p.receives("prefetched"), released)
	p.receives("prefetched")

	p = newRig(t).withBackoutQueue("1").connect()
	p.declare()
	p.prefetch("prefetched")
	p.settle(p.receives("prefetched"), released)
	p.receives("prefetched")
}

// rollBackInDoubt takes "a" into the first transaction, and rolls that back without a drain.
func (p *peer) rollBackInDoubt() (prefetched uint32) {
	id := p.declare()
	p.prefetch("a", "b", "c")
	p.settle(p.receives("a"), within(id, accepted))
	prefetched = p.receives("b")
	p.discharge(id, false)
	return prefetched
}

func TestAClientWithStaleCopiesIsMadeToReconnect(t *testing.T) {
	p := newRig(t).connect()
	p.rollBackInDoubt()
	p.write(p.transfer(coordinatorLink, nil, value(codec.Composite(codec.Declare))))
	p.says(p.expect(codec.Close), string(codec.ConnectionForced), "stale copies")
	p.holds("a", "b", "c")
}

// makeTemporaryQueue gives the connection something that a reconnection would lose.
func (p *peer) makeTemporaryQueue() {
	p.write(frame(codec.Attach, "temporary", uint32(9), asSender, nil, nil, nil,
		codec.Composite(codec.Target, nil, nil, nil, nil, true)))
	p.expect(codec.Flow)
}

func TestCommitsThatMayHoldStaleCopiesAreRefused(t *testing.T) {
	p := newRig(t).withBackoutQueue("2").connect()
	p.makeTemporaryQueue()
	b := p.rollBackInDoubt()
	if p.discharge(p.declare(), true) != codec.Rejected {
		t.Fatal("the stale copy was committed")
	}
	id := p.declare()
	p.settle(b, released)
	p.settle(p.receives("a"), within(id, accepted))
	if p.discharge(id, true) != codec.Rejected {
		t.Fatal("the first transaction with a new delivery was committed, and it may hold the stale copy too")
	}
	if p.discharge(p.declare(), true) != codec.Accepted {
		t.Fatal("commits are still refused")
	}
	p.write(frame(codec.Detach, getLink, true))
	p.expect(codec.Detach)
	p.holds("a", "b", "c")
}

func TestASessionIsNotRefusedForEver(t *testing.T) {
	p := newRig(t).connect()
	p.makeTemporaryQueue()
	p.rollBackInDoubt()
	for range maxRefusals {
		p.discharge(p.declare(), true)
	}
	p.write(p.transfer(coordinatorLink, nil, value(codec.Composite(codec.Declare))))
	p.says(p.expect(codec.Close), "stale copies")
}

func TestARollbackAfterADrainIsAnOrdinaryOne(t *testing.T) {
	p := newRig(t).connect()
	id := p.declare()
	p.prefetch("a", "b")
	p.settle(p.receives("a"), within(id, accepted))
	p.receives("b")
	p.write(frame(codec.Flow, nil, window, uint32(0), window, getLink, uint32(2), uint32(998), nil, true))
	p.expect(codec.Flow)
	p.discharge(id, false)
	if p.discharge(p.declare(), true) != codec.Accepted {
		t.Fatal("the next commit was refused")
	}
}

func TestAProducerOnATemporaryQueueThatHasGoneIsAttached(t *testing.T) {
	const link uint32 = 5
	attach := func(address, capability string) *peer {
		p := newRig(t).connect()
		p.write(frame(codec.Attach, "reply", link, asSender, nil, nil, nil,
			codec.Composite(codec.Target, address, nil, nil, nil, nil, nil, codec.Symbols{codec.Symbol(capability)})))
		return p
	}
	for address, capability := range map[string]string{"REPLIES": "temporary-queue", "AMQ.0123456789ABCDEF": "queue"} {
		p := attach(address, capability)
		p.expect(codec.Flow)
		p.sendsTo(link, "Q", codec.Rejected, "reply")
		p.holds()
	}
	p := attach("MISSPELT", "queue")
	p.says(p.expect(codec.Detach), "MQRC_UNKNOWN_OBJECT_NAME")
}
