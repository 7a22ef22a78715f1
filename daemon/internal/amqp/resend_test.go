package amqp

import (
	"testing"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/catalog"
)

// sends sends a message for each text, which is also its id, and checks its outcome.
func (p *peer) sends(want codec.Descriptor, texts ...string) {
	p.Helper()
	for _, text := range texts {
		p.sendsTo(putLink, "", want, text)
	}
}

func (p *peer) sendsTo(link uint32, to string, want codec.Descriptor, text string) {
	p.Helper()
	p.write(p.transfer(link, nil, append(codec.Append(nil, codec.Composite(codec.Properties, text, nil, codec.Optional(to))), value(text)...)))
	if got, _ := p.outcome(); got != want {
		p.Fatalf("the outcome of %q is %#x, want %#x", text, uint64(got), uint64(want))
	}
}

func (p *peer) isRefused(text string) {
	p.Helper()
	p.alter(catalog.QLocal.Key("Q"), "PUT", "DISABLED")
	p.sends(codec.Rejected, text)
	p.alter(catalog.QLocal.Key("Q"), "PUT", "ENABLED")
}

func TestWhatAnOldConnectionStillCarriesIsNotStoredBesideItsResend(t *testing.T) {
	for _, before := range [][]string{nil, {"a"}} {
		r := newRig(t)
		old := r.connect()
		old.sends(codec.Accepted, before...)
		again := r.connect()
		old.sends(codec.Rejected, "b")
		again.sends(codec.Accepted, append(before, "b", "c")...)
		old.sends(codec.Rejected, "c")
		r.holds(append(before, "b", "c")...)
	}
}

func TestTheResendOfARefusedMessageDoesNotEndTheResends(t *testing.T) {
	r := newRig(t)
	p := r.connect()
	p.isRefused("a")
	p.sends(codec.Accepted, "b")
	p.isRefused("c")
	p.sends(codec.Accepted, "d", "e")
	r.holds("b", "d", "e")

	p = r.connect()
	p.sends(codec.Accepted, "a", "b")
	p.isRefused("c")
	p.sends(codec.Accepted, "d", "new", "e")
	r.holds("a", "new", "e")
}

func TestARepeatedIDThatWasRefusedIsNotTakenForStored(t *testing.T) {
	r := newRig(t)
	p := r.connect()
	p.sends(codec.Accepted, "a")
	p.isRefused("a")
	p.sends(codec.Accepted, "b")
	r.connect().sends(codec.Accepted, "a", "b")
	r.holds("a", "b", "a")
}

func TestTheRelayRemembersWhatItHadNoQueueFor(t *testing.T) {
	const relay = 3
	r := newRig(t)
	r.alter(catalog.QLocal.Key("Q"), "PROPCTL", "NONE")
	connect := func() *peer {
		p := r.connect()
		p.write(frame(codec.Attach, "relay", uint32(relay), asSender, nil, nil, nil, codec.Composite(codec.Target)))
		p.expect(codec.Flow)
		return p
	}
	p := connect()
	p.sendsTo(relay, "LATE", codec.Rejected, "a")
	p.sendsTo(relay, "Q", codec.Accepted, "b")
	r.ok(r.qm.Define(t.Context(), catalog.New(catalog.QLocal, "LATE").With("DEFPSIST", "YES"), false))
	p = connect()
	p.sendsTo(relay, "LATE", codec.Accepted, "a")
	p.sendsTo(relay, "Q", codec.Accepted, "b")
	r.holds("b")
}
