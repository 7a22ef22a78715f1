package qmgr

import (
	"errors"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/mq"
)

// A Message is a message as it is got. Body is read-only.
type Message struct {
	Descriptor mq.Descriptor
	Body       []byte
	Length     int // before truncation

	expires int64
	unbound bool
	// These are for packing a publication.
	volatile bool // it stays in memory, whatever its descriptor says
	callID   store.CallID
}

// read fetches a message, with at most maxLength bytes of its body. It runs without the lock, so
// what it returns counts only if the queue manager is still running afterwards.
func (c *core) read(entry store.Entry, maxLength int, msg *Message) (err error) {
	record := entry.Volatile
	if record == nil {
		if record, err = c.log.Read(entry.LSN); err != nil {
			return err
		}
	}
	body, chunks, err := store.DecodeMessage(record, &msg.Descriptor)
	if err != nil {
		return err
	}
	wanted := min(entry.Length, maxLength)
	if len(chunks) > 0 {
		if body, err = c.journal.ReadChunks(chunks, wanted); err != nil {
			return err
		}
	}
	if len(body) < wanted {
		return errors.New("its body is shorter than its stated length")
	}
	msg.Body, msg.Length, msg.Descriptor.BackoutCount = body[:wanted:wanted], entry.Length, entry.Backouts
	unbound, seenElsewhere := takeForwardingFlags(&msg.Descriptor)
	if entry.Redelivered || seenElsewhere {
		msg.Descriptor.BackoutCount = max(entry.Backouts, 1)
	}
	msg.unbound = unbound
	msg.expires, msg.Descriptor.Expiry = entry.Expires, c.expiry.remaining(entry.Expires)
	return nil
}

// readFor is read, but fetches the whole body if the descriptor shows that it is needed.
func (c *core) readFor(entry store.Entry, maxLength int, msg *Message, needsAll func(*mq.Descriptor) bool) error {
	err := c.read(entry, maxLength, msg)
	if err == nil && len(msg.Body) < msg.Length && needsAll(&msg.Descriptor) {
		return c.read(entry, mq.MaxMessageLength, msg)
	}
	return err
}

func (c *core) unreadable(q *queue, lsn ha.LSN, cause error) error {
	c.opts.Logger.Error("A message cannot be read from the log, and stays on its queue.", "queue", q.name, "lsn", lsn, "cause", cause)
	return mq.Errorf(mq.ObjectDamaged, "message %d of queue %q cannot be read: %v", lsn, q.name, cause)
}
