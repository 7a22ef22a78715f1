package security

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/wire"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

func (s *site) dial() net.Conn {
	conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", s.Instances[0].Port))
	s.ok(err)
	s.Cleanup(func() { _ = conn.Close() })
	return conn
}

// crowd opens connections that never log in. Half are silent, and half stop inside their first segment.
func (s *site) crowd(size int) {
	for n := range size {
		if conn := s.dial(); n%2 == 0 {
			_, _ = conn.Write([]byte("TSH \x00\x00\x01\x00")) // it may have been displaced already
		}
	}
}

func (s *site) works(conn *client.Conn) {
	s.Helper()
	q, err := conn.Open(s.ctx, "APP.IN", client.OpenOptions{Input: true, Output: true})
	s.ok(err)
	for range 20 { // through several extents, each of which the log must open
		_, err = q.Put(s.ctx, &client.Message{Body: make([]byte, 64<<10)}, client.PutOptions{})
		s.ok(err)
		_, err = q.Get(s.ctx, client.GetOptions{})
		s.ok(err)
	}
	s.ok(q.Close(s.ctx))
}

func (s *site) residentKB() (kb int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Instances[0].PID()))
	s.ok(err)
	_, field, _ := strings.Cut(string(status), "VmRSS:")
	_, err = fmt.Sscan(field, &kb)
	s.ok(err)
	return kb
}

func TestClientsWorkBesideAThousandStrangers(t *testing.T) {
	s := appSite(t, rig.Options{Single: true})
	options := s.as("app", "APP")
	options.Reconnect = client.ReconnectOff
	earlier := s.connect(options)
	s.works(earlier)
	before := s.residentKB()
	s.crowd(1000)
	s.works(earlier)
	s.works(s.connect(options))
	// The bound leaves room for the race detector, and none for a message's buffer on each socket.
	if grown := s.residentKB() - before; grown > 256<<10 {
		t.Errorf("the instance has grown by %d KB", grown)
	} else {
		t.Logf("the instance has grown by %d KB", grown)
	}
}

func TestStrangersCannotTakeTheLogsDescriptors(t *testing.T) {
	s := appSite(t, rig.Options{Single: true,
		Hosts: []localgroup.Host{{Address: "127.0.0.1", Enter: []string{"sh", "-c", `ulimit -n 256 && exec "$@"`, "sh"}}}})
	s.crowd(1000)
	s.works(s.connect(s.as("app", "APP")))
	if log := s.errorLog(); strings.Contains(log, "too many open files") || !strings.Contains(log, "needed its place") {
		t.Errorf("the error log ends:\n%s", log[max(0, len(log)-2000):])
	}
}

func TestAClientThatAssertsANameIsRefused(t *testing.T) {
	s := appSite(t, rig.Options{Single: true})
	const blocked = "lists '*MQADMIN', and the user is 'mqm'"
	for asserted, cause := range map[wire.UserID]string{
		{}: blocked, {Short: "MQM"}: blocked, {Short: "APP", Long: "mqm"}: blocked,
		{Short: "APP"}: "says that it is 'app', and has not given that user's password",
	} {
		conn := s.dial()
		out, in := wire.NewWriter(conn), wire.NewReader(conn, wire.SmallLimit)
		begin := func(kind wire.Type) *wire.Codec {
			return out.Begin(wire.Header{Shape: wire.Plain, Order: wire.LittleEndian, Type: kind, Flags: wire.FlagsWhole})
		}
		(&wire.ID{Level: 13, Capabilities: [3]uint8{wire.Cap1MQI}, SegmentSize: wire.MaxSegment, MessageSize: 4096,
			Channel: "APP"}).Code(begin(wire.TypeID))
		out.End(nil)
		asserted.Code(begin(wire.TypeUserID))
		out.End(nil)
		call := begin(wire.TypeConnect)
		new(wire.API).Code(call)
		new(wire.Connect).Code(call)
		out.End(nil)
		out.Flush()
		var f wire.Frame
		var reply wire.API
		s.ok(in.Next(&f))
		s.ok(in.Next(&f))
		body := f.Decoder()
		reply.Code(&body)
		s.refused(client.Reason(reply.Reason), cause)
		out.Close()
	}
}
