package qmgr

import (
	"context"

	"github.com/troika-mq/troika/internal/mq"
)

// A reader that waits for a message while other steps are taken. It must be woken by whatever brings
// one, and by whatever makes waiting useless.

type modelWaiter struct {
	*model
	h      *modelHandle // nil while nobody waits
	req    GetRequest
	result <-chan error
	cancel context.CancelFunc
}

func (x *model) addWaiting() {
	w := &modelWaiter{model: x}
	x.addStep(15, w.waitStep)
	x.onSettle = append(x.onSettle, w.check)
	x.onFailover = append(x.onFailover, func() {
		if w.h != nil {
			<-w.result //nolint:errcheck // it ends with the tenure
			w.end()
		}
	})
}

func (w *modelWaiter) waitStep(app *modelApp) bool {
	if w.h != nil {
		if !w.oneIn(3) {
			return false
		}
		w.note("%s stops waiting", w.h.name)
		w.cancel()
		<-w.result //nolint:errcheck // it has been cancelled
		w.end()
		return true
	}
	h := w.someHandle(app)
	if h == nil {
		return false
	}
	req := w.newRequest(h, mq.GetWait)
	req.Options, req.Wait = req.Options&^mq.GetLogicalOrder, -1
	w.noteRequest(h, "waits", &req)
	ctx, cancel := context.WithCancel(w.Context())
	w.h, w.req, w.cancel, w.result = h, req, cancel, background(func() error { return h.Await(ctx, req) })
	return true
}

func (w *modelWaiter) end() {
	w.cancel()
	w.h = nil
}

// check allows a reader to be told of a message that has gone again by the end of the step.
func (w *modelWaiter) check() {
	if w.h == nil {
		return
	}
	_, reason := w.find(w.h, &w.req, nil)
	if len(w.result) == 0 {
		if w.h.closed || reason != mq.NoMsgAvailable {
			w.Fatalf("%s still waits, though its handle is closed (%t) or a get would return %v",
				w.h.name, w.h.closed, reason)
		}
		return
	}
	w.note("  %s has been woken", w.h.name)
	if err := <-w.result; err != nil && !w.h.closed {
		w.expect(err, w.h.q.unreadable())
	}
	w.end()
}
