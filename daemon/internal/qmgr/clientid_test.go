package qmgr

import (
	"testing"

	"github.com/troika-mq/troika/internal/mq"
)

func TestOneHandleAtATimeHasAClientID(t *testing.T) {
	r := newRig(t)
	first, second := r.connect(), r.connect()
	h, err := first.ClaimClientID("shop")
	r.ok(err)
	r.fails(errorOf(second.ClaimClientID("shop")), mq.ObjectInUse)
	r.ok(errorOf(second.ClaimClientID("bank")))
	r.fails(r.tryPut(h, 0, "x"), mq.NotOpenForOutput)
	r.fails(errorOf(r.tryGet(h, 0)), mq.NotOpenForInput)

	r.ok(h.Close(0))
	r.ok(errorOf(second.ClaimClientID("shop")))
	second.Close()
	r.ok(errorOf(first.ClaimClientID("shop")))
}
