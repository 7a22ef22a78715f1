package amqp

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/catalog"
)

// These tests hold the server to rules of AMQP 1.0, of its anonymous terminus, and of its JMS mapping.

const otherLink uint32 = 3

var onlyAccepted = codec.Composite(codec.Source, nil, nil, nil, nil, nil, nil, nil, nil, nil,
	codec.Symbols{"amqp:accepted:list"})

func attachDynamic(properties any, capabilities ...codec.Symbol) []byte {
	target := codec.Composite(codec.Target, nil, nil, nil, nil, true, properties, codec.Symbols(capabilities))
	return frame(codec.Attach, "dynamic", otherLink, asSender, nil, nil, nil, target)
}

func addressed(to string) []byte {
	return append(codec.Append(nil, codec.Composite(codec.Properties, nil, nil, to)), value("body")...)
}

func (p *peer) transferSettled(handle uint32, transaction, payload []byte) []byte {
	p.nextID++
	return codec.AppendFrame(nil, codec.TypeAMQP, 0, codec.Composite(codec.Transfer,
		handle, p.nextID-1, []byte("my tag"), uint32(0), true, false, nil, within(transaction, nil)), payload)
}

func TestABadOpenIsAnsweredAndClosed(t *testing.T) {
	r := newRig(t)
	for want, open := range map[string][]byte{
		"container-id is missing": frame(codec.Open),
		"framing-error":           codec.AppendFrame(nil, codec.TypeAMQP, 1, codec.Composite(codec.Open, "app")),
	} {
		p := r.dial(codec.HeaderAMQP + string(open))
		must(p.in.Discard(len(codec.HeaderAMQP)))
		p.expect(codec.Open)
		p.says(p.expect(codec.Close), want)
	}
}

func TestAFrameThatBreaksSASLGetsNoOutcome(t *testing.T) {
	r := newRig(t)
	for _, wrong := range [][]byte{
		frame(codec.Open, "app"),
		codec.AppendFrame(nil, codec.TypeSASL, 0, nil),
		codec.AppendFrame(nil, codec.TypeSASL, 0, codec.Composite(codec.SASLOutcome, saslOK)),
	} {
		p := r.dial(codec.HeaderSASL + string(wrong))
		must(p.in.Discard(len(codec.HeaderSASL)))
		p.expect(codec.SASLMechanisms)
		if rest := must(io.ReadAll(p.in)); len(rest) > 0 {
			t.Errorf("%q is answered with %q", wrong, rest)
		}
	}
}

func TestAnUnattachedHandleEndsOnlyItsSession(t *testing.T) {
	r := newRig(t)
	for _, wrong := range [][]byte{
		frame(codec.Flow, nil, window, uint32(0), window, uint32(9)), frame(codec.Detach, uint32(9)), part(9, 9, 1),
	} {
		p := r.connect()
		p.put(p.declare(), "undone")
		p.write(wrong, p.transfer(putLink, nil, value("discarded")))
		p.says(p.expect(codec.End), "amqp:session:unattached-handle")
		p.write(frame(codec.End), frame(codec.Begin, nil, uint32(0), window, window),
			frame(codec.Attach, "put", putLink, asSender, nil, nil, nil, codec.Composite(codec.Target, "Q")))
		p.put(nil, "fine")
		p.holds("fine")
	}
}

func TestATransferWithoutAMessageEndsItsLink(t *testing.T) {
	p := newRig(t).connect()
	p.write(p.transfer(putLink, nil, nil))
	p.says(p.expect(codec.Detach), "no message")
	p.holds()
}

func TestTheRelayNamesTheMessageThatItCannotRoute(t *testing.T) {
	r := newRig(t)
	relay := func(source any) *peer {
		p := r.connectAs("other")
		p.write(frame(codec.Attach, "relay", otherLink, asSender, nil, nil, source, codec.Composite(codec.Target)))
		return p
	}
	for _, to := range []string{"NONE", strings.Repeat("N", 60)} {
		p := relay(nil)
		p.write(p.transfer(otherLink, nil, addressed(to)))
		p.says(p.expect(codec.Disposition), "amqp:not-found", "delivery-tag")
		p.write(p.transferSettled(otherLink, nil, addressed(to)))
		p.says(p.expect(codec.Detach), "amqp:not-found", "my tag")

		p = relay(onlyAccepted)
		p.write(p.transfer(otherLink, nil, addressed(to)))
		p.says(p.expect(codec.Detach), "amqp:not-found", "delivery-tag")
	}
}

func TestASourceWithoutRejectedIsDetachedInstead(t *testing.T) {
	r := newRig(t)
	r.alter(catalog.QLocal.Key("Q"), "PUT", "DISABLED")
	p := r.connectAs("other")
	p.write(frame(codec.Attach, "strict", otherLink, asSender, nil, nil, onlyAccepted, codec.Composite(codec.Target, "Q")),
		p.transfer(otherLink, nil, value("refused")))
	p.says(p.expect(codec.Detach), "MQRC_PUT_INHIBITED")

	for condition, known := range map[string]bool{"amqp:transaction:rollback": true, "unknown-id": false} {
		p = r.connectAs("other")
		p.write(frame(codec.Detach, coordinatorLink, true),
			frame(codec.Attach, "strict", coordinatorLink, asSender, nil, nil, onlyAccepted, codec.Composite(codec.Coordinator)))
		id := p.declare()
		p.put(id, "refused")
		if !known {
			id = []byte("another")
		}
		p.write(p.transfer(coordinatorLink, nil, value(codec.Composite(codec.Discharge, id))))
		p.says(p.expect(codec.Detach), condition)
	}
}

func TestASettledMessageThatFailsInATransactionFailsTheCommit(t *testing.T) {
	r := newRig(t)
	r.alter(catalog.QLocal.Key("Q"), "MAXMSGL", "10")
	p := r.connectAs("other")
	for _, refused := range [][]byte{{0xff}, value(strings.Repeat("long", 10))} {
		id := p.declare()
		p.put(id, "undone")
		p.write(p.transferSettled(putLink, id, refused))
		if p.discharge(id, true) != codec.Rejected {
			t.Fatal("the commit was accepted")
		}
	}
	p.put(nil, "attached")
	p.holds("attached")
}

func TestADeliveryOutlastsADetachThatDoesNotClose(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*peer)
		left []string
	}{
		"accepted": {func(p *peer) { p.write(acceptFirst(nil)) }, nil},
		"committed": {func(p *peer) {
			id := p.declare()
			p.write(acceptFirst(id))
			if p.discharge(id, true) != codec.Accepted {
				p.Fatal("the commit was refused")
			}
		}, nil},
		"attached again": {(*peer).take, []string{"request"}},
		"left":           {func(*peer) {}, []string{"request"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newRig(t).connectAs("other")
			p.put(nil, "request")
			p.take()
			p.write(frame(codec.Detach, getLink))
			p.expect(codec.Detach)
			c.then(p)
			p.write(frame(codec.End))
			p.expect(codec.End)
			p.holds(c.left...)
		})
	}
}

func TestADetachedLinkHoldsItsDeliveriesForALimitedTime(t *testing.T) {
	r := newRigThatSettlesIn(t, time.Millisecond)
	p := r.connectAs("other")
	p.put(nil, "request")
	p.take()
	p.write(frame(codec.Detach, getLink))
	p.holds("request")
}

func TestAnyoneSendsToATemporaryDestinationAndOnlyItsMakerReceives(t *testing.T) {
	r := newRig(t)
	for _, kind := range []codec.Symbol{"temporary-queue", "temporary-topic"} {
		maker, other := r.connect(), r.connectAs("other")
		maker.write(attachDynamic(codec.Map{codec.Symbol("lifetime-policy"), codec.Composite(codec.DeleteOnClose)}, kind))
		answer := &maker.expect(codec.Attach).Fields
		answer.Skip(6)
		node := must(readTerminus(answer.Next()))
		if node.expiry.Text() != "link-detach" {
			t.Errorf("the %s has the expiry policy %q", kind, node.expiry.Text())
		}
		receive := frame(codec.Attach, "get", getLink, asReceiver, nil, nil, codec.Composite(codec.Source, node.address))
		other.write(receive)
		other.says(other.expect(codec.Detach), "amqp:resource-locked")

		maker.write(receive, frame(codec.Flow, nil, window, uint32(0), window, getLink, nil, uint32(1)))
		maker.expect(codec.Attach)
		other.write(
			frame(codec.Attach, "to", otherLink, asSender, nil, nil, nil, codec.Composite(codec.Target, node.address)),
			other.transfer(otherLink, nil, value("reply")))
		maker.expect(codec.Transfer)

		maker.write(frame(codec.Close))
		maker.expect(codec.Close)
		other.write(frame(codec.Detach, getLink, true), receive)
		other.says(other.expect(codec.Detach), "amqp:not-found")
	}
}
