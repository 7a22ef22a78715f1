package svrconn

import (
	"bytes"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

func requestOf(handle wire.Handle, options mq.GetOptions) *wire.MessageRequest {
	return &wire.MessageRequest{Handle: handle, MaxLength: -1, Options: options, WaitMillis: -1, Flags: wire.RequestOne}
}

// pushed reads the segments of one ASYNC_MESSAGE.
func (p *peer) pushed(conversation uint32) (first wire.AsyncMessage, data []byte) {
	p.Helper()
	for i := uint16(0); ; i++ {
		var m wire.AsyncMessage
		f := p.expect(conversation, wire.TypeAsyncMessage, &m)
		if i == 0 {
			first = m
		}
		if m.Segment != i || m.Index != first.Index || (f.Flags&wire.FlagFirst != 0) != (i == 0) {
			p.Fatalf("segment %d is %+v with flags %#x", i, m, f.Flags)
		}
		if data = append(data, f.Body[:m.SegmentLength]...); f.Flags&wire.FlagLast != 0 {
			return first, data
		}
	}
}

func (p *peer) receives(request *wire.MessageRequest, want string) wire.AsyncMessage {
	p.Helper()
	p.send(1, wire.TypeRequestMessages, nil, request)
	m, data := p.pushed(1)
	if string(data) != want || int(m.Returned) != len(want) || m.Handle != request.Handle {
		p.Fatalf("got %.50q in %+v, want %.50q", data, m, want)
	}
	return m
}

func (p *peer) notified(want mq.Reason) {
	p.Helper()
	var n wire.Notification
	if p.expect(1, wire.TypeNotification, &n); n.Reason != want {
		p.Fatalf("got %+v, want %v", n, want)
	}
}

func (p *peer) isRefused(request *wire.MessageRequest, want mq.Reason) {
	p.Helper()
	p.send(1, wire.TypeRequestMessages, nil, request)
	p.notified(want)
}

func (r *rig) foreigner() (*peer, wire.Handle) {
	p := r.dial()
	p.negotiate()
	return p, p.login(1)
}

func TestAHandleKeepsItsSelection(t *testing.T) {
	r := newRig(t)
	a := r.connect(client.Options{})
	a.put(client.PutOptions{}, "other")
	for _, body := range []string{"one", "two"} {
		must(a.q.Put(r.ctx, &client.Message{Body: []byte(body), CorrelID: client.ID{7}}, client.PutOptions{}))
	}
	p, handle := r.foreigner()
	selecting := requestOf(handle, 0)
	selecting.Flags |= wire.RequestSelection
	selecting.Selection = wire.Selection{Index: 5, MDVersion: 2, Match: mq.MatchMsgID | mq.MatchCorrelID,
		CorrelID: mq.ID{7}}
	first, second := p.receives(selecting, "one"), p.receives(requestOf(handle, 0), "two")
	if first.ResolvedName != "Q" || second.ResolvedName != "" || second.Index != 2 || second.Selection != 5 ||
		first.Token == second.Token {
		t.Fatalf("%+v\n%+v", first, second)
	}
	p.isRefused(requestOf(handle, 0), mq.NoMsgAvailable)
	p.isRefused(requestOf(40, 0), mq.HObjError)

	another, _ := p.spiOpen(queueOD(), mq.OpenInputShared, mq.None)
	if m := p.receives(requestOf(another, 0), "other"); m.Index != 1 || m.GlobalIndex != 3 {
		t.Fatalf("%+v", m)
	}
}

func TestRequestedMessagesBelongToTheUnitOfWork(t *testing.T) {
	r := newRig(t)
	a := r.connect(client.Options{})
	a.put(client.PutOptions{}, "one", "two")
	p, handle := r.foreigner()
	request := requestOf(handle, mq.GetSyncpoint)
	p.receives(request, "one")
	p.call(1, wire.TypeBackout, 0, mq.None, nil)
	if m := p.receives(request, "one"); m.MD.BackoutCount != 1 {
		t.Fatalf("%+v", m)
	}
	p.call(1, wire.TypeCommit, 0, mq.None, nil)
	p.receives(request, "two")
	p.out.Close()
	r.eventually("the connection is gone", func() bool { return r.qm.Connections() == 1 })
	a.holds("two")
}

func TestARequestWaitsUntilAMessageOrTheNextCall(t *testing.T) {
	r := newRig(t)
	a := r.connect(client.Options{})
	p, handle := r.foreigner()
	p.send(1, wire.TypeRequestMessages, nil, requestOf(handle, mq.GetWait))
	r.awaitWaits(1)
	a.put(client.PutOptions{}, "awaited")
	if _, data := p.pushed(1); string(data) != "awaited" {
		t.Fatalf("%q", data)
	}
	p.send(1, wire.TypeRequestMessages, nil, requestOf(handle, mq.GetWait))
	p.send(1, wire.TypeCommit, nil, &wire.API{})
	p.notified(mq.NoMsgAvailable)
	p.expect(1, wire.TypeCommit.Reply())
	a.put(client.PutOptions{}, "late")
	a.holds("late")
}

// A client that is told of a failure takes it that the message is still there.
func TestARequestOfUnknownOutcomeGetsNoAnswer(t *testing.T) {
	v := &conversation{socket: &socket{}}
	if err := (&getCall{conversation: v}).push(nil, mq.CallInterrupted); !fatal(err) {
		t.Fatal(err)
	}
}

func TestALongMessageStaysUntilItFits(t *testing.T) {
	r := newRig(t)
	a := r.connect(client.Options{})
	long := string(bytes.Repeat([]byte("odd"), 33_333))
	a.put(client.PutOptions{}, long, long+long)
	r.alter(catalog.SvrConn.Key("APP"), "MAXMSGL", "100000")
	p := r.dial()
	p.maxMessage = 100000
	p.negotiate()
	request := requestOf(p.login(1), 0)
	request.MaxLength = 10
	if m := p.receives(request, long[:10]); m.Reason != mq.TruncatedMsgFailed || int(m.Length) != len(long) {
		t.Fatalf("%+v", m)
	}
	request.MaxLength = -1
	p.receives(request, long)
	request.Options = mq.GetAcceptTruncated
	p.isRefused(request, mq.DataLengthError)
	a.holds(long + long)
}

func TestAListenerIsTurnedAwayAndTakesNothing(t *testing.T) {
	r := newRig(t)
	a := r.connect(client.Options{})
	a.put(client.PutOptions{}, "kept")
	p, handle := r.foreigner()
	p.send(1, wire.TypeRequestMessages, nil, &wire.MessageRequest{Handle: handle, MaxLength: -1})
	p.expect(0, wire.TypeStatus)
	p.awaitClose()
	if a.holds("kept"); !r.log.has("listeners and read-ahead") {
		t.Fatal(r.log.String())
	}
}
