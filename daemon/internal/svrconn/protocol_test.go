package svrconn

import (
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A peer is a client that is not ours: big-endian, with shared conversations and no extensions.
type peer struct {
	*rig
	conn net.Conn
	in   *wire.Reader
	out  *wire.Writer

	maxMessage uint32 // that the channel is expected to allow
}

func (r *rig) dial() *peer {
	conn := must(net.Dial("tcp", r.address[r.active]))
	r.ok(conn.SetDeadline(time.Now().Add(patience)))
	p := &peer{rig: r, conn: conn, in: wire.NewReader(conn, mq.MaxMessageLength), out: wire.NewWriter(conn),
		maxMessage: 4 << 20}
	r.Cleanup(p.out.Close)
	return p
}

type coder interface{ Code(*wire.Codec) }

type word int32

func (w *word) Code(c *wire.Codec) { wire.Word(c, w) }

func (p *peer) send(conversation uint32, t wire.Type, tail []byte, parts ...coder) {
	h := wire.Header{Shape: wire.Shared, Order: wire.BigEndian, Type: t, Conversation: conversation}
	if conversation == 0 {
		h.Shape = wire.Plain
	}
	out := p.out.Begin(h)
	for _, part := range parts {
		part.Code(out)
	}
	p.out.End(tail)
	p.out.Flush()
}

// expect returns the next frame, with what follows the parts as its body.
func (p *peer) expect(conversation uint32, t wire.Type, parts ...coder) wire.Frame {
	p.Helper()
	var f wire.Frame
	p.ok(p.in.Next(&f))
	if f.Type != t || f.Conversation != conversation || f.Order != wire.BigEndian {
		p.Fatalf("got %+v, want type %#x in conversation %d", f.Header, t, conversation)
	}
	in := f.Decoder()
	for _, part := range parts {
		part.Code(&in)
	}
	p.ok(in.Err())
	f.Body = in.Bytes()
	return f
}

// call makes a call whose reply has the request's structures, and checks its reason.
func (p *peer) call(conversation uint32, t wire.Type, handle wire.Handle, want mq.Reason, tail []byte,
	parts ...coder) (wire.Handle, []byte) {
	p.Helper()
	api := &wire.API{Handle: handle}
	parts = append([]coder{api}, parts...)
	p.send(conversation, t, tail, parts...)
	f := p.expect(conversation, t.Reply(), parts...)
	if api.Reason != want {
		p.Fatalf("call %#x ended with %v, want %v", t, api.Reason, want)
	}
	return api.Handle, f.Body
}

func (p *peer) negotiate() {
	p.Helper()
	id := wire.ID{
		Level: 18, Capabilities: [3]uint8{0x26, 0x51, 0x28}, SegmentSize: 65000, MessageSize: mq.MaxMessageLength,
		Channel: "APP", HeartbeatSeconds: 1, Conversations: 999, Product: "MQJM09030500",
	}
	p.send(0, wire.TypeID, nil, &id)
	var f wire.Frame
	p.ok(p.in.Next(&f))
	in := f.Decoder()
	id.Code(&in)
	const wantErrors = wire.BadLevel | wire.BadSegmentSize | wire.BadMessageSize
	if f.Flags != wire.FlagError || f.Order != wire.LittleEndian || id.Errors[0]&^wire.BadHeartbeat != wantErrors ||
		id.Refused != [3]uint8{0, 0, 0x08} ||
		id.Level != 17 || id.MessageSize != p.maxMessage || id.Conversations != 10 || id.QueueManagerID != "QM1_ID" ||
		wire.IsTroika(id.Product) {
		p.Fatalf("counter-offer %+v with flags %#x", id, f.Flags)
	}
	id.Errors, id.Refused, id.Product = [2]uint8{}, [3]uint8{}, "MQJM09030500"
	p.send(1, wire.TypeID, nil, &id)
	if f := p.expect(1, wire.TypeID, &id); f.Flags != 0 {
		p.Fatalf("its own offer was refused: %+v", id)
	}
	p.send(1, wire.TypeUserID, nil, &wire.UserID{Short: "MQM", Long: "mqm"})
}

func (p *peer) login(conversation uint32) wire.Handle {
	p.Helper()
	connect := wire.Connect{QueueManager: "*GROUP", AppName: "peer", Version: 4, Size: 472}
	p.call(conversation, wire.TypeConnect, 0, mq.None, nil, &connect)
	if connect.Size != 472 || !bytes.HasPrefix(connect.ConnectionID[:], []byte("AMQCQM1 ")) {
		p.Fatalf("%+v", connect)
	}
	options := word(mq.OpenInputShared | mq.OpenOutput | mq.OpenInquire)
	handle, _ := p.call(conversation, wire.TypeOpen, 0, mq.None, nil, queueOD(), &options, &wire.FOPA{Version: 2})
	return handle
}

func queueOD() *wire.OD { return &wire.OD{Version: 4, Type: mq.ObjectQueue, Name: "Q"} }

func putOf(body []byte, options mq.PutOptions) *wire.Put {
	return &wire.Put{MD: wire.MD{Version: 1, Descriptor: mq.NewDescriptor()}, PMO: wire.PMO{Version: 3, Options: options},
		Length: int32(len(body))}
}

func getOf(length int32, options mq.GetOptions) *wire.Get {
	return &wire.Get{MD: wire.MD{Version: 2}, GMO: wire.GMO{Version: 4, Options: options, WaitMillis: -1}, Length: length}
}

type inquiry struct {
	wire.Inquire
	sent bool
}

func (q *inquiry) Code(c *wire.Codec) { q.Inquire.Code(c, q.sent); q.sent = true }

// awaitClose reads until the server closes the socket.
func (p *peer) awaitClose() {
	p.Helper()
	if _, err := io.Copy(io.Discard, p.conn); err != nil && !strings.Contains(err.Error(), "reset") {
		p.Fatal(err)
	}
}

func TestSharedConversationsInBigEndian(t *testing.T) {
	p := newRig(t).dial()
	p.negotiate()
	first := p.login(1)
	p.send(0, wire.TypeSocketAction, nil, &wire.SocketAction{Conversation: 3, Kind: wire.ActionStart})
	p.expect(3, wire.TypeSocketAction)
	second := p.login(3)

	// One conversation waits while the other puts a message of several segments.
	body := bytes.Repeat([]byte("odd"), 33_333)
	get := getOf(10, mq.GetWait)
	p.send(1, wire.TypeGet, nil, &wire.API{Handle: first}, get)
	p.call(3, wire.TypePut1, 0, mq.None, body, queueOD(), putOf(body, mq.PutSyncpoint))
	p.send(3, wire.TypeDisconnect, nil, &wire.API{})
	for range 2 {
		var f wire.Frame
		var api wire.API
		p.ok(p.in.Next(&f))
		in := f.Decoder()
		if api.Code(&in); f.Conversation == 1 {
			if get.Code(&in); api.Reason != mq.TruncatedMsgFailed || int(get.Length) != len(body) || len(in.Bytes()) != 10 {
				t.Fatalf("%v, %d bytes of %d", api.Reason, len(in.Bytes()), get.Length)
			}
		}
	}
	p.send(0, wire.TypeSocketAction, nil, &wire.SocketAction{Conversation: 3, Kind: wire.ActionEnd})

	q := &inquiry{Inquire: wire.Inquire{Selectors: []mq.Selector{mq.SelectQueueName, mq.SelectCurrentDepth},
		IntegerCount: 2, TextLength: 100}}
	if _, names := p.call(1, wire.TypeInquire, first, mq.None, nil, q); len(q.Integers) != 1 || q.Integers[0] != 1 ||
		string(names) != "Q"+strings.Repeat(" ", 47) {
		t.Fatalf("%v, %q", q.Integers, names)
	}
	get = getOf(1<<20, 0)
	if _, got := p.call(1, wire.TypeGet, first, mq.None, nil, get); !bytes.Equal(got, body) || get.MD.UserID != "mqm" {
		t.Fatalf("%d bytes from user %q", len(got), get.MD.UserID)
	}
	p.call(1, wire.TypePut, 40, mq.HObjError, nil, putOf(nil, 0))
	long := make([]byte, 4<<20+1)
	p.call(1, wire.TypePut, first, mq.DataLengthError, long, putOf(long, 0))
	p.call(1, 0x8E, 0, mq.FunctionNotSupported, nil)
	if first != 2 || second != 2 {
		t.Fatal(first, second)
	}
}

func TestBadInputCostsThatConnectionOnly(t *testing.T) {
	r := newRig(t)
	bystander := r.connect(client.Options{})
	raw := func(data string) func(*peer) { return func(p *peer) { must(p.conn.Write([]byte(data))) } }
	for name, c := range map[string]struct {
		offend func(*peer)
		logged string
	}{
		"not the protocol": {raw("GET / HTTP/1.1\r\n\r\n"), "not the MQ channel protocol"},
		"a huge length":    {raw("TSH \x7f\xff\xff\xff"), "a segment of 2147483647 bytes"},
		"a long greeting":  {raw("TSH \x00\x00\x70\x00"), "longer than the channel allows (4060"},
		"a call first":     {func(p *peer) { p.send(0, wire.TypeCommit, nil, &wire.API{}) }, "before the initial data"},
		"no MQCONN":        {func(p *peer) { p.negotiate(); p.send(1, wire.TypeCommit, nil, &wire.API{}) }, "outside MQCONN"},
		"an extension": {func(p *peer) { p.negotiate(); p.login(1); p.send(1, wire.TypeCommand, []byte("X")) },
			"is not served"},
		"a short put": {func(p *peer) {
			p.negotiate()
			p.send(1, wire.TypePut, []byte("x"), &wire.API{Handle: p.login(1)}, putOf([]byte("claimed"), 0))
		}, "cut short"},
		"an endless call": {func(p *peer) {
			p.negotiate()
			p.send(1, wire.TypePut, make([]byte, 17<<20), &wire.API{Handle: p.login(1)})
		}, "longer than the channel allows (168"},
	} {
		p := r.dial()
		c.offend(p)
		p.awaitClose()
		if !r.log.has(c.logged) {
			t.Fatalf("%s: the log has %s", name, r.log.String())
		}
	}
	bystander.holds()
}

func TestASlowHandshakeIsCut(t *testing.T) {
	r := newRig(t)
	r.server().mu.Lock()
	r.server().handshakeTimeout = 200 * time.Millisecond
	r.server().mu.Unlock()
	p := r.dial()
	must(p.conn.Write([]byte("TSH ")))
	p.awaitClose()
	r.eventually("the cut is logged", func() bool { return r.log.has("did not connect within") })
}

func TestHeartbeatsKeepAnIdleClientAndDropASilentOne(t *testing.T) {
	r := newRig(t)
	r.alter(catalog.SvrConn.Key("APP"), "HBINT", "1")
	idle, p := r.connect(client.Options{SilenceLimit: 2 * time.Second}), r.dial()
	p.negotiate()
	p.call(1, wire.TypePut, p.login(1), mq.None, nil, putOf(nil, mq.PutSyncpoint))
	if f := p.expect(0, wire.TypeHeartbeat); f.Flags != wire.FlagConfirm || f.Shape != wire.Control {
		t.Fatalf("%+v", f.Header)
	}
	p.awaitClose()
	r.eventually("its unit is backed out", func() bool { return r.status().Depth == 0 })
	idle.holds()
	if len(idle.events) > 0 {
		t.Fatal((<-idle.events).Err)
	}
}

// FuzzRequests sends any one request on a connection that has every feature and an open queue.
func FuzzRequests(f *testing.F) {
	seed := func(t wire.Type, parts ...coder) {
		out := wire.Encoder(nil, wire.BigEndian)
		for _, part := range parts {
			part.Code(&out)
		}
		f.Add(uint8(t), out.Bytes())
	}
	api := &wire.API{Handle: 2}
	seed(wire.TypeOpen, api, queueOD(), new(word(mq.OpenBrowse)))
	seed(wire.TypePut, api, putOf(nil, mq.PutSyncpoint))
	seed(wire.TypePut1, api, queueOD(), putOf(nil, mq.PutSyncpoint))
	seed(wire.TypeGet, api, getOf(100, mq.GetWait))
	seed(wire.TypeInquire, api,
		&inquiry{Inquire: wire.Inquire{Selectors: []mq.Selector{3, 2016}, IntegerCount: -1, TextLength: 7}})
	seed(wire.TypeClose, api, new(word))
	seed(wire.TypePutAsync, &wire.PutAsync{Handle: 2, Options: mq.PutSyncpoint, Descriptor: mq.NewDescriptor()})
	seed(wire.TypeConsume, &wire.Consume{Handle: 2, Window: 1})
	seed(wire.TypeSettle, &wire.Settle{Action: wire.SettleAck})
	seed(wire.TypeAwait, &wire.Await{Handle: 2, WaitMillis: -1})
	seed(wire.TypeSocketAction, &wire.SocketAction{Conversation: 1, Kind: wire.ActionEnd})
	seed(wire.TypeSPI, api, &wire.SPI{Verb: wire.VerbOpen}, openingOf(queueOD(), mq.OpenBrowse))
	seed(wire.TypeRequestMessages,
		&wire.MessageRequest{Handle: 2, Options: mq.GetWait, Flags: wire.RequestOne | wire.RequestSelection})
	for call := wire.TypeXAStart; call.IsXA(); call++ {
		seed(call, &wire.XARequest{Type: call, XID: mq.XID{Global: "global", Branch: "branch"}, Count: 1})
	}
	base := newRig(f)
	f.Fuzz(func(t *testing.T, kind uint8, body []byte) {
		r := &rig{TB: t, address: base.address}
		p := r.dial()
		id := wire.ID{Level: 13, Capabilities: [3]uint8{wire.Cap1MQI}, SegmentSize: wire.MaxSegment, MessageSize: 1 << 20,
			Channel: "APP", Product: wire.Product}
		p.send(1, wire.TypeID, nil, &id)
		p.expect(1, wire.TypeID)
		p.send(1, wire.TypeHello, nil, &wire.Hello{Version: 1, Features: wire.BaseFeatures &^ wire.FeatureLiveness})
		p.expect(1, wire.TypeHello)
		p.login(1)
		if t := wire.Type(kind); t.IsCall() || t.IsReply() {
			body = body[min(len(body), 4):]
			p.send(1, t, body, new(word)) // the word becomes the call's length
		} else {
			p.send(1, t, body)
		}
		r.ok(p.conn.(*net.TCPConn).CloseWrite())
		p.awaitClose()
		r.eventually("the connection is gone", func() bool { return base.qm.Connections() == 0 })
	})
}
