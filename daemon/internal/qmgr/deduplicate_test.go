package qmgr

import (
	"testing"

	"github.com/troika-mq/troika/internal/mq"
)

func TestAStreamThatWasEndedOnPurposeIsForgottenBeforeTheLogSaysSo(t *testing.T) {
	r := newRig(t)
	send := func(s *Deduplicator, h *Handle) {
		md := descriptor(mq.Persistent)
		md.MsgID = mq.ID{1}
		r.ok(s.PutAsync(t.Context(), h, 0, md, 0, []byte("same"), func() [32]byte { return [32]byte{2} }))
		r.ok(r.confirms(h.c, 1)[0].Err)
	}
	first, second := r.open(), r.open()
	s := first.c.Deduplicate("link")
	send(s, first)
	r.log.holdBack()
	s.Close(true)

	attached := background(func() error {
		s = second.c.Deduplicate("link")
		return nil
	})
	r.eventually(func() bool {
		r.m.lock()
		defer r.m.unlock()
		return len(attached) > 0 || second.c.stream.Behind()
	})
	r.log.resume()
	r.ok(<-attached)
	send(s, second)
	r.holds("same", "same")
}
