package qmgr

import (
	"cmp"
	"context"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/topic"
)

// What MQSUB has beyond other subscribers: its terms, a choice of creating, resuming and altering, and a handle whose
// subscription can be closed before its queue.

var errNotSubscribed = mq.Errorf(mq.HObjError, "the handle has no subscription")

func (r *Subscription) has(option mq.SubscriptionOptions) bool {
	return r.Terms != nil && r.Terms.Options&option != 0
}

func checkTerms(t *mq.SubscriptionTerms) error {
	switch {
	case t == nil:
		return nil
	case t.Options&^mq.AllSubscriptionOptions != 0 || several(t.Options&(mq.SubscribeAnyUser|mq.SubscribeFixedUser)):
		return mq.Errorf(mq.OptionsError, "subscription options %#x are not valid", t.Options)
	case t.Priority > mq.MaxPriority ||
		t.Priority < 0 && t.Priority != mq.PriorityAsPublished && t.Priority != mq.PriorityOfSubscribersQueue:
		return mq.Errorf(mq.PriorityError, "%d is not a priority for a subscription", t.Priority)
	case (t.Expiry < 1 || t.Expiry > maxDescriptorNumber) && t.Expiry != mq.ExpiryUnlimited:
		return mq.Errorf(mq.ExpiryError, "expiry %d is neither between 1 and %d nor unlimited (-1)",
			t.Expiry, maxDescriptorNumber)
	case len(t.UserData) > topic.MaxLength || !topic.Printable(t.UserData) || !topic.Printable(t.ApplIdentityData):
		return mq.Errorf(mq.SubUserDataError, "a subscription's data is up to %d bytes of text", topic.MaxLength)
	default:
		return nil
	}
}

// withTerms returns a subscription with the terms that MQSUB may alter. It keeps the correlation id, the identity and
// VARUSER unless the options name them.
func (r *Subscription) withTerms(o *catalog.Object) *catalog.Object {
	t := r.Terms
	if t == nil {
		return o
	}
	inHex := func(b []byte) string { return strings.ToUpper(hex.EncodeToString(b)) }
	number := func(n int32, words map[int32]string) string { return cmp.Or(words[n], strconv.Itoa(int(n))) }
	o = o.With("USERDATA", t.UserData).With("REQONLY", "NO")
	o = o.With("EXPIRY", number(t.Expiry, map[int32]string{mq.ExpiryUnlimited: "UNLIMITED"}))
	o = o.With("PUBPRTY", number(t.Priority,
		map[int32]string{mq.PriorityAsPublished: "ASPUB", mq.PriorityOfSubscribersQueue: "ASQDEF"}))
	if r.has(mq.SubscribeSetCorrelID) || o.FullTopic() == "" {
		o = o.With("DESTCORL", inHex(t.CorrelID[:]))
	}
	if r.has(mq.SubscribeSetIdentity) {
		o = o.With("PUBACCT", inHex(t.AccountingToken[:])).With("PUBAPPID", t.ApplIdentityData)
	}
	for option, setting := range map[mq.SubscriptionOptions][2]string{
		mq.SubscribeOnRequest: {"REQONLY", "YES"}, mq.SubscribeCharacterWildcards: {"WSCHEMA", "CHAR"},
		mq.SubscribeAnyUser: {"VARUSER", "ANY"}, mq.SubscribeFixedUser: {"VARUSER", "FIXED"},
	} {
		if r.has(option) {
			o = o.With(setting[0], setting[1])
		}
	}
	return o
}

// Terms returns the subscription of a subscriber's handle, as the request that would make it now.
func (h *Handle) Terms() (r Subscription) {
	m := h.c.m
	m.lock()
	defer m.unlock()
	if h.subscription == nil {
		return Subscription{Terms: new(mq.SubscriptionTerms)}
	}
	t, o := h.subscription.terms, h.subscription.terms.definition
	r = Subscription{Topic: o.FullTopic(), Selector: o.Text("SELECTOR"), Name: o.Name(), Durable: o.Bool("DURABLE")}
	r.Terms = &mq.SubscriptionTerms{
		CorrelID: t.correlID, AccountingToken: t.token, ApplIdentityData: t.applData, Priority: t.priority,
		Expiry: mq.ExpiryUnlimited, UserData: t.userData,
		Options: mq.SubscribeOnRequest*mq.SubscriptionOptions(oneIf(t.onRequest)) |
			mq.SubscribeCharacterWildcards*mq.SubscriptionOptions(oneIf(t.characters != nil)) |
			mq.SubscribeAnyUser*mq.SubscriptionOptions(oneIf(o.Text("VARUSER") == "ANY")),
	}
	if t.expires != 0 {
		r.Terms.Expiry = int32(min(max((t.expires-m.opts.Clock.Now().UnixMilli())/100, 1), maxDescriptorNumber))
	}
	if !managed(o) {
		r.Queue = t.to.Queue
	}
	return r
}

// alterUnlocking gives an unused, and so durable, subscription new terms. It then belongs to the handle's user.
func (h *Handle) alterUnlocking(s *subscription, r *Subscription) error {
	m, old := h.c.m, s.terms.definition
	if len(s.handles) > 0 || !s.durable {
		return s.inUse()
	}
	err := cmp.Or(h.checkAlterable(s, r), h.authorizeRemoval(s), h.checkProvided(r.Queue, mq.OpenOutput))
	if err = cmp.Or(err, h.authorizeTopic(m.topics.ancestry(s.terms.stem), access.Subscribe)); err != nil {
		return err
	}
	o := m.dated(r.withTerms(old).With("SUBUSER", h.c.user()), "ALT")
	if r.Queue != "" {
		o = o.With("DEST", r.Queue).With("DESTQMGR", m.opts.Name)
	}
	ctx := context.Background()
	if o, err = m.topics.checkTermsUnlocking(ctx, m.topics.withExpiry(o)); err != nil {
		return err
	}
	m.unlock()
	defer m.lock()
	return m.definitions.replace(ctx, old, o, func() { m.definitions.refresh(o.Key()) })
}

func (h *Handle) checkAlterable(s *subscription, r *Subscription) error {
	old := s.terms.definition
	fixed := func(reason mq.Reason, what string) error {
		return mq.Errorf(reason, "the %s of subscription %.60q cannot be altered: remove it", what, old.Name())
	}
	if r.Object != "" || r.Topic != "" {
		if full, err := h.c.m.topics.fullTopic(r.Object, r.Topic); err != nil || full != s.topic {
			return cmp.Or(err, fixed(mq.TopicNotAlterable, "topic"))
		}
	}
	switch {
	case r.has(mq.SubscribeCharacterWildcards) && s.terms.characters == nil:
		return fixed(mq.TopicNotAlterable, "kind of wildcard")
	case !r.Durable:
		return fixed(mq.DurabilityNotAlterable, "durability")
	case r.Selector != "" && r.Selector != old.Text("SELECTOR"):
		return fixed(mq.SelectorNotAlterable, "selector")
	case r.Queue != "" && managed(old):
		return fixed(mq.DestClassNotAlterable, "kind of queue")
	default:
		return nil
	}
}

// CloseSubscription closes, or also removes, the handle's subscription. Its managed queue can be read until the handle
// is closed too.
func (h *Handle) CloseSubscription(remove bool) error {
	m := h.c.m
	m.definitions.changing.Lock()
	defer m.definitions.changing.Unlock()
	m.lock()
	defer m.unlock()
	s := h.subscription
	switch err := h.usable(false); {
	case err != nil:
		return err
	case s == nil:
		return errNotSubscribed
	case len(s.handles) > 1:
		return s.inUse()
	case remove:
		if err := h.authorizeRemoval(s); err != nil {
			return err
		}
	}
	s.queueOutlives = s.terms.temporary
	h.leaveSubscription()
	h.subscription, h.creator = nil, s.queueOutlives
	if remove && s.durable {
		return m.topics.removeDurableUnlocking(s)
	}
	return nil
}

// withExpiry returns a subscription whose EXPIRY counts from now.
func (ts *topics) withExpiry(o *catalog.Object) *catalog.Object {
	tenths, err := strconv.Atoi(o.Text("EXPIRY"))
	if err != nil {
		return o.WithExpires(0)
	}
	return o.WithExpires(ts.opts.Clock.Now().Add(time.Duration(tenths) * time.Second / 10).UnixMilli())
}

func (ts *topics) expired(t *terms) bool {
	return t.expires != 0 && t.expires <= ts.opts.Clock.Now().UnixMilli()
}

// removeExpired deletes the durable subscriptions that have expired, once nobody has them open.
func (ts *topics) removeExpired() {
	if !ts.definitions.changing.TryLock() { // The next sweep will do.
		return
	}
	defer ts.definitions.changing.Unlock()
	ts.lock()
	defer ts.unlock()
	var completions []func()
	for s := range ts.expiring {
		if key := s.terms.definition.Key(); ts.stopped() == nil && ts.expired(s.terms) && len(s.handles) == 0 {
			ts.journal.Append(store.AppendDelete(nil, key))
			completions = append(completions, func() { ts.definitions.refresh(key) })
		}
	}
	if len(completions) > 0 {
		_ = ts.journal.AwaitUnlocking(completions...) // fails only with the tenure
	}
}
