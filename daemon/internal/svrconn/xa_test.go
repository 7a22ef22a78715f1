package svrconn

import (
	"slices"
	"strconv"
	"testing"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

func (p *peer) xa(request wire.XARequest, want mq.XACode, rest ...coder) {
	p.Helper()
	request.Resource = 9
	p.send(1, request.Type, nil, &request)
	var reply wire.XA
	p.expect(1, request.Type.Reply(), append([]coder{&reply}, rest...)...)
	if reply.Result != want || reply.Resource != 9 {
		p.Fatalf("call %#x returns %+v, want %v", request.Type, reply, want)
	}
}

func TestXAWithoutTheExtensions(t *testing.T) {
	r := newRig(t)
	p, handle := r.foreigner()
	p.xa(wire.XARequest{Type: wire.TypeXAOpen}, mq.XAOK)
	var prepared wire.XIDs
	for n := range 3 {
		xid := mq.XID{FormatID: 7, Global: "global" + strconv.Itoa(n), Branch: "branch"[:n]}
		p.xa(wire.XARequest{Type: wire.TypeXAStart, XID: xid}, mq.XAOK)
		p.call(1, wire.TypePut, handle, mq.None, nil, putOf(nil, mq.PutSyncpoint))
		p.xa(wire.XARequest{Type: wire.TypeXAClose}, mq.XAProtocol)
		p.xa(wire.XARequest{Type: wire.TypeXAEnd, XID: xid, XA: wire.XA{Flags: mq.XASuccess}}, mq.XAOK)
		p.xa(wire.XARequest{Type: wire.TypeXAPrepare, XID: xid}, mq.XAOK)
		prepared = append(prepared, xid)
	}
	scan := func(flags mq.XAFlags) wire.XARequest {
		return wire.XARequest{Type: wire.TypeXARecover, XA: wire.XA{Flags: flags}, Count: 2}
	}
	var first, second wire.XIDs
	p.xa(scan(0), mq.XAInvalid)
	p.xa(scan(mq.XAStartScan), 2, &first)
	p.xa(scan(mq.XAEndScan), 1, &second)
	p.xa(scan(0), mq.XAInvalid)
	if got := append(first, second...); !slices.Equal(got, prepared) {
		t.Errorf("the scan returned %v, want %v", got, prepared)
	}
	p.xa(wire.XARequest{Type: wire.TypeXACommit, XID: prepared[0]}, mq.XAOK)
	p.xa(wire.XARequest{Type: wire.TypeXACommit, XID: prepared[0]}, mq.XAUnknownXID)
}
