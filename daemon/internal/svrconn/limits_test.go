package svrconn

import (
	"io"
	"maps"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/daemon/internal/listener"
	"github.com/troika-mq/troika/internal/wire"
)

// idle opens a connection that says nothing, from one of this host's loopback addresses.
func (r *rig) idle(from string) net.Conn {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	conn := must(dialer.Dial("tcp", r.address[0]))
	r.Cleanup(func() { _ = conn.Close() })
	r.ok(conn.SetDeadline(time.Now().Add(listener.HandshakeTimeout / 2)))
	return conn
}

func TestANewcomerDisplacesTheOldestOfTheBusiestAddress(t *testing.T) {
	r := newLimitedRig(t, 100, 4)
	admitted := r.connect(client.Options{Reconnect: client.ReconnectOff})
	r.idle("127.0.0.2")
	oldest := r.idle("127.0.0.3")
	r.idle("127.0.0.3")
	r.idle("127.0.0.3")
	r.connect(client.Options{}).put(client.PutOptions{}, "new")
	_, err := oldest.Read(make([]byte, 1))
	r.fails(err, io.EOF)
	admitted.holds("new")
}

func TestAdmittedClientsCannotTakeEveryDescriptor(t *testing.T) {
	r := newLimitedRig(t, 2, 100)
	first := r.connect(client.Options{Reconnect: client.ReconnectOff})
	r.connect(client.Options{})
	_, err := r.idle("127.0.0.1").Read(make([]byte, 1))
	r.fails(err, io.EOF)
	r.eventually("the log says why", func() bool { return r.log.has("AMQ9513E") })
	first.put(client.PutOptions{}, "still here")
}

func TestAStrangerThatDoesNotReadCostsLittle(t *testing.T) {
	r := newRig(t)
	s := r.server()
	ours, theirs := net.Pipe() // it buffers nothing
	defer theirs.Close()
	s.Acceptor.Add(ours, s.start)
	s.mu.Lock()
	k := slices.Collect(maps.Keys(s.sockets))[0]
	k.status(wire.StatusEnding)
	s.mu.Unlock()
	// With the writer stuck in the background, only the limit keeps the socket from reading on.
	k.out.FlushAsync()
	must(theirs.Read(make([]byte, 1)))

	recorder, recorded := net.Pipe()
	go func() {
		out := wire.NewWriter(recorder)
		defer out.Close()
		for range 2000 { // an offer that is never accepted, and so is answered again and again
			offer := wire.ID{Level: 13, Capabilities: [3]uint8{wire.Cap1MQI}, SegmentSize: wire.MaxSegment + 1, Channel: "APP"}
			offer.Code(out.Begin(wire.Header{Shape: wire.Plain, Order: wire.LittleEndian, Type: wire.TypeID}))
			out.End(nil)
		}
		out.Flush()
	}()
	offers := must(io.ReadAll(recorded))
	r.ok(theirs.SetWriteDeadline(time.Now().Add(time.Second / 2)))
	if taken, _ := theirs.Write(offers); taken > 2*pendingBacklog {
		t.Errorf("%d of %d bytes were answered", taken, len(offers))
	}
}
