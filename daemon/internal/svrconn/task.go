package svrconn

import (
	"context"
	"sync"

	"github.com/troika-mq/troika/internal/mq"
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

// tasks runs a conversation's waits and commands. One idle worker is kept, so that a loop of waiting
// gets starts no goroutine.
type tasks struct {
	conversation *conversation
	next         chan *task // for the idle worker

	mu      sync.Mutex
	running map[uint64]*task // by sequence number
	hasIdle bool
}

func (ts *tasks) start(sequence uint64, run func(context.Context) error) error {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.running[sequence] != nil || len(ts.running) >= maxTasks {
		return protocolError("sequence number %d is in use, or more than %d calls are waiting", sequence, maxTasks)
	}
	if ts.running == nil {
		ts.running, ts.next = make(map[uint64]*task), make(chan *task, 1)
	}
	t := &task{sequence: sequence, run: run, done: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(ts.conversation.ctx)
	ts.running[sequence] = t
	ts.conversation.socket.waits.Add(1)
	if ts.hasIdle {
		ts.hasIdle = false
		ts.next <- t
	} else {
		ts.conversation.socket.goroutines.Go(func() { ts.work(t) })
	}
	return nil
}

func (ts *tasks) work(t *task) {
	for v := ts.conversation; ; {
		err := t.run(t.ctx)
		t.cancel()
		v.socket.waits.Add(-1)
		ts.mu.Lock()
		delete(ts.running, t.sequence)
		stays := !ts.hasIdle && len(ts.next) == 0
		ts.hasIdle = ts.hasIdle || stays
		ts.mu.Unlock()
		close(t.done)
		v.fail(err)
		v.socket.out.Flush()
		if !stays {
			return
		}
		select {
		case t = <-ts.next:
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
func (ts *tasks) interrupt(sequence uint64) {
	ts.mu.Lock()
	t := ts.running[sequence]
	ts.mu.Unlock()
	if t != nil {
		t.cancel()
		select {
		case <-t.done:
		case <-ts.conversation.ctx.Done():
		}
	}
}

// cancelWait finishes with the wait before the next request is read. A commit that follows thus
// includes the get's message if, and only if, the get's reply has it.
func (v *conversation) cancelWait(f *wire.Frame) error {
	v.tasks.interrupt(f.Sequence)
	return nil
}

// sharesSocket reports whether a call that waits for the log has to run as a task, so as not to hold
// up other conversations. Otherwise the socket's goroutine makes it, which saves a wake-up.
func (v *conversation) sharesSocket() bool {
	return len(v.socket.conversations) > 1 && !v.has(wire.FeatureSession)
}

// perform makes a call that may wait for the log.
func (v *conversation) perform(run func(context.Context) error) error {
	if v.sharesSocket() {
		return v.tasks.start(0, run)
	}
	return run(v.ctx)
}

// maxCommands bounds the MQSC commands that one conversation has under way, and so their memory.
const maxCommands = 64

// commandCost is the memory of a command that is under way, besides its text.
const commandCost = 8 << 10

// longAnswer is more than any command answers that changes something.
const longAnswer = 256 << 10

// command runs one MQSC command.
func (v *conversation) command(f *wire.Frame) error {
	sequence := f.Sequence
	switch {
	case len(f.Body) > wire.MaxCommand:
		return v.result(sequence, mq.Errorf(mq.DataLengthError, "the command is longer than %d bytes", wire.MaxCommand), nil)
	case v.commands.Load() >= maxCommands:
		err := mq.Errorf(mq.CallInProgress, "%d commands are under way on this connection", maxCommands)
		return v.result(sequence, err, nil)
	}
	account, cost := v.socket.memory.State, commandCost+len(f.Body)
	if err := account.Claim(cost); err != nil {
		return v.result(sequence, err, nil)
	}
	v.commands.Add(1)
	t, caller, command := v.socket.tenure, v.caller, string(f.Body)
	return v.tasks.start(sequence, func(ctx context.Context) error {
		result := t.execute(ctx, caller, command)
		account.Give(cost)
		v.commands.Add(-1)
		select {
		case <-t.qm.Done():
			return mq.CallInterrupted // a failure now says nothing of whether the change will stand
		default:
			return v.answerCommand(sequence, result.Encode())
		}
	})
}

// answerCommand drops a long display for which there is no memory. Waiting would not help, since it has been made.
func (v *conversation) answerCommand(sequence uint64, answer []byte) error {
	if out := v.socket.memory.Out; len(answer) > longAnswer {
		if !out.Try(len(answer)) {
			return v.result(sequence, mq.Errorf(mq.StorageNotAvailable,
				"there is no memory for an answer of %d bytes beside those that are unread: try again, or ask for less",
				len(answer)), nil)
		}
		defer out.Give(len(answer))
	}
	return v.result(sequence, nil, answer)
}
