package agent

import (
	"context"
	"sync"
	"time"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
)

const (
	// maxQueuedEvents bounds the events that wait for a program which is making no calls.
	maxQueuedEvents = 64
	// eventInterval is the least time between two MQRC_RECONNECTING of one reconnection.
	eventInterval = time.Second
)

// events tells a connection's event handler, and MQSTAT, how its reconnections go. It never holds one up.
type events struct {
	queue chan *frame

	mu      sync.Mutex
	handler *callback // a copy, or nil
	last    mqi.Event
	told    time.Time
}

func (e *events) setHandler(handler *callback) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.handler = handler
}

// note takes a step of a reconnection.
func (e *events) note(event mqi.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.last = event
	if e.handler == nil ||
		event.Kind == mqi.Reconnecting && event.Attempt > 1 && (time.Since(e.told) < eventInterval || len(e.queue) > 0) {
		return
	}
	e.told = time.Now()
	cbc := e.handler.context(cmqc.MQCBCT_EVENT_CALL)
	switch event.Kind {
	case mqi.Reconnecting:
		cbc.CompCode, cbc.Reason = cmqc.MQCC_WARNING, cmqc.MQRC_RECONNECTING
		cbc.ReconnectDelay = int32(event.Delay.Milliseconds())
	case mqi.Reconnected:
		cbc.CompCode, cbc.Reason = cmqc.MQCC_OK, cmqc.MQRC_RECONNECTED
	default:
		cbc.CompCode, cbc.Reason = cmqc.MQCC_FAILED, cmqc.MQRC_RECONNECT_FAILED
		cbc.ReconnectDelay = cmqc.MQRD_NO_RECONNECT
	}
	f := new(frame)
	e.handler.describe(f, &cbc, nil)
	if len(e.queue) == cap(e.queue) { // the newest says how things stand, so the oldest gives way
		select {
		case <-e.queue:
		default:
		}
	}
	e.queue <- f
}

// forward writes the events until ctx ends.
func (e *events) forward(ctx context.Context, write func(*frame, uint32) error) {
	for {
		select {
		case f := <-e.queue:
			_ = write(f, codeEvent) // the session notices a broken socket
		case <-ctx.Done():
			return
		}
	}
}

// status returns how the last reconnection stands or, if cause is set, why its last attempt failed.
func (e *events) status(cause bool) (completion int32, reason mq.Reason) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch kind := e.last.Kind; {
	case kind != mqi.Reconnecting && kind != mqi.ReconnectFailed:
		return cmqc.MQCC_OK, 0
	case cause:
		return cmqc.MQCC_FAILED, mq.ReasonOf(e.last.Err)
	case kind == mqi.Reconnecting:
		return cmqc.MQCC_WARNING, mq.Reconnecting
	}
	return cmqc.MQCC_FAILED, mq.ReconnectFailed
}
