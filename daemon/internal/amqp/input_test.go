package amqp

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/catalog"
)

func nested(depth int) (v any) {
	for range depth {
		v = codec.List{v}
	}
	return v
}

func part(handle, id uint32, size int) []byte {
	return codec.AppendFrame(nil, codec.TypeAMQP, 0,
		codec.Composite(codec.Transfer, handle, id, []byte{0}, nil, nil, true), make([]byte, size))
}

func unfinishedMessages() (frames []byte) {
	for handle := uint32(10); handle < 20; handle++ {
		frames = slices.Concat(frames, frame(codec.Attach, "put", handle, asSender, nil, nil, nil,
			codec.Composite(codec.Target, "Q")), part(handle, handle, 60000))
	}
	return frames
}

var badFrames = []struct {
	frames []byte
	says   []string
}{
	{[]byte{0xff, 0xff, 0xff, 0xff, 2, 0, 0, 0}, []string{"framing-error", "the limit is 65536"}},
	{[]byte{0, 0, 0, 0, 2, 0, 0, 0}, []string{"framing-error"}},
	{[]byte{0, 0, 0, 8, 2, 1, 0, 0}, []string{"framing-error", "type 1"}},
	{[]byte{0, 0, 0, 9, 2, 0, 0, 0, 0x01}, []string{"decode-error", "not a format code"}},
	{[]byte{0, 0, 0, 20, 2, 0, 0, 0, 0, 0x53, 0x13, 0xd0, 0, 0, 0, 4, 0xff, 0xff, 0xff, 0xff},
		[]string{"decode-error", "count"}},
	{frame(codec.Flow, nested(1000)), []string{"decode-error", "nested"}},
	{frame(codec.Detach, "one"), []string{"decode-error", "field handle"}},
	{frame(codec.Attach, nil, getLink, asSender), []string{"decode-error", "name is missing"}},
	{frame(codec.Attach, "no role", getLink), []string{"decode-error", "role is missing"}},
	{frame(codec.Flow, nil, window), []string{"decode-error", "next-outgoing-id is missing"}},
	{frame(codec.Disposition, nil, uint32(0)), []string{"decode-error", "role is missing"}},
	{frame(codec.Begin, nil, uint32(0), window), []string{"decode-error", "outgoing-window is missing"}},
	{frame(codec.Begin, uint16(1), uint32(0), window, window), []string{"illegal-state", "remote-channel"}},
	{frame(codec.Transfer, putLink, uint32(9)), []string{"invalid-field", "delivery-tag"}},
	{frame(codec.Transfer, putLink, uint32(9), make([]byte, maxTag+1)), []string{"invalid-field", "delivery-tag"}},
	{append(part(putLink, 9, 1), frame(codec.Transfer, putLink, nil, []byte{1})...), []string{"delivery-tag"}},
	{frame(codec.Transfer, putLink, uint32(9), []byte{0}, nil, nil, nil, uint8(settleSecond)),
		[]string{"rcv-settle-mode"}},
	{attachDynamic(codec.Map{codec.Symbol("lifetime-policy"), uint32(1)}), []string{"invalid-field", "lifetime-policy"}},
	{attachDynamic(codec.Map{codec.Symbol("supported-dist-modes"), uint32(0)}), []string{"supported-dist-modes"}},
	{frame(codec.Attach, "again", putLink, asSender), []string{"handle-in-use"}},
	{frame(codec.Attach, "far", uint32(maxLinks), asSender), []string{"handle-max"}},
	{frame(codec.Open, "again"), []string{"illegal-state"}},
	{frame(codec.Transfer, putLink), []string{"delivery-id"}},
	{acceptFirst([]byte("none")), []string{"unknown-id"}},
	{unfinishedMessages(), []string{"resource-limit-exceeded", "unfinished"}},
}

func TestABadFrameCostsOnlyItsConnection(t *testing.T) {
	r := newRig(t)
	bystander := r.connect()
	for _, bad := range badFrames {
		p := r.connect()
		p.put(p.declare(), "undone")
		p.write(bad.frames)
		p.says(p.expect(codec.Close), bad.says...)
	}
	bystander.put(nil, "fine")
	r.holds("fine")
}

func TestABadMessageCostsOnlyItselfOrItsLink(t *testing.T) {
	p := newRig(t).connect()
	for _, payload := range [][]byte{value(nested(1000)), {0xa1, 1, 'x'}, slices.Concat(value("two"), value("bodies")),
		value("cut")[:5]} {
		p.write(p.transfer(putLink, nil, payload))
		p.says(p.expect(codec.Disposition), "amqp:decode-error")
	}
	p.write(part(putLink, 99, 10), frame(codec.Transfer, putLink, nil, nil, nil, nil, nil, nil, nil, nil, true)) // aborted
	p.put(nil, "fine")
	p.write(part(putLink, 99, 60000), part(putLink, 99, 60000))
	p.says(p.expect(codec.Detach), "amqp:link:message-size-exceeded", "MAXMSGL")
	p.declare()
	p.holds("fine")
}

func TestAnotherProtocolIsToldOfOurs(t *testing.T) {
	r := newRig(t)
	for _, header := range []string{"AMQP\x00\x00\x09\x01", "GET / HTTP/1.1\r\n\r\n"} {
		if answer := must(io.ReadAll(r.dial(header).in)); !bytes.Equal(answer, []byte(codec.HeaderSASL)) {
			t.Errorf("%q is answered with %q", header, answer)
		}
	}
}

func TestIdleTimeoutsWorkBothWays(t *testing.T) {
	r := newRig(t)
	open := func(idle uint32) *peer {
		p := r.dial(codec.HeaderAMQP + string(frame(codec.Open, "app", nil, nil, nil, idle)))
		must(p.in.Discard(len(codec.HeaderAMQP)))
		p.expect(codec.Open)
		return p
	}
	open(100).expect(codec.Unknown)
	r.alter(catalog.AMQP.Key("APP"), "AMQPKA", "50")
	p := open(0)
	p.says(p.expect(codec.Close), "resource-limit-exceeded", "AMQPKA")
}

func TestAClientThatDoesNotReadLosesNothing(t *testing.T) {
	r := newRig(t)
	p := r.connect()
	p.put(nil, "kept")
	p.write(frame(codec.Attach, "get", getLink, asReceiver, nil, nil, codec.Composite(codec.Source, "Q")),
		frame(codec.Flow, nil, uint32(0), uint32(0), window, getLink, nil, uint32(5), nil, nil, true))
	p.expect(codec.Flow)
	p.write(frame(codec.Close))
	for f := must(codec.ReadFrame(p.in)); f.Descriptor != codec.Close; f = must(codec.ReadFrame(p.in)) {
		if f.Descriptor == codec.Transfer {
			t.Fatal("a message was sent into a closed session window")
		}
	}
	r.holds("kept")
}

// FuzzConnection sends any bytes on an open session. The server must end the connection and free it.
func FuzzConnection(f *testing.F) {
	r := newRig(f)
	for _, bad := range badFrames {
		f.Add(bad.frames[:min(len(bad.frames), 400)])
	}
	seed := &peer{}
	f.Add(slices.Concat(seed.transfer(putLink, nil, value("a")),
		seed.transfer(coordinatorLink, nil, value(codec.Composite(codec.Declare))),
		frame(codec.Attach, "get", getLink, asReceiver, nil, nil, codec.Composite(codec.Source, "Q")),
		frame(codec.Flow, nil, window, uint32(0), window, getLink, nil, uint32(1)), acceptFirst(nil), frame(codec.End)))
	f.Fuzz(func(t *testing.T, frames []byte) {
		r := &rig{t, r.qm, r.server, r.address}
		p := r.connect()
		p.write(frames)
		r.ok(p.socket.CloseWrite())
		must(io.Copy(io.Discard, p.in))
		r.eventually("the connection is freed", func() bool { return r.qm.Connections() == 0 })
	})
}

func BenchmarkPipelinedPuts(b *testing.B) {
	p := newRig(b).connect()
	message := value(make([]byte, 2048))
	b.ReportAllocs()
	for sent := 0; sent < b.N; {
		var frames [][]byte
		for ; sent < b.N && len(frames) < linkCredit/2; sent++ {
			frames = append(frames, p.transfer(putLink, nil, message))
		}
		p.write(frames...)
		p.outcome()
	}
}
