package qmgr

import (
	"context"
	"errors"

	"github.com/troika-mq/troika/ha"
)

// Log is one tenure's writer. *ha.Writer satisfies it.
type Log interface {
	Append(parts ...[]byte) (ha.LSN, error)
	Flush()
	WaitRoom(ctx context.Context) error
	Read(ha.LSN) ([]byte, error)
	MaxRecord() int
	UnitLimit() int64
	Full() bool
	Confirm() error
	Done() <-chan struct{}
}

// journal tracks the records between Append and Apply.
type journal struct {
	attached          bool
	appended, applied ha.LSN
	pending           fifo[completion]
	unflushed         bool
	refusal           error // why the log takes no more records
	parts             [2][]byte
	scratch           []byte
}

// A completion runs under the lock once its record is applied. It must not block or append.
type completion struct {
	lsn ha.LSN
	run func()
}

func (m *QueueManager) lock() {
	m.mu.Lock()
	if isClosed(m.tenure) {
		m.stop(errNotActive)
	}
}

// unlock hands newly available messages to waiters, and starts writing what was appended.
func (m *QueueManager) unlock() {
	// An instance that is handing over takes no more records but commits those it has, and their
	// callers deserve an answer, so that refusal waits for the end of the tenure.
	if m.refusal != nil && !errors.Is(m.refusal, ha.ErrNotActive) {
		m.stop(errStopping)
	}
	if m.attached {
		m.buryDoomed()
		m.fireTriggers()
		m.serveWaiters()
	}
	flush := m.unflushed
	m.unflushed = false
	m.mu.Unlock()
	if flush {
		m.log.Flush()
	}
}

// append adds one record. If the log refuses it, nothing more is appended and the queue manager
// soon stops, so the caller carries on as with any record that is never applied.
func (m *QueueManager) append(head, body []byte) ha.LSN {
	if m.refusal == nil {
		m.parts = [2][]byte{head, body}
		lsn, err := m.log.Append(m.parts[:]...)
		m.parts = [2][]byte{}
		if err == nil {
			m.appended, m.unflushed = lsn, true
			return lsn
		}
		m.refusal = err
		if !errors.Is(err, ha.ErrNotActive) {
			m.opts.Logger.Error("The log refused a record, so the queue manager stops.", "error", err)
		}
	}
	m.appended++
	return m.appended
}

// afterAppended runs a completion once all that has been appended is applied.
func (m *QueueManager) afterAppended(run func()) {
	m.pending.push(completion{m.appended, run})
}

func (m *QueueManager) complete(lsn ha.LSN) {
	if isClosed(m.tenure) { // the record may be another tenure's, with an LSN that was ours
		m.stop(errNotActive)
		return
	}
	m.applied = lsn
	for m.pending.len() > 0 && m.pending.front().lsn <= lsn {
		m.pending.pop().run()
	}
	m.fireTriggers()
	m.serveWaiters()
}

// unlockAndAwait waits for the record just appended, and runs its completion.
func (m *QueueManager) unlockAndAwait(run func()) error {
	done := make(chan struct{})
	m.afterAppended(func() {
		run()
		close(done)
	})
	m.unlock()
	return m.await(done)
}

func (m *QueueManager) await(done <-chan struct{}) error {
	select {
	case <-done:
	case <-m.done:
		if !isClosed(done) {
			return errInterrupted
		}
	}
	return nil
}

// unlessDeposed passes on the outcome of a look at a queue that logs nothing, once no other instance
// can have changed the queue meanwhile. It is called without the lock.
func (m *QueueManager) unlessDeposed(outcome error) error {
	looked := outcome == nil || errors.Is(outcome, errNoMessage) || errors.Is(outcome, errNoCursor)
	if looked && m.log.Confirm() != nil {
		return errNotActive
	}
	return outcome
}

func (m *QueueManager) waitRoom(ctx context.Context) error {
	if err := m.log.WaitRoom(ctx); err != nil && ctx.Err() == nil {
		return errNotActive
	}
	return ctx.Err()
}
