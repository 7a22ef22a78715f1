package svrconn

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/daemon/internal/balance"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

type opening struct {
	wire.SPIOpen
	sent bool
}

func (o *opening) Code(c *wire.Codec) { o.SPIOpen.Code(c, o.sent); o.sent = true }

func openingOf(od *wire.OD, options mq.OpenOptions) *opening {
	return &opening{SPIOpen: wire.SPIOpen{BlockVersion: 2, Version: wire.LPOOVersion, Options: options, OD: *od,
		PolicyLength: 10240}}
}

func (p *peer) spiOpen(od *wire.OD, options mq.OpenOptions, want mq.Reason) (wire.Handle, *wire.SPIOpen) {
	p.Helper()
	open := openingOf(od, options)
	handle, policy := p.call(1, wire.TypeSPI, wire.NoHandle, want, nil, &wire.SPI{Verb: wire.VerbOpen, Version: 2}, open)
	if len(policy) != int(open.PolicyLength) || bytes.Contains(policy, []byte(open.OD.Name)) != (want == mq.None) {
		p.Fatalf("%+v has the policy %q", open, policy)
	}
	return handle, &open.SPIOpen
}

func TestSPIOpen(t *testing.T) {
	r := newRig(t)
	r.alter(catalog.QLocal.Key("Q"), "PROPCTL", "FORCE")
	a := r.connect(client.Options{})
	for _, colour := range []string{"blue", "red"} {
		must(a.q.Put(r.ctx, &client.Message{Body: []byte(colour), Properties: map[string]any{"colour": colour}},
			client.PutOptions{}))
	}
	p, _ := r.foreigner()
	var verbs wire.SPIVerbs
	p.send(1, wire.TypeSPI, nil, &wire.API{}, &wire.SPI{Verb: wire.VerbQuery, Version: 1})
	if p.expect(1, wire.TypeSPI.Reply(), &wire.API{}, &wire.SPI{}, &verbs); verbs[11][0] != wire.VerbOpen {
		t.Fatal(verbs)
	}

	od := queueOD()
	od.Selection = "colour = 'red'"
	handle, reply := p.spiOpen(od, mq.OpenInputShared|mq.OpenOutput, mq.None)
	if want := (wire.Defaults{Persistence: 1, PutResponse: 1, PropertyControl: 3}); reply.Defaults != want ||
		reply.OD.ResolvedQueueManager != "QM1" {
		t.Fatalf("%+v", reply)
	}
	p.receives(requestOf(handle, mq.GetNoProperties), "red")

	if handle, reply = p.spiOpen(&wire.OD{Version: 2, Type: mq.ObjectQueue, Name: "NONE"}, mq.OpenOutput,
		mq.UnknownObjectName); handle != wire.NoHandle || reply.Defaults != wire.NoDefaults {
		t.Fatalf("%d, %+v", handle, reply)
	}
}

func TestCallsThatAreNotServedFailAndAreLogged(t *testing.T) {
	r := newRig(t)
	p, handle := r.foreigner()
	p.call(1, wire.TypeSPI, 0, mq.FunctionNotSupported, nil, &wire.SPI{Verb: 7})
	older := openingOf(queueOD(), mq.OpenOutput)
	older.Version = 1
	p.send(1, wire.TypeSPI, nil, &wire.API{}, &wire.SPI{Verb: wire.VerbOpen}, older)
	var api wire.API
	p.expect(1, wire.TypeSPI.Reply(), &api)
	if api.Reason != mq.FunctionNotSupported || !r.log.has("verb=7") {
		t.Fatal(api, r.log.String())
	}
	p.call(1, wire.TypePut, handle, mq.None, nil, putOf(nil, 0))
}

func (p *peer) startConversation(conversation uint32) {
	p.Helper()
	p.send(0, wire.TypeSocketAction, nil, &wire.SocketAction{Conversation: conversation, Kind: wire.ActionStart})
	p.expect(conversation, wire.TypeSocketAction)
}

func TestConnectionsWithOneTagAreOneInstance(t *testing.T) {
	r := newRig(t)
	registry := balance.NewRegistry()
	r.servers[1].SetRegistry(registry)
	r.failOver()
	connect := func(tag wire.Tag, options uint32) wire.Tag {
		p := r.dial()
		p.negotiate()
		request := wire.Connect{AppName: "jms", Options: options | wire.ConnectReconnect, Version: 4, Tag: tag, Size: 472}
		p.call(1, wire.TypeConnect, 0, mq.None, nil, &request)
		p.call(1, wire.TypeCommit, 0, mq.None, nil) // by now it is enrolled
		return request.Tag
	}
	generated, own := connect(wire.Tag{}, wire.ConnectGenerateTag), wire.Tag{'M', 'Q', 'C', 'T', '?'}
	for _, tag := range []wire.Tag{generated, generated, own, own, {}} {
		if connect(tag, 0) != tag {
			t.Fatal("a tag was changed")
		}
	}
	sizes := map[int]string{}
	for _, in := range registry.Instances() {
		if sizes[in.Connections] = in.Tag; in.Reason != balance.NoRedirect {
			t.Fatalf("%+v", in)
		}
	}
	if want := fmt.Sprintf("MQCT%sQM1_IDjms\x00", sizes[3]); len(sizes) != 3 ||
		!bytes.HasPrefix(generated[:], []byte(want)) {
		t.Fatalf("%v, %q", sizes, generated)
	}
}

// Sessions that start at the same time interleave their credentials and their connects.
func TestCredentialsStayWithTheirConversation(t *testing.T) {
	r := newRig(t)
	p, _ := r.foreigner()
	r.ok(r.qm.Define(r.ctx, catalog.New(catalog.IDPWOS, "PW").With("CHCKCLNT", "OPTIONAL").With("FAILDLAY", "0"), false))
	r.alter(catalog.QMgr.Key("QM1"), "CONNAUTH", "PW")
	r.ok(r.qm.Guard().Refresh())
	p.startConversation(3)
	p.startConversation(5)
	p.send(3, wire.TypeConnAuth, nil, &wire.Credentials{User: "nobody", Password: "wrong"})
	p.expect(3, wire.TypeStatus)
	p.call(5, wire.TypeConnect, 0, mq.None, nil, &wire.Connect{Size: 120})
	p.call(3, wire.TypeConnect, 0, mq.NotAuthorized, nil, &wire.Connect{Size: 120})

	p.send(7, wire.TypeConnAuth, nil, &wire.Credentials{User: "nobody"})
	if p.awaitClose(); !r.log.has("conversation 7 was not started") {
		t.Fatal(r.log.String())
	}
}
