package qmgr

import (
	"errors"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/selector"
)

// Selectors and value indexes read messages without the lock, in batches that stop at whichever of these comes first.
const (
	selectMessages = 256
	selectBytes    = 1 << 20
)

// maxInspecting bounds the batches that are being read at once, and so their memory.
const maxInspecting = 8

// A candidate is what the store knows of a message that is to be read for a selector or an index.
type candidate struct {
	message store.Bookmark
	entry   store.Entry
	ids     store.Match
}

// An inspection is a candidate with what has been read of it.
type inspection struct {
	candidate
	gone       bool // somebody has got it meanwhile
	msg        Message
	properties header.Properties
}

// A reading says how much of a message is needed.
type reading struct{ properties, descriptor bool }

// inspectUnlocking reads the first few of some messages, and calls visit for each without the lock. If one cannot be
// read it stops there, and fails only if that is the first, since a later one may never be needed.
func (c *core) inspectUnlocking(q *queue, refs []store.Ref, needs reading, visit func(*inspection)) error {
	batch, bytes := make([]candidate, 0, len(refs)), 0
	for i := 0; i < len(refs) && bytes < selectBytes; i++ {
		batch = append(batch, candidate{c.store.Bookmark(refs[i]), c.store.Entry(refs[i]), c.store.IDs(refs[i])})
		bytes += batch[i].entry.Length
	}
	c.unlock()
	c.inspecting <- struct{}{}
	var err error
	var one inspection
	visited := 0
	for ; visited < len(batch); visited++ {
		one = inspection{candidate: batch[visited]}
		if err = c.inspect(&one, needs); err != nil {
			break
		}
		visit(&one)
	}
	<-c.inspecting
	c.lock()
	if err != nil && visited == 0 && c.stopped() == nil {
		return c.unreadable(q, batch[0].entry.LSN, err)
	}
	return c.stopped()
}

// inspect reads what is needed of a message. Malformed properties count as none.
func (c *core) inspect(i *inspection, needs reading) error {
	length := 0
	if needs.properties && !i.entry.Plain {
		length = header.HeadersLength
	} else if !needs.descriptor {
		i.msg.Descriptor.MsgID, i.msg.Descriptor.CorrelID = i.ids.IDs()
		return nil
	}
	err := c.read(i.entry, length, &i.msg)
	if i.gone = errors.Is(err, ha.ErrNotKept); i.gone {
		return nil
	}
	if err == nil && length > 0 && header.MayHaveProperties(i.msg.Descriptor.Format) {
		i.properties, _ = header.PeekProperties(&i.msg.Descriptor, i.msg.Body)
	}
	return err
}

// runSelectorUnlocking reads the next few messages that the selector may select, and records which of them it does.
func (h *Handle) runSelectorUnlocking() error {
	m, refs := h.c.m, h.selected.Unevaluated(selectMessages)
	if index := h.selected.Index(); index != nil && len(refs) == 0 {
		return m.extendIndexUnlocking(h.q, index)
	}
	if err := h.chargeSelected(h.selected.Len() + len(refs)); err != nil {
		return err
	}
	var messages []store.Bookmark
	var selected []bool
	needs := reading{properties: h.selector.NeedsProperties(), descriptor: true}
	err := m.inspectUnlocking(h.q, refs, needs, func(i *inspection) {
		messages = append(messages, i.message)
		selected = append(selected, !i.gone && h.selector.Matches(&i.msg.Descriptor, i.properties))
	})
	if closed := h.usable(false); closed != nil {
		return closed
	}
	for i, message := range messages {
		h.selected.Record(message, selected[i])
	}
	return err
}

// extendIndexUnlocking adds the next few messages to an index, or waits for whoever is doing so.
func (c *core) extendIndexUnlocking(q *queue, index *store.ValueIndex) error {
	if done := q.indexing[index]; done != nil {
		c.unlock()
		<-done
		c.lock()
		return c.stopped()
	}
	if q.indexing == nil {
		q.indexing = map[*store.ValueIndex]chan struct{}{}
	}
	q.indexing[index] = make(chan struct{})
	var messages []store.Bookmark
	var keys []selector.Key
	needs := reading{properties: index.Name.NeedsProperties(), descriptor: !index.Name.NeedsOnlyIDs()}
	err := c.inspectUnlocking(q, index.Unindexed(selectMessages), needs, func(i *inspection) {
		messages, keys = append(messages, i.message), append(keys, index.Name.KeyOf(&i.msg.Descriptor, i.properties))
	})
	close(q.indexing[index])
	delete(q.indexing, index)
	if err != nil {
		return err
	}
	for i, message := range messages {
		index.Record(message, keys[i])
	}
	return nil
}

// followIndexes indexes a queue's new messages for those who wait by a value. Its goroutine ends when they are
// indexed, or with the tenure.
func (dp *dispatcher) followIndexes(q *queue) {
	if len(q.waiters.byIndex) == 0 || q.following || q.awaitedIndex() == nil {
		return
	}
	q.following = true
	go func() {
		dp.lock()
		defer dp.unlock()
		for dp.stopped() == nil && q.awaitedIndex() != nil {
			if dp.extendIndexUnlocking(q, q.awaitedIndex()) != nil {
				q.wakeWaiters() // each then meets the error itself
				break
			}
		}
		q.following = false
	}()
}

// awaitedIndex returns an index that has waiters and lacks a message, or nil.
func (q *queue) awaitedIndex() *store.ValueIndex {
	for _, index := range q.Messages.ValueIndexes() {
		if q.waiters.byIndex[index] > 0 && index.Behind() {
			return index
		}
	}
	return nil
}
