package store

import (
	"fmt"
	"maps"
	"slices"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
)

// Apply implements ha.Machine. A record that contradicts the state is an error, never passed over:
// going on could lose or repeat a message.
func (s *Store) Apply(records []ha.Record, retention ha.Retention) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var rec record
	for _, r := range records {
		err := rec.decode(r.Data)
		if err == nil {
			err = s.apply(r.LSN, &rec, retention)
		}
		if err != nil {
			s.Detach()
			return fmt.Errorf("log record %d: %w", r.LSN, err)
		}
		s.applied = r.LSN
		if s.observer != nil {
			s.observer.Applied(r.LSN)
		}
	}
	return nil
}

func (s *Store) apply(lsn ha.LSN, rec *record, retention ha.Retention) error {
	switch rec.typ {
	case typeBegin:
		s.level = max(s.level, rec.level)
		staged := slices.AppendSeq(slices.Collect(maps.Keys(s.staged)), maps.Keys(s.looseChunks))
		slices.Sort(staged)
		return s.discard(staged, retention)
	case typeRaise:
		s.level = max(s.level, rec.level)
		return nil
	case typeDefine:
		return s.define(lsn, rec, retention)
	case typeDelete:
		return s.delete(rec.key, retention)
	case typeClear:
		q := s.queues[rec.queueID]
		if q == nil {
			return fmt.Errorf("it clears queue %d, which does not exist", rec.queueID)
		}
		s.removeAll(q, isStaged, retention)
		return nil
	case typeMessage:
		if rec.caller.Tracked {
			s.remember(rec, nil, retention)
		}
		return s.addMessage(lsn, &rec.head, retention)
	case typeChunk:
		s.looseChunks[lsn] = struct{}{}
		retention.Keep(lsn)
		return nil
	case typeCommit:
		if rec.caller.Tracked {
			return s.commitTracked(rec, retention)
		}
		return s.commit(rec, retention)
	case typeDiscard:
		return s.discard(rec.remove, retention)
	case typeChannel:
		return s.saveChannel(lsn, rec, retention)
	case typeSession:
		s.changeSession(rec, retention)
		return nil
	default:
		return s.countBackouts(lsn, rec, retention)
	}
}

func (s *Store) define(lsn ha.LSN, rec *record, retention ha.Retention) error {
	key := rec.object.Key()
	next := definition{object: rec.object, lsn: lsn}
	if (rec.queueID != 0) != (rec.object.Type() == catalog.QLocal) {
		return fmt.Errorf("it gives %s %q the queue id %d", rec.object.Type(), key.Name, rec.queueID)
	}
	old, replaces := s.definitions[key]
	if rec.queueID != 0 {
		next.queue = s.ensureQueue(rec.queueID)
	}
	if replaces && old.queue != next.queue || !replaces && next.queue != nil && next.queue.defined {
		return fmt.Errorf("it gives queue %q the id of another", key.Name)
	}
	if next.queue != nil {
		next.queue.defined, next.queue.name = true, key.Name
	}
	if replaces {
		retention.Drop(old.lsn)
	}
	s.definitions[key] = next
	retention.Keep(lsn)
	return nil
}

func (s *Store) delete(key catalog.Key, retention ha.Retention) error {
	d, ok := s.definitions[key]
	if !ok {
		return fmt.Errorf("it deletes %s %q, which does not exist", key.Family, key.Name)
	}
	if q := d.queue; q != nil {
		s.removeAll(q, 0, retention)
		delete(s.queues, q.id)
		s.freeSlot(q)
	}
	delete(s.definitions, key)
	retention.Drop(d.lsn)
	return nil
}

func (s *Store) removeAll(q *Queue, except nodeFlags, retention ha.Retention) {
	for lane := range q.lanes {
		for ref := q.lanes[lane].head; ref != 0; {
			n := s.nodes.at(ref)
			next := n.next
			if n.flags&except == 0 {
				s.remove(ref, retention)
			}
			ref = next
		}
	}
}

func (s *Store) addMessage(lsn ha.LSN, head *Head, retention ha.Retention) error {
	q := s.queues[head.QueueID]
	if q == nil {
		return fmt.Errorf("it puts to queue %d, which does not exist", head.QueueID)
	}
	var flags nodeFlags
	for _, chunk := range head.Chunks {
		if _, ok := s.looseChunks[chunk]; !ok {
			return fmt.Errorf("it lists chunk %d, which is not staged", chunk)
		}
		delete(s.looseChunks, chunk)
		flags = hasChunks
	}
	if head.Staged {
		flags |= isStaged
		s.staged[lsn] = struct{}{}
	}
	ref := s.add(q, head, lsn, flags)
	if flags&hasChunks != 0 {
		s.chunks[ref] = head.Chunks
	}
	retention.Keep(lsn)
	return nil
}

// message finds a persistent message that is staged (isStaged) or committed (0).
func (s *Store) message(lsn ha.LSN, state nodeFlags) (Ref, error) {
	ref := s.tables[byLSN].findLSN(uint64(lsn))
	switch {
	case ref != 0 && s.nodes.at(ref).flags&isStaged == state:
		return ref, nil
	case state == isStaged:
		return 0, fmt.Errorf("it names message %d, which is not staged", lsn)
	default:
		return 0, fmt.Errorf("it names message %d, which is not on a queue", lsn)
	}
}

func (s *Store) commit(rec *record, retention ha.Retention) error {
	for _, lsn := range rec.reveal {
		ref, err := s.message(lsn, isStaged)
		if err != nil {
			return err
		}
		delete(s.staged, lsn)
		s.setFlags(ref, 0, isStaged)
	}
	for _, lsn := range rec.remove {
		ref, err := s.message(lsn, 0)
		if err != nil {
			return err
		}
		s.remove(ref, retention)
	}
	return nil
}

func (s *Store) discard(staged []ha.LSN, retention ha.Retention) error {
	for _, lsn := range staged {
		if _, ok := s.looseChunks[lsn]; ok {
			delete(s.looseChunks, lsn)
			retention.Drop(lsn)
			continue
		}
		ref, err := s.message(lsn, isStaged)
		if err != nil {
			return err
		}
		s.remove(ref, retention)
	}
	return nil
}

func (s *Store) countBackouts(lsn ha.LSN, rec *record, retention ha.Retention) error {
	ref, err := s.message(rec.message, 0)
	if err != nil {
		return err
	}
	if old, ok := s.backouts[ref]; ok {
		retention.Drop(old.lsn)
	}
	s.backouts[ref] = backoutCount{lsn: lsn, count: rec.backouts}
	s.setFlags(ref, hasBackouts, 0)
	retention.Keep(lsn)
	if s.raised[ref] <= rec.backouts {
		delete(s.raised, ref)
	}
	return nil
}
