package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
)

// retryInterval is how often a consumer that is suspended for a passing cause tries again.
const retryInterval = time.Second

// A consumer is a callback for the messages of one queue.
type consumer struct {
	callback
	object *object
	md     cmqc.MQMD
	gmo    cmqc.MQGMO
	// ownHandle is the message handle that was made for it, if any.
	ownHandle int64

	// quietUntil is when it is told that there is no message, or zero for never.
	quietUntil time.Time
	// hindrance is why it is suspended for the time being, and retryAt is when it tries again.
	hindrance mq.Reason
	retryAt   time.Time
}

// register makes or replaces an object's consumer.
func (s *session) register(o *object, cbd *cmqc.MQCBD, r *request) error {
	if len(r.part(4)) == 0 {
		return mq.Errorf(mq.GMOError, "a message consumer needs an MQGMO")
	}
	k := &consumer{
		callback: callback{cbd: *cbd, handle: o.handle}, object: o,
		md: load(r, 3, cmqc.MQMD_DEFAULT), gmo: load(r, 4, cmqc.MQGMO_DEFAULT),
	}
	if len(r.part(3)) == 0 {
		k.md.Version = cmqc.MQMD_VERSION_2
	}
	if err := k.check(s); err != nil {
		return err
	}
	b := &s.callbacks
	if old := b.consumerOf(o); old != nil {
		k.started, k.ownHandle = old.started, old.ownHandle
		*old = *k
		return nil
	}
	b.consumers = append(b.consumers, k)
	s.notify(&k.callback, cmqc.MQCBDO_REGISTER_CALL, cmqc.MQCBCT_REGISTER_CALL)
	return nil
}

// check refuses at once what each get would be refused for.
func (k *consumer) check(s *session) error {
	const input = mq.OpenInputAsQueue | mq.OpenInputShared | mq.OpenInputExclusive
	options, open := mq.GetOptions(k.gmo.Options), k.object.target.Options
	switch {
	case options&(mq.GetUnderCursor|mq.GetBrowseUnderCursor|mq.GetUnlock) != 0:
		return mq.Errorf(mq.OptionsError, "a consumer cannot have the get options %#x", options)
	case options&browseOptions != 0 && open&mq.OpenBrowse == 0:
		return mq.NotOpenForBrowse
	case options&browseOptions == 0 && open&input == 0:
		return mq.NotOpenForInput
	case k.gmo.MsgHandle != cmqc.MQHM_NONE && !s.agent.handles.has(s, k.gmo.MsgHandle):
		return mq.Reason(cmqc.MQRC_HMSG_ERROR)
	}
	return (&getCall{md: k.md, gmo: k.gmo}).check()
}

func (s *session) deregister(k *consumer) {
	b := &s.callbacks
	b.consumers = slices.DeleteFunc(b.consumers, func(other *consumer) bool { return other == k })
	s.stop(k)
	s.notify(&k.callback, cmqc.MQCBDO_DEREGISTER_CALL, cmqc.MQCBCT_DEREGISTER_CALL)
	k.state = cmqc.MQCS_STOPPED
	if k.ownHandle != cmqc.MQHM_NONE { // a running callback may still be reading it
		b.due = append(b.due, func() { _ = s.agent.handles.delete(s, k.ownHandle) })
	}
}

func (k *consumer) resume() {
	k.state, k.hindrance = cmqc.MQCS_NONE, 0
	k.restartWait()
}

// waits reports whether the consumer has a wait interval.
func (k *consumer) waits() bool { return k.gmo.Options&cmqc.MQGMO_WAIT != 0 && k.gmo.WaitInterval != 0 }

func (k *consumer) restartWait() {
	if k.quietUntil = (time.Time{}); k.waits() && k.gmo.WaitInterval > 0 {
		k.quietUntil = time.Now().Add(time.Duration(k.gmo.WaitInterval) * time.Millisecond)
	}
}

// active reports whether the consumer wants messages, if not perhaps at this moment.
func (k *consumer) active() bool {
	return k.state == cmqc.MQCS_NONE || k.state == cmqc.MQCS_SUSPENDED_TEMPORARY
}

// nextGet returns a get for the consumer's next message, with no wait.
func (k *consumer) nextGet(s *session) (g *getCall, err error) {
	g = &getCall{object: k.object, md: k.md, gmo: k.gmo, room: k.cbd.MaxMsgLength}
	if g.room == cmqc.MQCBD_FULL_MSG_LENGTH {
		g.room = mq.MaxMessageLength
	}
	if g.gmo.Options&cmqc.MQGMO_BROWSE_FIRST != 0 {
		g.gmo.Options &^= cmqc.MQGMO_BROWSE_NEXT
	}
	if s.callbacks.failIfQuiescing || k.cbd.Options&cmqc.MQCBDO_FAIL_IF_QUIESCING != 0 {
		g.gmo.Options |= cmqc.MQGMO_FAIL_IF_QUIESCING
	}
	// The program need not give a handle, nor keep one that it has given.
	wanted := g.gmo.MsgHandle != cmqc.MQHM_NONE || g.gmo.Options&cmqc.MQGMO_PROPERTIES_IN_HANDLE != 0
	if handles := &s.agent.handles; wanted && !handles.has(s, g.gmo.MsgHandle) {
		if !handles.has(s, k.ownHandle) {
			if k.ownHandle, err = handles.create(s, true); err != nil {
				return g, err
			}
		}
		g.gmo.Version, g.gmo.MsgHandle = cmqc.MQGMO_VERSION_4, k.ownHandle
	}
	err = g.prepare(s)
	g.raw.Wait = 0
	// The consumer must hear that gets are allowed before a message is taken, so this get asks for one that nobody has.
	if k.hindrance == mq.GetInhibited {
		g.raw.GMO.Match, g.raw.MD.MsgID = g.raw.GMO.Match|mq.MatchMsgID, newID()
	}
	return g, err
}

// deliver calls the consumer with a message.
func (k *consumer) deliver(s *session, g *getCall) {
	callType := int32(cmqc.MQCBCT_MSG_REMOVED)
	if g.warning == mq.TruncatedMsgFailed {
		callType, k.state = cmqc.MQCBCT_MSG_NOT_REMOVED, cmqc.MQCS_SUSPENDED_USER_ACTION
	} else if mq.GetOptions(g.gmo.Options)&browseOptions != 0 {
		callType = cmqc.MQCBCT_MSG_NOT_REMOVED
		if k.gmo.Options&cmqc.MQGMO_BROWSE_NEXT != 0 { // with both options, only the first get starts at the head
			k.gmo.Options &^= cmqc.MQGMO_BROWSE_FIRST
		}
	}
	cbc := k.context(callType)
	completion, reason := s.outcome(nil, g.warning)
	cbc.CompCode, cbc.Reason, cbc.DataLength, cbc.BufferLength = completion, int32(reason), g.length, int32(len(g.data))
	s.invoke(&k.callback, cbc, g)
	if k.restartWait(); !k.waits() {
		k.quietUntil = time.Now() // it is told once when the queue has run dry
	}
}

// tell calls a function with an event.
func (s *session) tell(k *callback, completion int32, reason mq.Reason) {
	cbc := k.context(cmqc.MQCBCT_EVENT_CALL)
	cbc.CompCode, cbc.Reason = completion, int32(reason)
	s.invoke(k, cbc, nil)
}

// take acts on the outcome of one of the consumer's gets. It reports whether there may be more to get.
func (k *consumer) take(s *session, g *getCall, err error) bool {
	if errors.Is(err, context.Canceled) && mqi.ReasonOf(err) == 0 {
		return false
	}
	err = g.finish(s, err)
	reason := s.reasonOf(err)
	if k.state == cmqc.MQCS_SUSPENDED_TEMPORARY && (err == nil || reason == mq.NoMsgAvailable) {
		inhibited := k.hindrance == mq.GetInhibited
		if k.resume(); inhibited {
			s.tell(&k.callback, cmqc.MQCC_OK, cmqc.MQRC_GET_ENABLED)
			return true
		}
	}
	switch {
	case err == nil:
		k.deliver(s, g)
	case reason != mq.NoMsgAvailable:
		s.log.add("A consumer's get", int32(reason), err)
		k.fail(s, reason)
	case !k.quietUntil.IsZero() && !time.Now().Before(k.quietUntil):
		s.tell(&k.callback, cmqc.MQCC_FAILED, reason)
		k.restartWait()
	}
	return err == nil
}

// fail suspends the consumer, or stops the connection, as the reason requires.
func (k *consumer) fail(s *session, reason mq.Reason) {
	switch reason {
	case mq.GetInhibited, mq.BackedOut, mq.CallInterrupted:
		known := k.hindrance == reason
		k.state, k.hindrance, k.retryAt = cmqc.MQCS_SUSPENDED_TEMPORARY, reason, time.Now().Add(retryInterval)
		if !known {
			s.tell(&k.callback, cmqc.MQCC_FAILED, reason)
		}
	case mq.QMgrQuiescing, mq.ConnectionQuiescing:
		s.endDispatch(reason)
	default:
		if s.conn == nil || s.conn.Err() != nil {
			s.endDispatch(reason)
			return
		}
		k.state = cmqc.MQCS_SUSPENDED_USER_ACTION
		s.tell(&k.callback, cmqc.MQCC_FAILED, reason)
	}
}
