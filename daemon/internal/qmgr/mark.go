package qmgr

import (
	"maps"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/mq"
)

// Browse marks and message tokens, with which dispatchers share out a queue's messages without taking them.

const (
	getMark        = mq.GetMarkHandle | mq.GetMarkCooperative | mq.GetUnmarkHandle | mq.GetUnmarkCooperative
	getCooperative = mq.GetMarkCooperative | mq.GetUnmarkCooperative
)

// A markSet holds the marks of one handle, or of all a queue's cooperating handles.
type markSet struct {
	marks   map[store.Bookmark]mark
	pruneAt int
}

// A mark lapses when its message is got and backed out.
type mark struct {
	backouts int32
	until    time.Time // zero is for ever
}

// cooperation is the state of the handles that have a queue open with mq.OpenCooperative.
type cooperation struct {
	markSet
	handles int
	wake    *time.Timer // tells the waiters when a mark has lapsed
	wakeAt  time.Time
}

func (s *markSet) add(st *store.Store, ref store.Ref, until time.Time) {
	if s.marks == nil {
		s.marks = map[store.Bookmark]mark{}
	}
	if len(s.marks) >= s.pruneAt {
		maps.DeleteFunc(s.marks, func(b store.Bookmark, _ mark) bool { return st.Locate(b) == 0 })
		s.pruneAt = 2*len(s.marks) + 16
	}
	s.marks[st.Bookmark(ref)] = mark{st.Entry(ref).Backouts, until}
}

func (s *markSet) find(st *store.Store, ref store.Ref) (mark, bool) {
	k, ok := s.marks[st.Bookmark(ref)]
	return k, ok && k.backouts == st.Entry(ref).Backouts
}

func (g *get) checkMarks() error {
	switch opts := g.Options; {
	case several(opts&getMark) || opts&getMark != 0 && (opts&getBrowse == 0 || opts&mq.GetLock != 0),
		opts&mq.GetUnmarked != 0 && opts&(mq.GetBrowseFirst|mq.GetBrowseNext) == 0,
		opts&mq.GetUnmarked != 0 && opts&(mq.GetUnmarkHandle|mq.GetUnmarkCooperative) != 0:
		return mq.Errorf(mq.OptionsError, "get options %#x do not go together", opts)
	case opts&getCooperative != 0 && g.h.opts&mq.OpenCooperative == 0:
		return mq.Errorf(mq.OptionsError, "%q is not open for cooperative browsing", g.h.Name())
	default:
		return nil
	}
}

// chargeMark charges the handle for one more mark, if the get may add one and it has never had so many.
func (g *get) chargeMark() error {
	h := g.h
	if g.Options&(mq.GetMarkHandle|mq.GetMarkCooperative) == 0 {
		return nil
	}
	count := len(h.marks.marks) + len(h.q.cooperation.marks)*oneIf(g.Options&getCooperative != 0) + 1
	bytes := markCost * max(count-h.mostMarks, 0)
	if err := h.c.identity.Memory.State.Claim(bytes); err != nil {
		return err
	}
	h.charged, h.mostMarks = h.charged+bytes, max(h.mostMarks, count)
	return nil
}

// mark marks or unmarks a browsed message, as the get asks.
func (g *get) mark(ref store.Ref) {
	h, m := g.h, g.h.c.m
	switch g.Options & getMark {
	case mq.GetMarkHandle:
		h.marks.add(m.store, ref, time.Time{})
	case mq.GetMarkCooperative:
		var until time.Time
		if interval := m.limits.Load().markInterval; interval >= 0 {
			until = time.Now().Add(interval)
		}
		h.q.cooperation.add(m.store, ref, until)
	case mq.GetUnmarkHandle:
		delete(h.marks.marks, m.store.Bookmark(ref))
		h.wakeWaiters()
	case mq.GetUnmarkCooperative:
		delete(h.q.cooperation.marks, m.store.Bookmark(ref))
		h.q.wakeWaiters()
	}
}

// marked is the store.Query.Skip of a browse for unmarked messages.
func (h *Handle) marked(ref store.Ref) bool {
	st := h.c.m.store
	if _, own := h.marks.find(st, ref); own || h.opts&mq.OpenCooperative == 0 {
		return own
	}
	k, shared := h.q.cooperation.find(st, ref)
	if !shared || k.until.IsZero() {
		return shared
	}
	if !time.Now().Before(k.until) {
		return false
	}
	h.q.wakeWaitersAt(k.until)
	return true
}

func (q *queue) wakeWaitersAt(at time.Time) {
	co := &q.cooperation
	switch {
	case !co.wakeAt.IsZero() && !at.Before(co.wakeAt):
		return
	case co.wake != nil:
		co.wake.Reset(time.Until(at))
	default:
		co.wake = time.AfterFunc(time.Until(at), func() {
			q.table.lock()
			defer q.table.unlock()
			co.wakeAt = time.Time{}
			q.wakeWaiters()
		})
	}
	co.wakeAt = at
}

// leave forgets the marks when the last cooperating handle closes.
func (co *cooperation) leave() {
	if co.handles--; co.handles > 0 {
		return
	}
	if co.wake != nil {
		co.wake.Stop()
	}
	*co = cooperation{}
}

// A token is a message's place in the store, and a salt that keeps it from naming another message elsewhere. That is
// the queue manager's for a logged message, and the tenure's for one in memory.

func (c *core) saltOf(place store.Place) [4]byte {
	if place.Logged() {
		return c.tokenSalt
	}
	return [4]byte(c.ids.prefix[12:])
}

func (c *core) tokenOf(b store.Bookmark) (token mq.Token) {
	place := b.Place()
	salt := c.saltOf(place)
	copy(token[copy(token[:], place[:]):], salt[:])
	return token
}

// locateToken returns the message that a token names, on whatever queue, or zero.
func (c *core) locateToken(token mq.Token) store.Ref {
	place := store.Place(token[:])
	if c.saltOf(place) != [4]byte(token[len(place):]) {
		return 0
	}
	return c.store.Locate(place.Bookmark())
}
