package store

import "github.com/troika-mq/troika/internal/catalog"

// temporaryIDs is where the ids of temporary queues start. No record names one.
const temporaryIDs = 1 << 59

// DefineTemporary makes or alters a local queue that is a mark: it is in no record, takes only
// non-persistent messages, and goes with Detach. No other queue may have its name.
func (s *Store) DefineTemporary(o *catalog.Object) {
	q := s.temporaries[o.Key()].queue
	if q == nil {
		s.lastTemporary++
		q = s.newQueue(temporaryIDs + s.lastTemporary)
		q.name = o.Name()
		s.temporaryQueues[q] = struct{}{}
	}
	s.temporaries[o.Key()] = definition{object: o, queue: q}
}

// Temporary reports whether DefineTemporary made the queue.
func (q *Queue) Temporary() bool { return q.id > temporaryIDs }

// Unname frees a temporary queue's name. Its messages stay until DeleteTemporary.
func (s *Store) Unname(q *Queue) { delete(s.temporaries, catalog.QLocal.Key(q.name)) }

// DeleteTemporary removes a temporary queue that has no name, with all its messages.
func (s *Store) DeleteTemporary(q *Queue) {
	s.removeAll(q, 0, nil)
	delete(s.temporaryQueues, q)
	s.freeSlot(q)
}
