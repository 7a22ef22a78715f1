package agent

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
)

// A session serves one socket of the library: one connection, or else message handles that belong to none.
type session struct {
	agent  *agent
	ctx    context.Context // ends when the program has gone
	cancel context.CancelFunc
	socket io.ReadWriteCloser
	in     *bufio.Reader

	writing sync.Mutex // events are written beside replies

	used      bool      // it has had a request
	conn      *mqi.Conn // nil unless it is connected
	log       failureLog
	objects   map[int32]*object
	unit      unit
	scan      *scan // nil unless one is open
	async     asyncPuts
	callbacks callbacks
	events    events
}

func newSession(ctx context.Context, a *agent, socket io.ReadWriteCloser) *session {
	s := &session{agent: a, socket: socket, in: bufio.NewReaderSize(socket, 16<<10), objects: map[int32]*object{}}
	s.ctx, s.cancel = context.WithCancel(ctx)
	s.callbacks.woken, s.events.queue = make(chan struct{}, 1), make(chan *frame, maxQueuedEvents)
	return s
}

// run serves calls until the socket or the agent ends.
func (s *session) run() {
	var background sync.WaitGroup
	background.Go(func() { s.events.forward(s.ctx, s.write) })
	context.AfterFunc(s.ctx, func() { s.socket.Close() })
	s.serveUntilReturn(new(call))
	s.cancel()
	s.drop()
	background.Wait()
}

// serveUntilReturn serves calls, and reports whether a callback's return has ended them. That request is then in c.
func (s *session) serveUntilReturn(c *call) bool {
	for c.read(s.in) == nil {
		if c.verb == verbReturn {
			return true
		}
		s.serve(c)
		c.put.Data = nil
		if s.write(&c.reply, codeReply) != nil {
			break
		}
	}
	s.cancel()
	return false
}

// serve leaves the reply in c.
func (s *session) serve(c *call) {
	var h handler
	if int(c.verb) < len(handlers) {
		h = handlers[c.verb]
	}
	c.warning = 0
	c.reply.add(make([]byte, 8))
	var err error
	switch {
	case h.serve == nil:
		err = mq.Errorf(mq.FunctionNotSupported, "the agent has no verb %d", c.verb)
	case s.conn == nil && !h.unconnected:
		err = mq.HConnError
	case s.used && (c.verb == verbXAOpen || c.verb == verbConnect && s.conn == nil):
		// The program may no longer be the user that made the socket.
		err = mq.Errorf(mq.EnvironmentError, "a socket connects only with its first request")
	default:
		s.used = true
		err = h.serve(s, c)
		s.makeDueCalls()
	}
	completion, reason := s.outcome(err, c.warning)
	le.PutUint32(c.reply.body, uint32(completion))
	le.PutUint32(c.reply.body[4:], uint32(reason))
	if err != nil && reason != mq.NoMsgAvailable && reason != cmqc.MQRC_PROPERTY_NOT_AVAILABLE {
		s.log.add(h.name, int32(reason), err)
	}
}

// outcome returns the completion code and the reason that the program gets.
func (s *session) outcome(err error, warning mq.Reason) (int32, mq.Reason) {
	switch {
	case err != nil:
		return cmqc.MQCC_FAILED, s.reasonOf(err)
	case warning != 0:
		return cmqc.MQCC_WARNING, warning
	}
	return cmqc.MQCC_OK, 0
}

// reasonOf returns the reason by which MQI programs know an error.
func (s *session) reasonOf(err error) mq.Reason {
	reason := mq.ReasonOf(err)
	switch reason {
	case mq.ReconnectTimedOut:
		return mq.ReconnectFailed
	case mq.CallInterrupted, mq.BackedOut:
		// Without reconnection the one reason is that the connection is broken, which also leaves the outcome open.
		if s.conn != nil && s.conn.Options().Reconnect == mqi.ReconnectOff && s.conn.Err() != nil {
			return mq.ConnectionBroken
		}
	}
	return reason
}

func (s *session) write(f *frame, code uint32) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return f.write(s.socket, code)
}

// drop ends the connection, which backs out its unit of work, and frees its handles.
func (s *session) drop() {
	s.agent.handles.deleteAll(s)
	s.events.setHandler(nil)
	s.callbacks.reset()
	if s.conn != nil {
		_ = s.conn.Close() // every call has had its outcome, or has nobody left to tell it to
	}
	s.conn, s.scan, s.unit, s.async = nil, nil, unit{}, asyncPuts{}
	clear(s.objects)
}

// A failureLog is the file that TROIKA_MQI_LOG names, or "". It is how a user learns more than a reason code.
type failureLog string

func (l failureLog) add(verb string, code int32, cause error) {
	if l == "" {
		return
	}
	file, err := os.OpenFile(string(l), os.O_WRONLY|os.O_APPEND|os.O_CREATE|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	fmt.Fprintf(file, "%s %s ended with %d: %q\n", time.Now().Format(time.RFC3339), verb, code, cause.Error())
}
