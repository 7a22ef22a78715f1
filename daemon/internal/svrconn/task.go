package svrconn

import (
	"context"

	"github.com/troika-mq/troika/internal/wire"
)

// maxTasks bounds one conversation's waits and commands. A Go program needs a goroutine for each.
const maxTasks = 4096

// A task is a call that runs beside the socket's goroutine. It writes its own answer.
type task struct {
	sequence uint64
	run      func(context.Context) error
	ctx      context.Context
	cancel   context.CancelFunc
	done     chan struct{}
}

// aside starts a task. One worker stays between tasks, so a loop of waiting gets starts no goroutine.
func (v *conversation) aside(sequence uint64, run func(context.Context) error) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.tasks[sequence] != nil || len(v.tasks) >= maxTasks {
		return protocolError("sequence number %d is in use, or more than %d calls are waiting", sequence, maxTasks)
	}
	if v.tasks == nil {
		v.tasks, v.idleWorker = make(map[uint64]*task), make(chan *task, 1)
	}
	t := &task{sequence: sequence, run: run, done: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(v.ctx)
	v.tasks[sequence] = t
	if v.parked {
		v.parked = false
		v.idleWorker <- t
	} else {
		v.socket.helpers.Go(func() { v.work(t) })
	}
	return nil
}

func (v *conversation) work(t *task) {
	for {
		err := t.run(t.ctx)
		t.cancel()
		v.mu.Lock()
		delete(v.tasks, t.sequence)
		stays := !v.parked && len(v.idleWorker) == 0
		v.parked = v.parked || stays
		v.mu.Unlock()
		close(t.done)
		v.fail(err)
		v.socket.out.Flush()
		if !stays {
			return
		}
		select {
		case t = <-v.idleWorker:
		case <-v.ctx.Done():
			return
		}
	}
}

// fail ends the socket for an error that one of the conversation's goroutines has met, unless the
// conversation's own end or STOP CONN is what caused it.
func (v *conversation) fail(err error) {
	if err != nil && v.ctx.Err() == nil && !v.socket.wasStopped(err) {
		v.socket.abort(err)
	}
}

// interrupt ends a task's wait, and returns once its answer is queued.
func (v *conversation) interrupt(sequence uint64) {
	v.mu.Lock()
	t := v.tasks[sequence]
	v.mu.Unlock()
	if t != nil {
		t.cancel()
		select {
		case <-t.done:
		case <-v.ctx.Done():
		}
	}
}

// cancelWait finishes with the wait before the next request is read. A commit that follows thus
// includes the get's message if, and only if, the get's reply has it.
func (v *conversation) cancelWait(f *wire.Frame) error {
	v.interrupt(f.Sequence)
	return nil
}

// sharesSocket reports whether a call that waits for the log has to step aside, so as not to hold
// up other conversations. Otherwise the socket's goroutine makes it, which saves a wake-up.
func (v *conversation) sharesSocket() bool {
	return len(v.socket.conversations) > 1 && !v.has(wire.FeatureSession)
}

// perform makes a call that may wait for the log.
func (v *conversation) perform(run func(context.Context) error) error {
	if v.sharesSocket() {
		return v.aside(0, run)
	}
	return run(v.ctx)
}
