package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/troika-mq/troika/ha"
)

// Retained publications are messages on a queue that has no definition, so they are staged, committed, checkpointed
// and expired as any others are. The commit that reveals one also removes its topic's previous one. A message without
// a body only does that, and is not kept: it is committed with a non-persistent publication, of which the log knows
// nothing.

// RetainedQueueID is the id of the queue of retained publications. Its records need SecondLevel.
const RetainedQueueID = temporaryIDs

type retainedIndex struct {
	queue      *Queue                 // nil until it is first needed
	topics     map[Ref]string         // of all its messages, also the staged ones
	topicBytes int                    // the total length of those
	current    btree.Map[string, Ref] // the committed ones
}

// RetainedQueue returns the queue of retained publications.
func (s *Store) RetainedQueue() *Queue {
	if s.retained.queue == nil {
		s.retained.queue, s.retained.topics = s.newQueue(RetainedQueueID), map[Ref]string{}
		s.retained.queue.name = "(retained publications)"
	}
	return s.retained.queue
}

// Retains reports whether this is the queue of retained publications.
func (q *Queue) Retains() bool { return q.id == RetainedQueueID }

// Retained returns a topic's retained publication, which may have expired, or zero.
func (s *Store) Retained(topic string) Ref {
	ref, _ := s.retained.current.Get(topic)
	return ref
}

// RetainedTopics returns, in order, the topics with a retained publication that begin with prefix.
func (s *Store) RetainedTopics(prefix string) (topics []string) {
	s.retained.current.Ascend(prefix, func(topic string, _ Ref) bool {
		if !strings.HasPrefix(topic, prefix) {
			return false
		}
		topics = append(topics, topic)
		return true
	})
	return topics
}

// RetainedSize counts the retained publications, staged or not, and the bytes of their topic strings.
func (s *Store) RetainedSize() (count, topicBytes int) {
	return len(s.retained.topics), s.retained.topicBytes
}

func (r *retainedIndex) add(ref Ref, topic string) {
	r.topics[ref] = topic
	r.topicBytes += len(topic)
}

func (r *retainedIndex) forget(ref Ref) {
	topic := r.topics[ref]
	delete(r.topics, ref)
	r.topicBytes -= len(topic)
	if current, _ := r.current.Get(topic); current == ref {
		r.current.Delete(topic)
	}
}

// retain is told of each message that has been committed, and makes a retained publication its topic's. retention
// is nil for a non-persistent one. If that finds a persistent one, it gives way: the other was committed after it.
func (s *Store) retain(ref Ref, retention ha.Retention) {
	n := s.nodes.at(ref)
	if !s.slots[n.slot].Retains() {
		return
	}
	topic := s.retained.topics[ref]
	switch old := s.Retained(topic); {
	case old == 0 || old == ref:
	case n.flags&isVolatile != 0 && s.nodes.at(old).flags&isVolatile == 0:
		s.remove(ref, nil)
		return
	default:
		s.remove(old, retention)
	}
	if n.length == 0 {
		s.remove(ref, retention)
	} else {
		s.retained.current.Set(topic, ref)
	}
}

// AppendUnretain encodes the removal of retained publications. Unlike a commit it may name some that are gone, since a
// commit that is ahead of it in the log may replace them.
func AppendUnretain(b []byte, publications []ha.LSN) []byte {
	return appendLSNs(appendPrefix(b, typeUnretain, 0, CallID{}), slices.Sorted(slices.Values(publications)))
}

func (a applier) unretain(publications []ha.LSN) error {
	for _, lsn := range publications {
		ref := a.tables[byLSN].findLSN(uint64(lsn))
		if ref == 0 {
			continue
		}
		if a.Retained(a.retained.topics[ref]) != ref {
			return fmt.Errorf("it names message %d, which is not a retained publication", lsn)
		}
		a.remove(ref, a.retention)
	}
	return nil
}

// checkRetained is the part of CheckIndexes for retained publications.
func (s *Store) checkRetained() error {
	r, messages, committed, bytes := &s.retained, 0, 0, 0
	if r.queue == nil {
		return nil
	}
	for l := range r.queue.allLanes {
		for ref := l.head; ref != 0; ref = s.nodes.at(ref).next {
			messages, bytes = messages+1, bytes+len(r.topics[ref])
			if s.Retained(r.topics[ref]) == ref {
				committed++
			} else if s.Available(ref) {
				return fmt.Errorf("topic %q has a retained publication that is not its current one", r.topics[ref])
			}
		}
	}
	if messages != len(r.topics) || committed != r.current.Len() || bytes != r.topicBytes {
		return errors.New("the index of retained publications disagrees with their queue")
	}
	return nil
}
