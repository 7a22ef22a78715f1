package mqi

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// maxRequests bounds the requests whose replies a move waits for. Beyond it the oldest is given up.
const maxRequests = 10_000

// replies follows the requests whose replies a move waits for: all those of a request-reply application,
// and of any other those that name one of its dynamic queues, which a move makes anew. It is nil for an
// application that is never moved.
type replies struct {
	all    bool
	needed atomic.Bool // from the first dynamic queue on

	mu      sync.Mutex // is taken after every other mutex
	open    []*request // oldest first
	dynamic map[string]bool
}

func newReplies(all bool) *replies { return &replies{all: all, dynamic: map[string]bool{}} }

func (r *replies) following() bool { return r != nil && (r.all || r.needed.Load()) }

// made notes a dynamic queue of the application's.
func (r *replies) made(queue string) {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.dynamic[queue] = true
		r.needed.Store(true)
	}
}

// closed gives up the replies that go to a dynamic queue.
func (r *replies) closed(queue string) {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.dynamic, queue)
		r.open = slices.DeleteFunc(r.open, func(o *request) bool { return o.replyTo == queue })
	}
}

type request struct {
	id, correlID mq.ID
	replyTo      string
	expires      time.Time // zero for never
}

// expects reports whether a put is a request that has to be followed.
func (r *replies) expects(md *mq.Descriptor) bool {
	isRequest := md.ReplyToQ != "" &&
		(md.MsgType == mq.MsgTypeRequest || md.MsgType == mq.MsgTypeDatagram && md.Report == 0)
	if !isRequest || !r.following() {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.all || r.dynamic[md.ReplyToQ]
}

// sent notes a request as it is queued.
func (r *replies) sent(k *call) {
	md := &k.put.Descriptor
	k.request = &request{id: md.MsgID, correlID: md.CorrelID, replyTo: md.ReplyToQ}
	if md.Expiry > 0 {
		k.request.expires = time.Now().Add(time.Duration(md.Expiry) * 100 * time.Millisecond)
	}
	if k.work != nil {
		k.work.requests = append(k.work.requests, k.request)
	}
	r.amend(nil, []*request{k.request})
}

// follow takes the outcome of any call. It needs the mu of the call's connection.
func (r *replies) follow(k *call) {
	switch {
	case k.request != nil && k.err == nil:
		r.mu.Lock()
		defer r.mu.Unlock()
		k.request.id = k.id
	case k.request != nil && ReasonOf(k.err) != mq.CallInterrupted:
		r.amend([]*request{k.request}, nil)
	case k.source != nil && k.err == nil:
		var reply wire.Get
		_, _ = k.decodeGet(&reply, 0) // the getter reports a malformed one
		md := &reply.MD.Descriptor
		if answered := r.arrived(k.source, md.CorrelID, int(md.Feedback)); answered != nil && k.work != nil {
			k.work.answered = append(k.work.answered, answered)
		}
	case k.work != nil && k.work.end == k && (k.effect != commit || k.err != nil):
		r.undo(k.work)
	}
}

// arrived closes and returns the request that a message answers: the one that it names by its
// correlation id, or else the oldest that is to be answered on its queue.
func (r *replies) arrived(q *Queue, correlID mq.ID, feedback int) *request {
	if !r.following() || feedback == mq.FeedbackCOA || feedback == mq.FeedbackCOD {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.open,
		func(o *request) bool { return correlID != mq.ID{} && (o.id == correlID || o.correlID == correlID) })
	if at < 0 {
		at = slices.IndexFunc(r.open, func(o *request) bool { return o.replyTo == q.name || o.replyTo == q.resolved })
	}
	if at < 0 {
		return nil
	}
	answered := r.open[at]
	r.open = slices.Delete(r.open, at, at+1)
	return answered
}

// undo is for a unit that is backed out: its requests were never made, and its replies are back on their queue.
func (r *replies) undo(w *work) {
	if r.following() && w != nil {
		r.amend(w.requests, w.answered)
		w.requests, w.answered = nil, nil
	}
}

func (r *replies) amend(void, open []*request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(void) > 0 {
		r.open = slices.DeleteFunc(r.open, func(o *request) bool { return slices.Contains(void, o) })
	}
	r.open = append(r.open, open...)
	r.open = r.open[max(0, len(r.open)-maxRequests):]
}

// awaited reports whether any reply is still to come.
func (r *replies) awaited() bool {
	if r == nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for now := time.Now(); len(r.open) > 0; r.open = r.open[1:] {
		if expires := r.open[0].expires; expires.IsZero() || now.Before(expires) {
			return true
		}
	}
	return false
}

// forget gives up the replies that go to a queue manager which the application has left.
func (r *replies) forget() {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.open = nil
	}
}
