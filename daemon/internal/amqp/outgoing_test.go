package amqp

import (
	"strings"
	"testing"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
)

// takeUpTo is take for a link that has more credit, and carries no message over 1,000 bytes.
func (p *peer) takeUpTo(credit uint32) {
	p.Helper()
	p.write(frame(codec.Attach, "get", getLink, asReceiver, nil, nil, codec.Composite(codec.Source, "Q"), nil, nil, nil,
		nil, uint64(1000)),
		frame(codec.Flow, nil, window, uint32(0), window, getLink, nil, credit))
	p.expect(codec.Transfer)
}

func TestALinkThatFailsLetsItsDeliveriesBeSettled(t *testing.T) {
	p := newRig(t).connect()
	p.put(nil, "small")
	p.put(nil, strings.Repeat("x", 2000))
	p.takeUpTo(2)
	p.write(p.transfer(putLink, nil, value("meanwhile")))
	if f := must(codec.ReadFrame(p.in)); f.Descriptor != codec.Disposition {
		t.Fatalf("performative %#x has come before the delivery was settled", uint64(f.Descriptor))
	}
	p.write(acceptFirst(nil))
	p.says(p.expect(codec.Detach), "message-size-exceeded")
	p.write(frame(codec.Attach, "again", getLink+1, asReceiver, nil, nil, codec.Composite(codec.Source, "Q")),
		frame(codec.Flow, nil, window, uint32(0), window, getLink+1, nil, uint32(1)))
	if next := p.expect(codec.Transfer).Payload; len(next) < 2000 {
		t.Fatalf("the accepted message has come again: %q", next)
	}
}

func TestAnAnswerToADispositionIsShort(t *testing.T) {
	p := newRig(t).connect()
	p.put(nil, "kept")
	p.take()
	notes := codec.Map{codec.Symbol("x-opt-padding"), make([]byte, 60000)}
	p.write(
		frame(codec.Disposition, asReceiver, uint32(0), nil, false, codec.Composite(codec.Modified, true, false, notes)))
	in := &p.expect(codec.Disposition).Fields
	in.Skip(4)
	if state := in.Next(); len(state) > 100 || readOutcome(state) != (outcome{kind: codec.Modified, failed: true}) {
		t.Fatalf("each delivery is answered with %d bytes: %.40q", len(state), state)
	}
	p.holds("kept")
}

func TestLinksThatCannotSendHoldABoundedAmount(t *testing.T) {
	const links, size = 250, 99_000 // two frames each
	for _, mode := range []codec.Symbol{"copy", "move"} {
		p := newRig(t).connect()
		conn := must(p.qm.Connect(qmgr.Identity{}))
		q := must(conn.Open(qmgr.Target{Type: mq.ObjectQueue, Name: "Q"}, mq.OpenOutput))
		for range links {
			md := mq.NewDescriptor()
			md.Persistence = mq.NotPersistent
			p.ok(q.Put(t.Context(), &md, 0, make([]byte, size)))
		}
		for handle := getLink; handle < getLink+links; handle++ {
			p.write(frame(codec.Attach, "get", handle, asReceiver, nil, nil,
				codec.Composite(codec.Source, "Q", nil, nil, nil, nil, nil, mode)),
				frame(codec.Flow, nil, uint32(0), uint32(0), window, handle, nil, uint32(1)))
			p.expect(codec.Attach)
		}
		c := p.server.clients()[0]
		for sent := range uint32(2 * links) {
			p.write(frame(codec.Flow, sent, uint32(1), uint32(0), window))
			p.expect(codec.Transfer)
			c.mu.Lock()
			held := c.sessions[0].delivering
			c.mu.Unlock()
			if held > minBufferLimit/size+1 {
				t.Fatalf("in mode %s, %d links hold a message of %d bytes", mode, held, size)
			}
		}
	}
}
