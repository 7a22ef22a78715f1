package amqp

import (
	"errors"
	"testing"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

func TestATemporaryQueueGoesWithItsLinkWhateverItsModel(t *testing.T) {
	r := newRig(t)
	r.ok(r.qm.Define(t.Context(), catalog.New(catalog.QModel, "LASTING").With("DEFTYPE", "PERMDYN"), false))
	r.alter(catalog.AMQP.Key("APP"), "TMPMODEL", "LASTING")
	p := r.connect()
	p.write(frame(codec.Attach, "replies", getLink, asReceiver, nil, nil,
		codec.Composite(codec.Source, nil, nil, nil, nil, true)))
	answer := &p.expect(codec.Attach).Fields
	answer.Skip(5)
	source := must(readTerminus(answer.Next()))
	conn := must(r.qm.Connect(qmgr.Identity{}))
	defer conn.Close()
	target := qmgr.Target{Type: mq.ObjectQueue, Name: source.address}
	r.ok(must(conn.Open(target, mq.OpenInquire)).Close(0))

	p.write(frame(codec.Detach, getLink, true))
	p.expect(codec.Detach)
	if _, err := conn.Open(target, mq.OpenInquire); !errors.Is(err, mq.UnknownObjectName) {
		t.Fatalf("opening %s gives %v", source.address, err)
	}
}
