package agent

import (
	"cmp"
	"context"
	"errors"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
	"github.com/troika-mq/troika/internal/wire"
)

// A subscription is what one MQSUB has opened. Its own handle and that of its managed queue share an mqi.Queue, which
// is closed with the last of them.
type subscription struct {
	own     *object
	durable bool
	handles int
}

func (o *object) isSubscription() bool { return o.subscription != nil && o.subscription.own == o }

const (
	subscribeActions = cmqc.MQSO_CREATE | cmqc.MQSO_RESUME | cmqc.MQSO_ALTER
	subscribeOptions = subscribeActions | cmqc.MQSO_DURABLE | cmqc.MQSO_MANAGED | cmqc.MQSO_FAIL_IF_QUIESCING |
		cmqc.MQSO_FIXED_USERID | cmqc.MQSO_NEW_PUBLICATIONS_ONLY | cmqc.MQSO_WILDCARD_TOPIC | cmqc.MQSO_NO_MULTICAST |
		cmqc.MQSO_SCOPE_QMGR | cmqc.MQSO_READ_AHEAD | cmqc.MQSO_NO_READ_AHEAD
)

// subscribe is MQSUB.
func subscribe(s *session, c *call) error {
	sd := load(&c.request, 1, cmqc.MQSD_DEFAULT)
	t, err := subscriptionTarget(&sd, &c.request)
	if err != nil {
		return err
	}
	queueHandle := c.integer(0)
	if sd.Options&cmqc.MQSO_MANAGED == 0 && (sd.Options&cmqc.MQSO_CREATE != 0 || queueHandle != cmqc.MQHO_NONE) {
		o, err := s.object(queueHandle)
		if err != nil {
			return err
		}
		t.Subscribe.Queue = o.Name()
	}
	q, err := s.openSubscription(t, sd.Options&subscribeActions)
	if err != nil {
		return err
	}
	sub := &subscription{durable: sd.Options&cmqc.MQSO_DURABLE != 0 || sd.Options&cmqc.MQSO_CREATE == 0, handles: 1}
	sub.own = &object{Queue: q, target: t, subscription: sub}
	if t.Subscribe.Queue == "" {
		queueHandle = s.add(&object{Queue: q, target: t, subscription: sub})
		sub.handles++
		sd.Options |= cmqc.MQSO_MANAGED // a program that resumes learns what it has got
	}
	if sub.durable {
		sd.Options |= cmqc.MQSO_DURABLE
	}
	c.reply.addInteger(queueHandle)
	c.reply.addInteger(s.add(sub.own))
	describeString(&sd.ResObjectString, t.TopicString)
	store(c, 1, &sd)
	for range 4 {
		c.reply.add(nil)
	}
	c.reply.addText(t.TopicString)
	return nil
}

func subscriptionTarget(sd *cmqc.MQSD, r *request) (t mqi.Target, err error) {
	t = mqi.Target{
		Type: mq.ObjectTopic, Name: cmqc.Text(sd.ObjectName[:]), Options: mq.OpenInputShared | mq.OpenBrowse,
		Subscribe: wire.Subscribe{Version: 1},
	}
	if sd.Options&cmqc.MQSO_DURABLE != 0 {
		t.Subscribe.Flags = wire.SubscribeDurable
	}
	var errs [3]error
	t.TopicString, errs[0] = stringOf(&sd.ObjectString, r.part(2), cmqc.MQRC_OBJECT_STRING_ERROR)
	t.Subscribe.Name, errs[1] = stringOf(&sd.SubName, r.part(3), mq.SubNameError)
	t.Selector, errs[2] = stringOf(&sd.SelectionString, r.part(5), cmqc.MQRC_SELECTION_STRING_ERROR)
	switch {
	case sd.Options&subscribeActions == 0:
		return t, mq.Errorf(mq.OptionsError, "MQSUB needs MQSO_CREATE, MQSO_RESUME or MQSO_ALTER")
	case sd.Options&cmqc.MQSO_CREATE == 0 && t.Subscribe.Name == "":
		return t, mq.Errorf(mq.SubNameError, "only a subscription that has a name can be resumed")
	// The Python bindings start from a PubPriority of MQPRI_PRIORITY_AS_Q_DEF, and pymqi from a SubLevel of 0.
	case sd.SubExpiry != mq.ExpiryUnlimited || sd.SubLevel != 0 && sd.SubLevel != 1 || len(r.part(4)) > 0 ||
		sd.PubPriority != cmqc.MQPRI_PRIORITY_AS_PUBLISHED && sd.PubPriority != cmqc.MQPRI_PRIORITY_AS_Q_DEF:
		return t, mq.Errorf(mq.FunctionNotSupported, "SubExpiry, SubLevel, SubUserData and PubPriority are not supported")
	}
	return t, cmp.Or(checkOptions("MQSD", sd.Options, subscribeOptions), cmp.Or(errs[:]...))
}

// openSubscription makes or resumes a subscription, as the actions allow.
func (s *session) openSubscription(t mqi.Target, actions int32) (*mqi.Queue, error) {
	if t.Subscribe.Name == "" {
		return s.conn.Open(s.ctx, t)
	}
	existing := mqi.Target{Type: t.Type, Options: t.Options, Subscribe: wire.Subscribe{Version: 1, Name: t.Subscribe.Name}}
	q, err := s.conn.Open(s.ctx, existing)
	switch {
	case errors.Is(err, mq.NoSubscription) && actions&cmqc.MQSO_CREATE != 0:
		return s.conn.Open(s.ctx, t)
	case actions == cmqc.MQSO_CREATE && errors.Is(err, mq.SubscriptionInUse):
		return nil, mq.SubAlreadyExists
	case err != nil, actions&cmqc.MQSO_RESUME != 0 && actions&cmqc.MQSO_ALTER == 0:
		return q, err
	}
	if err := q.Close(s.ctx); err != nil || actions == cmqc.MQSO_CREATE {
		return nil, cmp.Or(err, error(mq.SubAlreadyExists))
	}
	if q, err = s.conn.Open(s.ctx, t); errors.Is(err, mq.SubAlreadyExists) {
		return nil, mq.Errorf(cmqc.MQRC_ALTER_SUB_ERROR, "%v", err)
	}
	return q, err
}

// close closes one of the subscription's handles.
func (sub *subscription) close(ctx context.Context, o *object, options int32) error {
	switch {
	case options == cmqc.MQCO_NONE, o == sub.own && options == cmqc.MQCO_KEEP_SUB && sub.durable:
	case o == sub.own && options == cmqc.MQCO_REMOVE_SUB:
		if err := o.CloseWith(ctx, mq.CloseRemoveSub); err != nil {
			return err
		}
	default:
		return mq.Errorf(mq.OptionNotValidForType, "the close options %#x are not for this handle", options)
	}
	if sub.handles--; sub.handles > 0 {
		return nil
	}
	return o.Close(ctx)
}

// requestPublications is MQSUBRQ.
func requestPublications(s *session, c *call) error {
	switch o := s.objects[c.integer(0)]; {
	case o == nil || !o.isSubscription():
		return mq.HObjError
	case c.integer(1) != cmqc.MQSR_ACTION_PUBLICATION:
		return mq.Errorf(cmqc.MQRC_ACTION_ERROR, "%d is no action of MQSUBRQ", c.integer(1))
	}
	sro := load(&c.request, 2, cmqc.MQSRO_DEFAULT)
	if err := checkOptions("MQSRO", sro.Options, cmqc.MQSRO_FAIL_IF_QUIESCING); err != nil {
		return err
	}
	return mq.Errorf(cmqc.MQRC_NO_RETAINED_MSG, "no publication is retained")
}
