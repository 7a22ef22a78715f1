package qmgr

import (
	"errors"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/header"
)

// A searchResult is how a search under the lock ended.
type searchResult int

const (
	nothing searchResult = iota
	found
	mustSelect // the handle's selector has to be shown more messages
	mustSweep  // so many messages were retired that the search gave way
)

// One round of sifting stops at whichever of these it reaches first.
const (
	selectMessages = 256
	selectBytes    = 1 << 20
)

// pick returns the first message that the query and the handle's selector want. It retires the
// expired messages that it meets, and for a consumer the poison ones.
func (h *Handle) pick(query store.Query, beyond *store.Cursor, consumer bool) (store.Ref, store.Entry, searchResult) {
	m := h.c.m
	query.SelectorCache = h.selected
	for range sweepBatch {
		ref, unread := h.q.Messages.Find(&query, beyond)
		if unread {
			return 0, store.Entry{}, mustSelect
		}
		if ref == 0 {
			return 0, store.Entry{}, nothing
		}
		entry := m.store.Entry(ref)
		expired := m.expiry.expired(&entry)
		if !expired && (!consumer || !h.q.poisoned(entry.Backouts)) {
			return ref, entry, found
		}
		m.sweeper.add(ref, sweepItem{q: h.q, poison: !expired})
	}
	return 0, store.Entry{}, mustSweep
}

// runSelectorUnlocking shows the selector the next few messages. It is called with the lock held, and gives it up
// while it reads them.
func (h *Handle) runSelectorUnlocking() error {
	type candidate struct {
		message  store.Bookmark
		entry    store.Entry
		selected bool
	}
	m := h.c.m
	var batch []candidate
	bytes := 0
	for _, ref := range h.selected.Unevaluated(selectMessages) {
		batch = append(batch, candidate{message: m.store.Bookmark(ref), entry: m.store.Entry(ref)})
		bytes += batch[len(batch)-1].entry.Length
		if bytes >= selectBytes {
			break
		}
	}
	m.unlock()
	var err error
	judged := 0
	for ; judged < len(batch); judged++ {
		batch[judged].selected, err = h.selects(batch[judged].entry)
		if err != nil {
			break
		}
	}
	m.lock()
	if err := h.usable(false); err != nil {
		return err
	}
	for _, c := range batch[:judged] {
		h.selected.Record(c.message, c.selected)
	}
	if err != nil && judged == 0 { // otherwise it may not be needed
		return m.unreadable(h.q, batch[0].entry.LSN, err)
	}
	return nil
}

// selects reads a message and applies the selector. Malformed properties count as none.
func (h *Handle) selects(entry store.Entry) (bool, error) {
	var msg Message
	length := 0
	if h.selector.NeedsProperties() {
		length = header.HeadersLength
	}
	if err := h.c.m.read(entry, length, &msg); errors.Is(err, ha.ErrNotKept) {
		return false, nil // somebody got it meanwhile
	} else if err != nil {
		return false, err
	}
	var properties header.Properties
	if length > 0 && header.MayHaveProperties(msg.Descriptor.Format) {
		properties, _ = header.PeekProperties(&msg.Descriptor, msg.Body)
	}
	return h.selector.Matches(&msg.Descriptor, properties), nil
}
