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
	caller   store.CallID
}

// read fetches a message, with at most maxLength bytes of its body. It runs without the lock, so
// what it returns counts only if the queue manager is still running afterwards.
func (m *QueueManager) read(entry store.Entry, maxLength int, msg *Message) (err error) {
	record := entry.Volatile
	if record == nil {
		if record, err = m.log.Read(entry.LSN); err != nil {
			return err
		}
	}
	body, chunks, err := store.DecodeMessage(record, &msg.Descriptor)
	if err != nil {
		return err
	}
	wanted := min(entry.Length, maxLength)
	if len(chunks) > 0 {
		if body, err = m.readChunks(chunks, wanted); err != nil {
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
	msg.expires, msg.Descriptor.Expiry = entry.Expires, m.remaining(entry.Expires)
	return nil
}

// readFor is read, but fetches the whole body if the descriptor shows that it is needed.
func (m *QueueManager) readFor(entry store.Entry, maxLength int, msg *Message, needsAll func(*mq.Descriptor) bool) error {
	err := m.read(entry, maxLength, msg)
	if err == nil && len(msg.Body) < msg.Length && needsAll(&msg.Descriptor) {
		return m.read(entry, mq.MaxMessageLength, msg)
	}
	return err
}

func (m *QueueManager) readChunks(chunks []ha.LSN, wanted int) ([]byte, error) {
	body := make([]byte, 0, wanted)
	for _, lsn := range chunks {
		if len(body) == wanted {
			break
		}
		record, err := m.log.Read(lsn)
		if err != nil {
			return nil, err
		}
		piece, err := store.DecodeChunk(record)
		if err != nil {
			return nil, err
		}
		body = append(body, piece[:min(len(piece), wanted-len(body))]...)
	}
	return body, nil
}

func (m *QueueManager) unreadable(q *queue, lsn ha.LSN, cause error) error {
	m.opts.Logger.Error("A message cannot be read from the log, and stays on its queue.", "queue", q.name, "lsn", lsn, "cause", cause)
	return mq.Errorf(mq.ObjectDamaged, "message %d of queue %q cannot be read: %v", lsn, q.name, cause)
}
