package amqp

import (
	"testing"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/catalog"
)

func TestATransactionTakesEffectWhollyOrNotAtAll(t *testing.T) {
	for _, test := range []struct {
		name string
		end  func(p *peer, transaction []byte)
		left string
	}{
		{"commit", func(p *peer, id []byte) { p.discharge(id, true) }, "reply"},
		{"rollback", func(p *peer, id []byte) { p.discharge(id, false) }, "request"},
		{"the coordinator detaches", func(p *peer, _ []byte) {
			p.write(frame(codec.Detach, coordinatorLink, true))
			p.expect(codec.Detach)
		}, "request"},
		{"the session ends", func(p *peer, _ []byte) {
			p.write(frame(codec.End))
			p.expect(codec.End)
		}, "request"},
		{"a put is malformed", func(p *peer, id []byte) {
			p.write(p.transfer(putLink, id, []byte{0xff}))
			if p.discharge(id, true) != codec.Rejected {
				p.Fatal("the commit was accepted")
			}
		}, "request"},
		{"a put is unfinished", func(p *peer, id []byte) {
			p.beginPut(id, "late")
			if p.discharge(id, true) != codec.Rejected {
				p.Fatal("the commit was accepted")
			}
		}, "request"},
		{"a put is refused", func(p *peer, id []byte) {
			p.alter(catalog.QLocal.Key("Q"), "PUT", "DISABLED")
			if p.put(id, "refused"); p.discharge(id, true) != codec.Rejected {
				p.Fatal("the commit was accepted")
			}
		}, "request"},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := newRig(t).connect()
			p.put(nil, "request")
			p.take()
			id := p.declare()
			p.write(acceptFirst(id))
			p.put(id, "reply")
			p.put([]byte("another"), "stray")
			p.holds()
			test.end(p, id)
			p.holds(test.left)
		})
	}
}

// beginPut sends a message on putLink but for its last, empty frame.
func (p *peer) beginPut(transaction []byte, body string) {
	p.nextID++
	p.write(codec.AppendFrame(nil, codec.TypeAMQP, 0,
		codec.Composite(codec.Transfer, putLink, p.nextID-1, []byte{0}, nil, nil, true, nil, within(transaction, nil)),
		value(body)))
}

func TestAPutThatOutlastsItsTransactionJoinsNoOther(t *testing.T) {
	p := newRig(t).connect()
	id := p.declare()
	p.beginPut(id, "rolled back")
	p.discharge(id, false)
	id = p.declare()
	p.write(frame(codec.Transfer, putLink))
	p.put(id, "committed")
	p.discharge(id, true)
	p.holds("committed")
}

func TestACommitFailsIfWhatItAcceptsHasGoneBack(t *testing.T) {
	r := newRigThatSettlesIn(t, 0)
	p := r.connect()
	p.put(nil, "request")
	p.takeUpTo(2)
	p.alter(catalog.QLocal.Key("Q"), "GET", "DISABLED")
	p.expect(codec.Detach)
	p.alter(catalog.QLocal.Key("Q"), "GET", "ENABLED")
	id := p.declare()
	p.write(acceptFirst(id)) // as if it had crossed the detach
	if p.put(id, "reply"); p.discharge(id, true) != codec.Rejected {
		t.Fatal("the commit was accepted")
	}
	p.holds("request")
}

func (p *peer) beginLeaving() *connection {
	c := p.server.clients()[0]
	c.quiesce(codec.Errorf(codec.ConnectionForced, "go away"), patience)
	return c
}

func TestLeavingAnswersACommitAndItsDeclaration(t *testing.T) {
	p := newRig(t).connect()
	id := p.declare()
	p.put(id, "committed")
	p.beginLeaving()
	if p.discharge(id, true) != codec.Accepted {
		t.Fatal("the commit was refused")
	}
	p.declare()
	p.says(p.expect(codec.Close), "go away")
	p.holds("committed")
}

func TestLeavingAnswersEveryPutThatItTakes(t *testing.T) {
	p := newRig(t).connect()
	p.put(nil, "held")
	p.take()
	p.beginLeaving()
	id := p.declare()
	p.write(acceptFirst(id), p.transfer(putLink, nil, value("answered")),
		p.transfer(coordinatorLink, nil, value(codec.Composite(codec.Discharge, id, false))),
		p.transfer(coordinatorLink, nil, value(codec.Composite(codec.Declare))), p.transfer(putLink, nil, value("too late")))
	answers := 0
	for f := must(codec.ReadFrame(p.in)); f.Descriptor != codec.Close; f = must(codec.ReadFrame(p.in)) {
		if f.Descriptor == codec.Disposition {
			f.Fields.Skip(1)
			first := f.Fields.Required("first")
			answers += int(f.Fields.Uint("last", first)-first) + 1
		}
	}
	if answers != 3 {
		t.Fatalf("%d requests were answered", answers)
	}
	p.holds("answered")
}

func TestAForcedLeaveNamesWhatIsBackedOut(t *testing.T) {
	p := newRig(t).connect()
	p.put(p.declare(), "undone")
	p.server.StopChannel("APP", true)
	p.says(p.expect(codec.Close), "amqp:connection:forced", "MQRC_BACKED_OUT")
	p.holds()
}
