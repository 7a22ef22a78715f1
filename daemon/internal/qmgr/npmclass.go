package qmgr

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
)

// The non-persistent messages of a queue with NPMCLASS(HIGH) are in memory like any others. A tenure
// that ends in good order writes them to the log, and the next takes them out again before it serves.

// SaveMessages logs the non-persistent messages of the queues with NPMCLASS(HIGH), and returns how many
// they are once that is committed. If there is such a queue, the queue manager stops first, so that none
// of them is got afterwards.
func (m *QueueManager) SaveMessages(ctx context.Context) (int, error) {
	messages, err := m.stopAndCollect(ctx)
	if err != nil || len(messages) == 0 {
		return 0, err
	}
	s := &saver{log: m.log, progress: make(chan struct{}, 1)}
	m.mu.Lock()
	m.store.Attach(s)
	m.mu.Unlock()
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if !s.detached {
			m.store.Detach()
		}
	}()
	written, err := s.write(ctx, messages)
	for waiting := written > 0; waiting; {
		select {
		case <-s.progress:
		case <-m.tenure:
			return 0, errNotActive
		case <-ctx.Done():
			return 0, ctx.Err()
		}
		m.mu.Lock()
		waiting = s.applied < s.appended
		m.mu.Unlock()
	}
	if err != nil {
		return written, fmt.Errorf("%d of %d are lost: %w", len(messages)-written, len(messages), err)
	}
	return written, nil
}

// keepingQueues returns the queues whose non-persistent messages outlast the tenure.
func (m *QueueManager) keepingQueues() (queues []*store.Queue) {
	for _, o := range m.store.UnsortedObjects(catalog.Queues) {
		if q := m.store.Queue(o.Name()); q != nil && !q.Temporary() && o.Text("NPMCLASS") == "HIGH" {
			queues = append(queues, q)
		}
	}
	return queues
}

func (m *QueueManager) stopAndCollect(ctx context.Context) (messages []store.Saved, err error) {
	m.lock()
	defer m.unlock()
	if m.stopped != nil || len(m.keepingQueues()) == 0 {
		return nil, nil
	}
	if m.refusal != nil {
		return nil, errNotActive
	}
	// The messages of units that are being committed have yet to appear. No further unit commits.
	m.refusal, m.self.last = ha.ErrNotActive, m.appended
	defer context.AfterFunc(ctx, m.Stop)()
	m.self.catchUp()
	if m.stopped != nil {
		return nil, m.stopped
	}
	inDoubt := map[store.Ref]bool{} // The other queue manager may have these, and the log cannot say which they are.
	for _, batch := range m.doubts {
		for _, t := range batch {
			inDoubt[t.ref] = true
		}
	}
	for _, q := range m.keepingQueues() {
		messages = append(messages, q.Unsaved(inDoubt)...)
	}
	m.stop(errStopping)
	return messages, nil
}

// A saver writes to the log of a tenure whose queue manager has stopped. It observes the store to learn
// what is committed.
type saver struct {
	log      Log
	appended ha.LSN
	progress chan struct{}

	// These are under the store's mutex.
	applied  ha.LSN
	detached bool
}

func (s *saver) Applied(lsn ha.LSN) {
	if !isClosed(s.log.Done()) { // after which the LSN may be another tenure's
		s.applied = lsn
		signal(s.progress)
	}
}

func (s *saver) Detached() { s.detached = true }

func (s *saver) write(ctx context.Context, messages []store.Saved) (written int, err error) {
	for i := range messages {
		if err := s.writeOne(ctx, &messages[i]); err != nil {
			return i, err
		}
	}
	return len(messages), nil
}

func (s *saver) writeOne(ctx context.Context, msg *store.Saved) error {
	head, md, body, err := msg.Decode()
	if err != nil {
		return err
	}
	if len(body) > s.log.MaxRecord()-store.MaxHeadLength {
		prefix := store.AppendChunk(nil)
		for piece := range slices.Chunk(body, s.log.MaxRecord()-len(prefix)) {
			if err := s.append(ctx, prefix, piece); err != nil {
				return err
			}
			head.Chunks = append(head.Chunks, s.appended)
		}
		body = nil
	}
	return s.append(ctx, msg.Append(nil, &head, &md), body)
}

func (s *saver) append(ctx context.Context, head, body []byte) error {
	if err := s.log.WaitRoom(ctx); err != nil {
		return err
	}
	if s.log.Full() {
		return errors.New("the log's disk is nearly full")
	}
	lsn, err := s.log.Append(head, body)
	if err != nil {
		return err
	}
	s.appended = lsn
	s.log.Flush()
	return nil
}

// reloadMessages takes the saved messages out of the log and back into memory, before anything can get
// them. One that cannot be read stays in the log, and on its queue.
func (m *QueueManager) reloadMessages() error {
	m.lock()
	saved, savedLSNs := m.store.Saved()
	m.unlock()
	var messages []store.Saved
	var lsns []ha.LSN
	for i, msg := range saved {
		if err := msg.Join(m.readChunks); err != nil {
			m.opts.Logger.Error("A saved non-persistent message cannot be read from the log.", "lsn", savedLSNs[i], "cause", err)
			continue
		}
		messages, lsns = append(messages, msg), append(lsns, savedLSNs[i])
	}
	if len(messages) == 0 {
		return nil
	}
	m.lock()
	if err := m.stopped; err != nil {
		m.unlock()
		return err
	}
	for part := range slices.Chunk(lsns, m.lsnsPerRecord()) {
		m.append(store.AppendCommit(nil, store.CallID{}, nil, part), nil)
	}
	return m.unlockAndAwait(func() { m.store.Reload(messages) })
}
