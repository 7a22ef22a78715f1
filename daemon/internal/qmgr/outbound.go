package qmgr

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/mq"
)

// An Outbound is a sending channel's hold on its transmission queue. It is for one goroutine.
type Outbound struct {
	h       *Handle
	channel string
	request GetRequest
}

// Send opens a transmission queue for a channel. A cluster sender shares it, and takes only its own messages.
func (c *Conn) Send(channel, xmitq string) (*Outbound, error) {
	o := &Outbound{channel: channel, request: GetRequest{
		Options: mq.GetSyncpoint | mq.GetWait | mq.GetPropertiesAsRFH2, MaxLength: mq.MaxMessageLength, transmitting: true,
	}}
	opts := mq.OpenInputExclusive
	if xmitq == ClusterTransmitQueue {
		opts, o.request.Match, o.request.CorrelID = mq.OpenInputShared, mq.MatchCorrelID, ChannelID(channel)
	}
	c.m.lock()
	_, err := c.m.transmissionQueue(xmitq)
	c.m.unlock()
	if err == nil {
		o.h, err = c.Open(localQueue(xmitq), opts)
	}
	return o, err
}

// SendRules say which messages a channel can carry, and what becomes of the others.
type SendRules struct {
	MaxLength int
	ConvertTo int32 // the partner's CCSID under CONVERT(YES), and otherwise 0
	Undeliverable
}

// Next adds a message to the batch, waiting for one as GetRequest.Wait says. It fails with
// mq.NoMsgAvailable, or with why a message can neither be sent nor be disposed of.
func (o *Outbound) Next(ctx context.Context, wait time.Duration, rules SendRules) (Transfer, error) {
	for o.request.Wait = wait; ; {
		msg, err := o.h.Get(ctx, o.request)
		if err != nil {
			return Transfer{}, err
		}
		t, err := unwrap(&msg)
		if err != nil {
			t = Transfer{Destination: Destination{Queue: o.h.Name()}, Descriptor: msg.Descriptor, Body: msg.Body}
		} else if err = rules.prepare(&t); err == nil {
			return t, nil
		}
		if err := o.dispose(&t, err, rules.Undeliverable); err != nil {
			return Transfer{}, err
		}
	}
}

// dispose takes the last message out of the batch, and commits its fate by itself.
func (o *Outbound) dispose(t *Transfer, cause error, rules Undeliverable) error {
	c, m := o.h.c, o.h.c.m
	m.lock()
	defer m.unlock()
	if err := c.usable(false); err != nil {
		return err
	}
	n := len(c.unit.gets) - 1
	last := []taken{c.unit.gets[n]}
	c.unit.gets = c.unit.gets[:n]
	letter, report, err := c.packUndeliverable(t, cause, rules)
	switch {
	case m.stopped != nil:
		return m.stopped
	case err != nil:
		m.putBack(last)
	default:
		c.commitAlone(store.CallID{}, last, letter, report)
	}
	return err
}

// Return gives back the messages that have not been prepared, without counting a backout.
func (o *Outbound) Return() {
	c := o.h.c
	c.m.lock()
	defer c.m.unlock()
	if c.usable(false) == nil {
		c.m.putBack(c.unit.gets)
		c.unit = &unit{}
	}
}

// Reroute offers each message that waits for a cluster sender to Choose again, in order, and returns
// how many it moved. A bound message is offered with its member as the Destination's QMgr, or not at
// all if its application named a queue manager. Messages in a batch, and thus all that are in
// doubt, are never offered. A message for which Choose fails stays, and so do all while the channel
// has store.ChannelRestored.
func (m *QueueManager) Reroute(ctx context.Context, channel string) (moved int, err error) {
	if m.resolver() == nil || !m.Waiting(ClusterTransmitQueue, channel) || m.Channel(SenderKey(channel)).Flags&store.ChannelRestored != 0 {
		return 0, nil
	}
	c := m.ConnectInternal(m.self.identity.ApplName)
	defer c.Close()
	h, err := c.Open(localQueue(ClusterTransmitQueue), mq.OpenInputShared|mq.OpenBrowse)
	for err == nil {
		var ok bool
		if ok, err = h.rerouteNext(ctx, channel); ok {
			moved++
			err = m.waitRoom(ctx)
		}
	}
	if errors.Is(err, mq.NoMsgAvailable) || errors.Is(err, mq.QMgrQuiescing) {
		err = nil
	}
	return moved, cmp.Or(err, c.Commit(ctx))
}

// rerouteNext holds no message that stays, since its sender could pass it meanwhile.
func (h *Handle) rerouteNext(ctx context.Context, channel string) (moved bool, err error) {
	c, m := h.c, h.c.m
	g := h.newGet(GetRequest{
		Options: mq.GetBrowseNext | mq.GetPropertiesAsRFH2 | mq.GetFailIfQuiescing,
		Match:   mq.MatchCorrelID, CorrelID: ChannelID(channel), MaxLength: mq.MaxMessageLength,
	})
	var msg Message
	m.lock()
	defer m.unlock()
	if _, err := g.run(ctx, &msg); err != nil {
		return false, err
	}
	t, damage := unwrap(&msg)
	freedom := msg.Descriptor.ApplOriginData
	if damage != nil || freedom != anyMember && (freedom != anyChannel || t.QMgr == "") {
		return false, nil
	}
	if freedom == anyMember {
		t.QMgr = ""
	}
	way, refusal := m.follow(t.Destination, func(d Destination) (Route, error) {
		m.unlock()
		defer m.lock()
		arrived := channel == UnresolvedChannel && freedom == anyMember // see Inbound.wait
		route, err := m.resolver().Choose(Choice{Destination: d, Descriptor: &t.Descriptor, Body: t.Body, Leaving: channel, FromCluster: arrived})
		if unknownToCluster(err) && channel != UnresolvedChannel {
			return route, errChooseLater // and not by DEFXMITQ
		}
		return route, err
	})
	var parcel, report *parcel
	switch {
	case m.stopped != nil || refusal == nil && way.channel == channel:
		return false, m.stopped
	case refusal == nil:
		own := &Message{Descriptor: t.Descriptor, Body: t.Body, Length: len(t.Body), expires: msg.expires}
		parcel, report, refusal = c.packArrival(&way, own, t.Hops)
	case errors.Is(refusal, ErrObsolete):
		refusal = nil
	case errors.Is(refusal, mq.UnknownRemoteQMgr) && channel == UnresolvedChannel:
		parcel, report, refusal = c.packUndeliverable(&t, refusal, Undeliverable{DeadLetters: true, DiscardNonPersistent: true})
	}
	if refusal != nil || m.stopped != nil {
		return false, m.stopped
	}
	ref := m.store.Locate(g.message)
	if ref == 0 || !m.store.Available(ref) { // its sender has taken it
		c.unpack(parcel)
		c.unpack(report)
		return false, nil
	}
	c.commitAlone(store.CallID{}, []taken{m.take(h.q, ref, m.store.Entry(ref))}, parcel, report)
	return true, nil
}
