package dlq

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/troika-mq/troika/client"
)

// maxMoved is how many moved messages the handler remembers at least, to know one that comes back.
const maxMoved = 100_000

// A key identifies a message whatever dead-letter header it has.
type key [sha256.Size]byte

func keyOf(l *deadLetter) key {
	digest := sha256.New()
	fmt.Fprint(digest, l.ID, l.CorrelID, l.PutTime.UnixMilli())
	digest.Write(l.original.Body)
	return key(digest.Sum(nil))
}

// progress is how far a message has come through the rules.
type progress struct {
	rule     int // the one to try next
	attempts int // of that rule
	due      time.Time
	left     bool // nothing more is tried
	moved    bool // it has left the queue once
	pass     int  // in which it was last seen
}

type handler struct {
	*Table
	conn   *client.Conn
	queue  *client.Queue
	report func(string)

	present map[key]*progress
	moved   [2]map[key]*progress // the newer first

	pass    int
	sawNew  bool // this pass has met a message for the first time
	lastNew time.Time
	pending bool // this pass has met a message that awaits another attempt
}

// Run applies the table to a dead-letter queue until its WAIT ends, ctx ends or the queue fails. It
// reports what becomes of each message, as a line of text.
func (t *Table) Run(ctx context.Context, conn *client.Conn, queue string, report func(string)) error {
	q, err := conn.Open(ctx, queue, client.OpenOptions{Input: true, Browse: true, SaveContext: true, RawHeaders: true})
	if err != nil {
		return err
	}
	h := &handler{
		Table: t, conn: conn, queue: q, report: report, lastNew: time.Now(),
		present: map[key]*progress{}, moved: [2]map[key]*progress{{}, {}},
	}
	for {
		h.pass, h.sawNew, h.pending = h.pass+1, false, false
		if err := h.browse(ctx, client.BrowseFirst, time.Time{}); err != nil {
			return err
		}
		h.forgetAbsent()
		// The queue is read again from its head, since a message can appear behind the cursor.
		until := time.Now().Add(h.pause())
		if end := h.lastNew.Add(h.wait); h.wait != client.WaitForever && !h.pending && end.Before(until) {
			if !h.sawNew && !end.After(time.Now()) {
				return nil
			}
			until = end
		}
		if err := h.browse(ctx, client.BrowseNext, until); err != nil {
			return err
		}
	}
}

// browse handles messages until there are no more and the time has come.
func (h *handler) browse(ctx context.Context, mode client.BrowseMode, until time.Time) error {
	for ; ; mode = client.BrowseNext {
		m, err := h.queue.Get(ctx, client.GetOptions{Browse: mode, Wait: max(time.Until(until), 0)})
		if errors.Is(err, client.ErrNoMessage) {
			return nil
		}
		if err == nil {
			err = h.handle(ctx, m)
		}
		if err != nil {
			return err
		}
	}
}

func (h *handler) forgetAbsent() {
	for k, p := range h.present {
		if p.pass != h.pass {
			delete(h.present, k)
		}
	}
}

func (h *handler) progressOf(k key) *progress {
	p := h.present[k]
	if p == nil {
		p = h.moved[0][k]
		if p == nil {
			p = h.moved[1][k]
		}
		if p == nil {
			p = new(progress)
		}
		h.present[k], h.sawNew, h.lastNew = p, true, time.Now()
	}
	p.pass = h.pass
	return p
}

func (h *handler) noteMoved(k key, p *progress) {
	delete(h.present, k)
	if len(h.moved[0]) >= maxMoved {
		h.moved = [2]map[key]*progress{{}, h.moved[0]}
	}
	p.moved, h.moved[0][k] = true, p
}

// handle takes the message under the cursor through the rules, as far as it can go now.
func (h *handler) handle(ctx context.Context, m *client.Message) error {
	l, headerErr := deadLetterOf(m)
	k := keyOf(l)
	p := h.progressOf(k)
	if headerErr != nil {
		h.leave(l, p, "it has no dead-letter header")
	}
	for !p.left {
		if time.Now().Before(p.due) {
			h.pending = true
			return nil
		}
		r := h.choose(l, p)
		if r == nil {
			return nil
		}
		refusal, err := h.apply(ctx, r, l)
		if err != nil {
			h.pending = true
			return unlessTransient(err)
		}
		h.count(r, l, p, refusal)
		if refusal == nil && r.action == discard {
			delete(h.present, k)
			return nil
		}
		if refusal == nil {
			h.noteMoved(k, p)
			return nil
		}
	}
	return nil
}

// deadLetterOf reads a message's header. If it has none, the result is still good for keyOf.
func deadLetterOf(m *client.Message) (*deadLetter, error) {
	header, original, err := m.DeadLetter()
	if err != nil {
		original = m
	}
	return &deadLetter{m, header, original}, err
}

// choose returns the rule to apply, or leaves the message and returns nil.
func (h *handler) choose(l *deadLetter, p *progress) *rule {
	if next := h.next(p.rule, l); next != p.rule {
		p.rule, p.attempts = next, 0
	}
	if p.rule == len(h.rules) {
		h.leave(l, p, "no rule, or no further rule, fits it")
		return nil
	}
	switch r := &h.rules[p.rule]; {
	case r.action == ignore:
		h.leave(l, p, fmt.Sprintf("the rule on line %d ignores it", r.line))
	case r.action == discard && p.moved:
		// It may be an identical copy of the message that was moved, for which no rule has been tried.
		h.leave(l, p, fmt.Sprintf("it came back after it was moved, so the rule on line %d does not discard it", r.line))
	default:
		return r
	}
	return nil
}

func (h *handler) leave(l *deadLetter, p *progress, why string) {
	if !p.left {
		p.left = true
		h.report(fmt.Sprintf("Message %v stays: %s.", l.ID, why))
	}
}

// count records and reports an attempt. One that succeeded counts too, in case the message comes back.
func (h *handler) count(r *rule, l *deadLetter, p *progress, refusal error) {
	p.attempts++
	switch queue, _ := r.destination(l); {
	case refusal != nil:
		h.report(fmt.Sprintf("Message %v: attempt %d of %d by the rule on line %d failed: %v.",
			l.ID, p.attempts, r.attempts, r.line, refusal))
	case r.action == discard:
		h.report(fmt.Sprintf("Message %v was discarded by the rule on line %d.", l.ID, r.line))
	default:
		h.report(fmt.Sprintf("Message %v was moved to %s by the rule on line %d.", l.ID, queue, r.line))
	}
	if p.attempts < r.attempts {
		p.due = time.Now().Add(h.pause())
	} else {
		p.rule, p.attempts = p.rule+1, 0
	}
}
