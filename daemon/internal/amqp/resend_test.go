package amqp

import (
	"bytes"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/catalog"
)

const someUUID = "6f1c2a9e-53b7-4d08-9c41-7be0a5d3f612"

// sends sends a message for each text, which also ends its id, and checks its outcome.
func (p *peer) sends(want codec.Descriptor, texts ...string) {
	p.Helper()
	for _, text := range texts {
		p.sendsTo(putLink, "", want, text)
	}
}

func (p *peer) sendsTo(link uint32, to string, want codec.Descriptor, text string) {
	p.Helper()
	p.write(p.transfer(link, nil,
		append(codec.Append(nil, codec.Composite(codec.Properties, someUUID+text, nil, codec.Optional(to))), value(text)...)))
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

func TestOnlyAMessageThatIsUniqueAndWhollyTheSameIsTakenForAResend(t *testing.T) {
	section := func(kind codec.Descriptor, content any) []byte {
		return codec.Append(nil, codec.Described{Descriptor: kind, Value: content})
	}
	composite := func(kind codec.Descriptor, fields ...any) []byte {
		return codec.Append(nil, codec.Composite(kind, fields...))
	}
	created := func(id any, millis int64) []byte {
		return composite(codec.Properties, id, nil, nil, nil, nil, nil, nil, nil, nil, time.UnixMilli(millis))
	}
	unique, counted := composite(codec.Properties, someUUID), composite(codec.Properties, "order-1")
	both := func(sections ...[]byte) [2][][]byte { return [2][][]byte{sections, sections} }
	before := func(a, b []byte) [2][][]byte { return [2][][]byte{{a, unique}, {b, unique}} }
	after := func(a, b []byte) [2][][]byte { return [2][][]byte{{unique, a}, {unique, b}} }
	application := func(pairs ...any) []byte { return section(codec.ApplicationProperties, codec.Map(pairs)) }
	note := func(value any) []byte {
		return section(codec.MessageAnnotations, codec.Map{codec.Symbol("x-n"), value})
	}
	for _, test := range []struct {
		name   string
		sent   [2][][]byte
		resend bool
	}{
		{"a UUID in the id", both(unique), true},
		{"an id of the type uuid", both(composite(codec.Properties, codec.UUID{1})), true},
		{"an id and a time", both(created(uint64(1), 1e12)), true},
		{"properties in another order", after(application("a", "1", "b", "2"), application("b", "2", "a", "1")), true},
		{"another delivery count",
			before(composite(codec.Header, true), composite(codec.Header, true, nil, nil, nil, uint32(1))), true},
		{"an id that anyone may use again", both(counted), false},
		{"such an id and a time of zero", both(created("order-1", 0)), false},
		{"a time and no id", both(created(nil, 1e12)), false},
		{"another time", [2][][]byte{{created(uint64(1), 1e12)}, {created(uint64(1), 1e12+1)}}, false},
		{"another correlation id",
			[2][][]byte{{unique}, {composite(codec.Properties, someUUID, nil, nil, nil, nil, "c")}}, false},
		{"another property", after(application("order", "1001"), application("order", "1002")), false},
		{"another annotation", before(note("1"), note("2")), false},
		{"another priority", before(composite(codec.Header, true, uint8(1)), composite(codec.Header, true, uint8(2))), false},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t)
			r.alter(catalog.QLocal.Key("Q"), "PROPCTL", "NONE")
			for _, sections := range test.sent {
				p := r.connect()
				p.write(p.transfer(putLink, nil, append(bytes.Join(sections, nil), value("shipped")...)))
				if got, _ := p.outcome(); got != codec.Accepted {
					t.Fatalf("the outcome is %#x", uint64(got))
				}
			}
			if test.resend {
				r.holds("shipped")
			} else {
				r.holds("shipped", "shipped")
			}
		})
	}
}
