package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
)

// ErrUnapplicable marks a record that is malformed, is of an unknown type or contradicts the state.
var ErrUnapplicable = errors.New("the record cannot be applied")

// Apply implements ha.Machine. A record that contradicts the state is an error, since going on could
// lose or repeat a message. The one exception is in Store.subject.
func (s *Store) Apply(records []ha.Record, retention ha.Retention) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var rec record
	for _, r := range records {
		err := rec.decode(r.Data)
		if err == nil {
			err = s.apply(r.LSN, &rec, retention)
		}
		if err == nil {
			s.noteSaved(r, &rec)
		}
		if err := s.unlessSalvaging(r.LSN, err); err != nil {
			s.Detach()
			return recordError("log record", r.LSN, err)
		}
		s.applied = r.LSN
		if s.observer != nil {
			s.observer.Applied(r.LSN)
		}
	}
	return nil
}

func recordError(kind string, lsn ha.LSN, cause error) error {
	if errors.As(cause, new(levelError)) { // a later release can apply it
		return fmt.Errorf("%s %d: %w", kind, lsn, cause)
	}
	return fmt.Errorf("%s %d: %w; %w", kind, lsn, cause, ErrUnapplicable)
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
			return s.commitTracked(lsn, rec, retention)
		}
		return s.commit(lsn, rec, retention)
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
	if q == nil && s.salvaging && head.QueueID != 0 && head.QueueID < temporaryIDs {
		q = s.ensureQueue(head.QueueID)
	}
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

// subject finds the message that the record at lsn removes or backs out. It returns zero, and no
// error, if that is an earlier message which is gone: the queues then are as the record wants them.
// Logs hold such records where a queue was cleared or deleted under an open get, which the first
// release allowed. An active instance must never write one, so it does not confirm one of its own.
func (s *Store) subject(lsn, message ha.LSN) (Ref, error) {
	ref, err := s.message(message, 0)
	if err == nil || s.observer != nil || message >= lsn || s.tables[byLSN].findLSN(uint64(message)) != 0 {
		return ref, err
	}
	s.passOver(lsn, err)
	return 0, nil
}

func (s *Store) passOver(lsn ha.LSN, cause error) {
	if s.PassedOver != nil {
		s.PassedOver(lsn, cause)
	}
}

func (s *Store) commit(lsn ha.LSN, rec *record, retention ha.Retention) error {
	for _, message := range rec.reveal {
		ref, err := s.message(message, isStaged)
		if err := s.unlessSalvaging(lsn, err); err != nil {
			return err
		}
		if ref != 0 {
			delete(s.staged, message)
			s.setFlags(ref, 0, isStaged)
		}
	}
	for _, message := range rec.remove {
		ref, err := s.subject(lsn, message)
		if err := s.unlessSalvaging(lsn, err); err != nil {
			return err
		}
		if ref != 0 {
			s.remove(ref, retention)
		}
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
	ref, err := s.subject(lsn, rec.message)
	if ref == 0 {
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
