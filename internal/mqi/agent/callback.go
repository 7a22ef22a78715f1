package agent

import (
	"slices"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
)

// The states of a connection's consumers, as the library knows them.
const (
	stopped = iota
	started
	suspended
)

// callbacks holds what MQCB has registered on a connection, and what MQCTL has made of it.
type callbacks struct {
	consumers []*consumer
	handler   *callback // of events, or nil
	state     int32
	ended     mq.Reason // why the agent has stopped the connection
	// failIfQuiescing and connectionArea are those of the last MQCTL.
	failIfQuiescing bool
	connectionArea  uint64

	due     []func() // the calls that wait for the running callback to return
	running bool
	nested  *call // serves the calls that a callback makes
	next    int   // the consumer whose turn it is
	woken   chan struct{}
}

// A callback is a function of the program's.
type callback struct {
	cbd            cmqc.MQCBD
	handle         int32 // of a consumer's object
	connectionArea uint64
	state          int32 // an MQCS
	started        bool  // it has had its turn for MQCBCT_START_CALL, and not yet that for MQCBCT_STOP_CALL
}

// wake makes the running or the next dispatch reply.
func (b *callbacks) wake() {
	select {
	case b.woken <- struct{}{}:
	default:
	}
}

func (b *callbacks) reset() { b.consumers, b.handler, b.state, b.due = nil, nil, stopped, nil }

func (b *callbacks) consumerOf(o *object) *consumer {
	if i := slices.IndexFunc(b.consumers, func(k *consumer) bool { return k.object == o }); i >= 0 {
		return b.consumers[i]
	}
	return nil
}

func (k *callback) context(callType int32) cmqc.MQCBC {
	cbc := cmqc.MQCBC_DEFAULT
	cbc.Version, cbc.CallType, cbc.Hobj, cbc.State = cmqc.MQCBC_VERSION_2, callType, k.handle, k.state
	cbc.CallbackArea, cbc.ConnectionArea = k.cbd.CallbackArea, k.connectionArea
	return cbc
}

// describe writes the parts of a call to the function. g is nil unless it has a message.
func (k *callback) describe(f *frame, cbc *cmqc.MQCBC, g *getCall) {
	f.addHandle(int64(k.cbd.CallbackFunction))
	f.add(cmqc.Bytes(cbc))
	if g == nil {
		f.add(nil)
		f.add(nil)
		f.add(nil)
		return
	}
	f.add(cmqc.Bytes(&g.md))
	f.add(cmqc.Bytes(&g.gmo))
	f.addData(g.data)
}

// invoke calls a function, and serves its calls until it returns.
func (s *session) invoke(k *callback, cbc cmqc.MQCBC, g *getCall) {
	b := &s.callbacks
	if b.nested == nil {
		b.nested = new(call)
	}
	cbc.ConnectionArea = b.connectionArea
	k.describe(&b.nested.reply, &cbc, g)
	b.running = true
	if s.write(&b.nested.reply, codeCallback) == nil && s.serveUntilReturn(b.nested) {
		left := load(&b.nested.request, 0, cbc)
		if left.CallbackArea != cbc.CallbackArea {
			k.cbd.CallbackArea = left.CallbackArea
		}
		if left.ConnectionArea != cbc.ConnectionArea {
			b.connectionArea = left.ConnectionArea
		}
		s.shareHandler()
	}
	b.running = false
}

// shareHandler gives the goroutine that reconnects a copy of the event handler.
func (s *session) shareHandler() {
	var handler *callback
	if b := &s.callbacks; b.handler != nil && b.handler.state == cmqc.MQCS_NONE {
		handler = new(*b.handler)
		handler.connectionArea = b.connectionArea
	}
	s.events.setHandler(handler)
}

// notify has a function called for a change in its life, if its descriptor has the option that asks for that.
func (s *session) notify(k *callback, option, callType int32) {
	if k.cbd.Options&option != 0 {
		s.callbacks.due = append(s.callbacks.due, func() { s.invoke(k, k.context(callType), nil) })
	}
}

// makeDueCalls makes the calls that are due, unless a callback is running: callbacks never nest.
func (s *session) makeDueCalls() {
	for b := &s.callbacks; len(b.due) > 0 && !b.running && s.ctx.Err() == nil; {
		next := b.due[0]
		b.due = b.due[1:]
		next()
	}
}

const callbackOptions = cmqc.MQCBDO_START_CALL | cmqc.MQCBDO_STOP_CALL | cmqc.MQCBDO_REGISTER_CALL |
	cmqc.MQCBDO_DEREGISTER_CALL | cmqc.MQCBDO_FAIL_IF_QUIESCING | cmqc.MQCBDO_EVENT_CALL | cmqc.MQCBDO_MC_EVENT_CALL

var errNotRegistered = mq.Reason(cmqc.MQRC_CALLBACK_NOT_REGISTERED)

// manageCallback is MQCB.
func manageCallback(s *session, c *call) error {
	operation, cbd := c.integer(0), load(&c.request, 1, cmqc.MQCBD_DEFAULT)
	registers := operation&cmqc.MQOP_REGISTER != 0
	if err := checkCallback(operation, &cbd, len(c.part(1)) > 0); err != nil {
		return err
	}
	if cbd.CallbackType == cmqc.MQCBT_EVENT_HANDLER {
		return s.manageHandler(operation, &cbd)
	}
	o, err := s.object(c.integer(2))
	if err == nil && registers {
		err = s.register(o, &cbd, &c.request)
	}
	if err != nil {
		return err
	}
	switch k := s.callbacks.consumerOf(o); {
	case k == nil:
		return errNotRegistered
	case operation == cmqc.MQOP_DEREGISTER:
		s.deregister(k)
	case operation&cmqc.MQOP_SUSPEND != 0:
		k.state = cmqc.MQCS_SUSPENDED
	default:
		k.resume()
	}
	return nil
}

func checkCallback(operation int32, cbd *cmqc.MQCBD, given bool) error {
	operations := []int32{cmqc.MQOP_REGISTER, cmqc.MQOP_DEREGISTER, cmqc.MQOP_SUSPEND, cmqc.MQOP_RESUME,
		cmqc.MQOP_REGISTER | cmqc.MQOP_SUSPEND, cmqc.MQOP_REGISTER | cmqc.MQOP_RESUME}
	switch {
	case !slices.Contains(operations, operation):
		return mq.Errorf(cmqc.MQRC_OPERATION_ERROR, "%#x is no operation of MQCB", operation)
	case cbd.CallbackType != cmqc.MQCBT_MESSAGE_CONSUMER && cbd.CallbackType != cmqc.MQCBT_EVENT_HANDLER:
		return mq.Errorf(cmqc.MQRC_CALLBACK_TYPE_ERROR, "%d is no CallbackType", cbd.CallbackType)
	case operation&cmqc.MQOP_REGISTER == 0:
		return nil
	case !given:
		return mq.Reason(cmqc.MQRC_CBD_ERROR)
	case cbd.CallbackFunction == 0:
		return mq.Errorf(cmqc.MQRC_CALLBACK_ROUTINE_ERROR, "the MQCBD has no CallbackFunction")
	case cbd.Options&^callbackOptions != 0:
		return mq.Errorf(cmqc.MQRC_CBD_OPTIONS_ERROR, "%#x are not options of an MQCBD", cbd.Options)
	case cbd.MaxMsgLength < cmqc.MQCBD_FULL_MSG_LENGTH:
		return mq.Errorf(cmqc.MQRC_MAX_MSG_LENGTH_ERROR, "MaxMsgLength is %d", cbd.MaxMsgLength)
	}
	return nil
}

func (s *session) manageHandler(operation int32, cbd *cmqc.MQCBD) error {
	b := &s.callbacks
	defer s.shareHandler()
	switch {
	case operation&cmqc.MQOP_REGISTER != 0 && b.handler != nil:
		b.handler.cbd = *cbd
	case operation&cmqc.MQOP_REGISTER != 0:
		b.handler = &callback{cbd: *cbd}
		s.notify(b.handler, cmqc.MQCBDO_REGISTER_CALL, cmqc.MQCBCT_REGISTER_CALL)
	case b.handler == nil:
		return errNotRegistered
	case operation == cmqc.MQOP_DEREGISTER:
		s.deregisterHandler()
		return nil
	}
	if b.handler.state = cmqc.MQCS_NONE; operation&cmqc.MQOP_SUSPEND != 0 {
		b.handler.state = cmqc.MQCS_SUSPENDED
	}
	return nil
}

func (s *session) deregisterHandler() {
	if b := &s.callbacks; b.handler != nil {
		s.notify(b.handler, cmqc.MQCBDO_DEREGISTER_CALL, cmqc.MQCBCT_DEREGISTER_CALL)
		b.handler = nil
	}
}

// control is MQCTL.
func control(s *session, c *call) error {
	b := &s.callbacks
	err := s.control(c.integer(0), load(&c.request, 1, cmqc.MQCTLO_DEFAULT))
	s.makeDueCalls()
	c.reply.addInteger(b.state)
	return err
}

func (s *session) control(operation int32, ctlo cmqc.MQCTLO) error {
	b := &s.callbacks
	if err := checkOptions("MQCTLO", ctlo.Options, cmqc.MQCTLO_THREAD_AFFINITY|cmqc.MQCTLO_FAIL_IF_QUIESCING); err != nil {
		return err
	}
	switch operation {
	case cmqc.MQOP_START, cmqc.MQOP_START_WAIT:
		if b.running {
			return mq.Errorf(mq.EnvironmentError, "a callback cannot start its own connection")
		}
		if err := s.conn.Err(); err != nil {
			return err
		}
		b.state, b.connectionArea = started, ctlo.ConnectionArea
		b.failIfQuiescing = ctlo.Options&cmqc.MQCTLO_FAIL_IF_QUIESCING != 0
		s.shareHandler()
		s.startConsumers()
	case cmqc.MQOP_STOP:
		s.stopConsumers()
	case cmqc.MQOP_SUSPEND, cmqc.MQOP_RESUME:
		if b.state == stopped {
			return s.conn.Err() // there is nothing to suspend or resume
		}
		if b.state = suspended; operation == cmqc.MQOP_RESUME {
			b.state = started
		}
	default:
		return mq.Errorf(cmqc.MQRC_OPERATION_ERROR, "%#x is no operation of MQCTL", operation)
	}
	return nil
}

// startConsumers gives the consumers that have yet to have it their MQCBCT_START_CALL.
func (s *session) startConsumers() {
	for _, k := range s.callbacks.consumers {
		if !k.started {
			k.started = true
			k.restartWait()
			s.notify(&k.callback, cmqc.MQCBDO_START_CALL, cmqc.MQCBCT_START_CALL)
		}
	}
}

func (s *session) stopConsumers() {
	s.callbacks.state = stopped
	for _, k := range s.callbacks.consumers {
		s.stop(k)
	}
}

func (s *session) stop(k *consumer) {
	if k.started {
		k.started = false
		s.notify(&k.callback, cmqc.MQCBDO_STOP_CALL, cmqc.MQCBCT_STOP_CALL)
	}
}
