package agent

import (
	"cmp"
	"context"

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
	subscribeTerms   = int32(mq.AllSubscriptionOptions)
	subscribeOptions = subscribeActions | subscribeTerms | cmqc.MQSO_DURABLE | cmqc.MQSO_MANAGED |
		cmqc.MQSO_FAIL_IF_QUIESCING | cmqc.MQSO_NEW_PUBLICATIONS_ONLY | cmqc.MQSO_WILDCARD_TOPIC | cmqc.MQSO_NO_MULTICAST |
		cmqc.MQSO_SCOPE_QMGR | cmqc.MQSO_READ_AHEAD | cmqc.MQSO_NO_READ_AHEAD | cmqc.MQSO_ALTERNATE_USER_AUTHORITY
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
		if t.Subscribe.Queue = o.Name(); o.target.Type != mq.ObjectQueue || o.target.QueueManager != "" &&
			o.target.QueueManager != s.conn.QueueManager() {
			return mq.Errorf(mq.HObjError, "a subscription's queue must be a local queue")
		}
	}
	q, err := s.conn.Open(s.ctx, t)
	if err != nil {
		return err
	}
	opened := q.Opened()
	sub := &subscription{durable: opened.Subscription.Flags&wire.SubscribeDurable != 0, handles: 1}
	sub.own = &object{Queue: q, target: t, subscription: sub}
	if opened.Subscription.Queue == "" {
		queueHandle = s.add(&object{Queue: q, target: t, subscription: sub})
		sub.handles++
	}
	c.reply.addInteger(queueHandle)
	c.reply.addInteger(s.add(sub.own))
	describeSubscription(c, &sd, &opened)
	return nil
}

func subscriptionTarget(sd *cmqc.MQSD, r *request) (t mqi.Target, err error) {
	t = mqi.Target{Type: mq.ObjectTopic, Name: cmqc.Text(sd.ObjectName[:]), Options: mq.OpenInputShared | mq.OpenBrowse}
	s := &t.Subscribe
	*s = wire.Subscribe{Version: 2, Actions: mq.SubscribeActions(sd.Options & subscribeActions), Terms: termsOf(sd)}
	if sd.Options&cmqc.MQSO_DURABLE != 0 {
		s.Flags |= wire.SubscribeDurable
	}
	if sd.Options&cmqc.MQSO_NEW_PUBLICATIONS_ONLY != 0 {
		s.Flags |= wire.SubscribeNewOnly
	}
	if sd.Options&cmqc.MQSO_ALTERNATE_USER_AUTHORITY != 0 {
		t.Options, t.AlternateUser = t.Options|mq.OpenAlternateUser, cmqc.Text(sd.AlternateUserId[:])
	}
	var errs [4]error
	t.TopicString, errs[0] = stringOf(&sd.ObjectString, r.part(2), cmqc.MQRC_OBJECT_STRING_ERROR)
	s.Name, errs[1] = stringOf(&sd.SubName, r.part(3), mq.SubNameError)
	s.Terms.UserData, errs[2] = stringOf(&sd.SubUserData, r.part(4), mq.SubUserDataError)
	t.Selector, errs[3] = stringOf(&sd.SelectionString, r.part(5), cmqc.MQRC_SELECTION_STRING_ERROR)
	switch {
	case s.Actions == 0:
		return t, mq.Errorf(mq.OptionsError, "MQSUB needs MQSO_CREATE, MQSO_RESUME or MQSO_ALTER")
	case several(sd.Options & (cmqc.MQSO_WILDCARD_CHAR | cmqc.MQSO_WILDCARD_TOPIC)):
		return t, mq.Errorf(mq.OptionsError, "a subscription has one kind of wildcard")
	case sd.Options&cmqc.MQSO_CREATE == 0 && s.Name == "":
		return t, mq.Errorf(mq.SubNameError, "only a subscription that has a name can be resumed")
	case sd.SubLevel != 0 && sd.SubLevel != 1: // pymqi starts from 0
		return t, mq.Errorf(mq.FunctionNotSupported, "no subscription intercepts publications, so SubLevel must be 1")
	}
	return t, cmp.Or(checkOptions("MQSD", sd.Options, subscribeOptions), cmp.Or(errs[:]...))
}

// termsOf makes up the correlation id of a new subscription, unless the program sets it.
func termsOf(sd *cmqc.MQSD) mq.SubscriptionTerms {
	t := mq.SubscriptionTerms{
		Options: mq.SubscriptionOptions(sd.Options & subscribeTerms), Priority: sd.PubPriority, Expiry: sd.SubExpiry,
		CorrelID: mq.ID(sd.SubCorrelId),
	}
	if t.Options&mq.SubscribeSetCorrelID == 0 {
		t.CorrelID = newID()
	}
	if t.Options&mq.SubscribeSetIdentity != 0 {
		t.AccountingToken, t.ApplIdentityData = sd.PubAccountingToken, cmqc.Text(sd.PubApplIdentityData[:])
	}
	return t
}

// describeSubscription adds the MQSD and its strings to the reply. A program that resumes learns all the terms.
func describeSubscription(c *call, sd *cmqc.MQSD, opened *mqi.Opened) {
	t := &opened.Subscription.Terms
	var userData, selector string
	if sd.Options&cmqc.MQSO_RESUME != 0 {
		const described = cmqc.MQSO_MANAGED | cmqc.MQSO_DURABLE | cmqc.MQSO_PUBLICATIONS_ON_REQUEST |
			cmqc.MQSO_ANY_USERID | cmqc.MQSO_FIXED_USERID | cmqc.MQSO_WILDCARD_CHAR | cmqc.MQSO_WILDCARD_TOPIC
		sd.Options = sd.Options&^described | int32(t.Options)
		if opened.Subscription.Queue == "" {
			sd.Options |= cmqc.MQSO_MANAGED
		}
		if opened.Subscription.Flags&wire.SubscribeDurable != 0 {
			sd.Options |= cmqc.MQSO_DURABLE
		}
		sd.SubExpiry, sd.PubPriority, sd.PubAccountingToken = t.Expiry, t.Priority, t.AccountingToken
		cmqc.SetText(sd.PubApplIdentityData[:], t.ApplIdentityData)
		userData, selector = returned(&sd.SubUserData, t.UserData), returned(&sd.SelectionString, opened.Selector)
	}
	sd.SubCorrelId = cmqc.MQBYTE24(t.CorrelID)
	describeString(&sd.ResObjectString, opened.TopicString)
	store(c, 1, sd)
	for _, text := range [...]string{"", "", userData, selector, opened.TopicString} {
		c.reply.addText(text)
	}
}

// returned describes a string that is input as well as output, if the program has given it a buffer that holds it.
func returned(v *cmqc.MQCHARV, text string) string {
	if v.VSBufSize <= 0 || int(v.VSBufSize) < len(text) {
		return ""
	}
	describeString(v, text)
	return text
}

// close closes one of the subscription's handles.
func (sub *subscription) close(ctx context.Context, o *object, options int32) (err error) {
	remove := options == cmqc.MQCO_REMOVE_SUB
	switch {
	case options != cmqc.MQCO_NONE && (o != sub.own || !remove && (options != cmqc.MQCO_KEEP_SUB || !sub.durable)):
		return mq.Errorf(mq.OptionNotValidForType, "the close options %#x are not for this handle", options)
	case o == sub.own && sub.handles > 1:
		err = o.CloseSubscription(ctx, remove)
	case remove:
		err = o.CloseWith(ctx, mq.CloseRemoveSub)
	case sub.handles == 1:
		return o.Close(ctx)
	}
	if err == nil {
		sub.handles--
	}
	return err
}

// requestPublications is MQSUBRQ.
func requestPublications(s *session, c *call) (err error) {
	o := s.objects[c.integer(0)]
	switch {
	case o == nil || !o.isSubscription():
		return mq.HObjError
	case c.integer(1) != cmqc.MQSR_ACTION_PUBLICATION:
		return mq.Errorf(cmqc.MQRC_ACTION_ERROR, "%d is no action of MQSUBRQ", c.integer(1))
	}
	sro := load(&c.request, 2, cmqc.MQSRO_DEFAULT)
	if err := checkOptions("MQSRO", sro.Options, cmqc.MQSRO_FAIL_IF_QUIESCING); err != nil {
		return err
	}
	if sro.NumPubs, err = o.RequestRetained(s.ctx); err == nil {
		store(c, 2, &sro)
	}
	return err
}
