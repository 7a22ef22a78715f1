package agent

import (
	"cmp"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
)

// asyncPuts follows a connection's asynchronous puts, and counts their outcomes for MQSTAT.
type asyncPuts struct {
	pending []*asyncPut // oldest first; the connection's window bounds those without an outcome
	inUnit  int         // how many of them belong to the present unit of work

	successes, warnings, failures int32
	first                         *asyncPut // the first that failed, or else the first with a warning
}

type asyncPut struct {
	confirm                            mqi.Confirm
	target                             *mqi.Target
	resolvedName, resolvedQueueManager string
	inUnit                             bool

	completion int32
	reason     mq.Reason
}

// send starts a put. An error means that nothing was sent, and is the call's own.
func (a *asyncPuts) send(s *session, p *putCall, t *mqi.Target, start func(*mqi.Confirm) error) error {
	for len(a.pending) > 0 && a.pending[0].ended() {
		if err := a.takeOldest(s); err != nil {
			return err
		}
	}
	put := &asyncPut{
		target: t, resolvedName: p.reply.ResolvedName, resolvedQueueManager: p.reply.ResolvedQueueManager,
		inUnit: p.Options&mq.PutSyncpoint != 0,
	}
	if err := start(&put.confirm); err != nil {
		return err
	}
	if a.pending = append(a.pending, put); put.inUnit {
		a.inUnit++
	}
	return nil
}

func (p *asyncPut) ended() bool {
	select {
	case <-p.confirm.Done():
		return true
	default:
		return false
	}
}

// takeOldest waits for the outcome of the oldest put, and counts it. It fails only if the program has gone.
func (a *asyncPuts) takeOldest(s *session) error {
	put := a.pending[0]
	_, err := put.confirm.Wait(s.ctx)
	if s.ctx.Err() != nil {
		return s.ctx.Err()
	}
	a.pending[0], a.pending = nil, a.pending[1:]
	if put.inUnit {
		a.inUnit--
		s.unit.refusal = cmp.Or(s.unit.refusal, err)
	}
	switch put.completion, put.reason = s.outcome(err, put.confirm.Warning()); put.completion {
	case cmqc.MQCC_OK:
		a.successes++
		return nil
	case cmqc.MQCC_WARNING:
		a.warnings++
	default:
		a.failures++
		s.log.add("An asynchronous put", int32(put.reason), err)
	}
	if a.first == nil || a.first.completion < put.completion {
		a.first = put
	}
	return nil
}

// settle waits for every outcome.
func (a *asyncPuts) settle(s *session) (err error) {
	for len(a.pending) > 0 && err == nil {
		err = a.takeOldest(s)
	}
	return err
}

// settleUnit waits for the outcomes of the unit's puts.
func (a *asyncPuts) settleUnit(s *session) (err error) {
	for a.inUnit > 0 && err == nil {
		err = a.takeOldest(s)
	}
	return err
}

// leaveUnit is for a backout, after which the unit's puts concern no later unit.
func (a *asyncPuts) leaveUnit() {
	for _, put := range a.pending {
		put.inUnit = false
	}
	a.inUnit = 0
}

// status is MQSTAT.
func status(s *session, c *call) error {
	given, sts := load(&c.request, 1, cmqc.MQSTS_DEFAULT), cmqc.MQSTS_DEFAULT
	sts.Version, sts.ObjectString, sts.SubName = given.Version, given.ObjectString, given.SubName
	subject := &asyncPut{target: &mqi.Target{Type: mq.ObjectQueue}}
	switch kind := c.integer(0); kind {
	case cmqc.MQSTAT_TYPE_ASYNC_ERROR:
		a := &s.async
		if err := a.settle(s); err != nil {
			return err
		}
		sts.PutSuccessCount, sts.PutWarningCount, sts.PutFailureCount = a.successes, a.warnings, a.failures
		subject, *a = cmp.Or(a.first, subject), asyncPuts{}
	case cmqc.MQSTAT_TYPE_RECONNECTION, cmqc.MQSTAT_TYPE_RECONNECTION_ERROR:
		subject.completion, subject.reason = s.events.status(kind == cmqc.MQSTAT_TYPE_RECONNECTION_ERROR)
		name := s.conn.QueueManager()
		subject.target, subject.resolvedQueueManager = &mqi.Target{Type: mq.ObjectQueueManager, QueueManager: name}, name
	default:
		return mq.Errorf(cmqc.MQRC_STAT_TYPE_ERROR, "%d is no type of status", kind)
	}
	t := subject.target
	sts.CompCode, sts.Reason = subject.completion, int32(subject.reason)
	sts.ObjectType, sts.OpenOptions = int32(t.Type), int32(t.Options)
	cmqc.SetText(sts.ObjectName[:], t.Name)
	cmqc.SetText(sts.ObjectQMgrName[:], t.QueueManager)
	cmqc.SetText(sts.ResolvedObjectName[:], subject.resolvedName)
	cmqc.SetText(sts.ResolvedQMgrName[:], subject.resolvedQueueManager)
	describeString(&sts.ObjectString, t.TopicString)
	describeString(&sts.SubName, "")
	store(c, 1, &sts)
	c.reply.addText(t.TopicString)
	return nil
}
