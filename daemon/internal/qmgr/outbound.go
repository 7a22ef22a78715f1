package qmgr

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/header"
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
	_, err := c.m.queues.transmissionQueue(xmitq)
	c.m.unlock()
	if err == nil {
		o.h, err = c.Open(localQueue(xmitq), opts)
	}
	return o, err
}

// SendRules say which messages a channel can carry, and what becomes of the others.
type SendRules struct {
	MaxLength    int
	ConvertTo    int32 // the partner's CCSID under CONVERT(YES), and otherwise 0
	NoProperties bool  // PROPCTL(NONE)
	Undeliverable
}

// Next adds a message to the batch, waiting for one as GetRequest.Wait says. It fails with
// mq.NoMsgAvailable, or with why a message can neither be sent nor be disposed of.
func (o *Outbound) Next(ctx context.Context, wait time.Duration, rules SendRules) (Transfer, error) {
	o.request.Wait = wait
	for {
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
	last := c.unit.KeepGets(c.unit.Size() - 1)
	letter, report, err := c.reserver.undeliverableUnlocking(t, cause, rules)
	switch {
	case m.stopped() != nil:
		return m.stopped()
	case err != nil:
		c.stream.Release(last...)
	default:
		c.commitAlone(store.CallID{}, last, letter, report)
	}
	return err
}

// Return releases the messages that have not been prepared, without counting a backout.
func (o *Outbound) Return() {
	c := o.h.c
	c.m.lock()
	defer c.m.unlock()
	if c.usable(false) == nil {
		c.stream.Release(c.detachUnit().Gets()...)
	}
}

// Prepare logs the messages that the sender has taken as in doubt. They then stay held, also in
// later tenures, until Settle.
func (o *Outbound) Prepare(ctx context.Context, receiver string, batch store.Batch) error {
	c, cs := o.h.c, &o.h.c.m.channels
	cs.lock()
	defer cs.unlock()
	if err := cmp.Or(c.usable(false), ctx.Err()); err != nil {
		return err
	}
	state := cs.get(SenderKey(o.channel))
	if state.InDoubt() || c.unit.Size() != int(batch.Count) {
		return mq.Errorf(mq.UnexpectedError, "channel %s has taken %d messages for a batch of %d, with %d in doubt",
			o.channel, c.unit.Size(), batch.Count, state.Doubted.Count)
	}
	state.Receiver = receiver
	return cs.holdUnlocking(state, batch, c.detachUnit())
}

// Shorten makes the first batch.Count messages of the prepared batch the whole of it, and waits for the
// log. The others can be sent again. The receiver must not have been asked to commit them.
func (o *Outbound) Shorten(batch store.Batch) error {
	cs := &o.h.c.m.channels
	cs.lock()
	defer cs.unlock()
	if err := cs.stopped(); err != nil {
		return err
	}
	u := cmp.Or(cs.inDoubt[o.channel], cs.stream.Begin())
	cs.stream.Release(u.KeepGets(int(batch.Count))...)
	return cs.holdUnlocking(cs.get(SenderKey(o.channel)), batch, u)
}

// On a transmission queue a message has a second descriptor, its envelope. That has the message's
// own id, priority, persistence and expiry. Its ApplIdentityData counts the channels that the
// message has crossed, and its ApplOriginData says what Reroute may choose anew.
const (
	anyMember  = "ANYM" // any instance of the queue
	anyChannel = "ANYC" // any way to the queue manager in its header
)

// A Transfer is a message between queue managers.
type Transfer struct {
	Destination
	Hops       uint32 // the channels that it has crossed so far
	Descriptor mq.Descriptor
	Body       []byte
}

// ChannelID returns the correlation id of the messages that wait for a cluster sender.
func ChannelID(channel string) (id mq.ID) {
	copy(id[copy(id[:], channel):], "                        ")
	return id
}

// wrap turns md into the envelope of a message that leaves, and returns the body to go with that.
func (p *path) wrap(md *mq.Descriptor, body []byte, hops uint32) []byte {
	own := *md
	*md = mq.NewDescriptor()
	md.MsgID, md.CorrelID = own.MsgID, own.MsgID
	md.Priority, md.Persistence, md.Expiry = own.Priority, own.Persistence, own.Expiry
	md.Report, md.ReplyToQ, md.ReplyToQMgr = own.Report&mq.ReportExpiration, own.ReplyToQ, own.ReplyToQMgr
	md.UserID, md.PutApplType, md.PutTime = own.UserID, mq.ApplTypeQMgr, own.PutTime
	if hops > 0 {
		md.ApplIdentityData = strconv.FormatUint(uint64(hops), 10)
	}
	if p.channel != "" {
		md.CorrelID = ChannelID(p.channel)
		switch {
		case p.asked.QMgr == "" && !p.bound:
			md.ApplOriginData = anyMember
		case p.asked.QMgr == "" || !p.bound: // a bound one must not pass to another member with that alias
			md.ApplOriginData = anyChannel
		}
	}
	return header.AddTransmission(md, header.Transmission{Queue: p.to.Queue, QMgr: p.to.QMgr, Descriptor: own}, body)
}

// unwrap opens the envelope of a message from a transmission queue.
func unwrap(msg *Message) (Transfer, error) {
	h, body, err := header.TakeTransmission(&msg.Descriptor, msg.Body)
	if err != nil {
		return Transfer{}, err
	}
	hops, _ := strconv.ParseUint(msg.Descriptor.ApplIdentityData, 10, 16) // an application's envelope has none
	h.Descriptor.Expiry = msg.Descriptor.Expiry
	return Transfer{Destination{h.Queue, h.QMgr}, uint32(hops), h.Descriptor, body}, nil
}

// unwrapped returns the message inside an envelope, and any other as it is.
func unwrapped(q *queue, msg *Message) *Message {
	t, err := unwrap(msg)
	if err != nil || !q.attrs.Load().transmission {
		return msg
	}
	return &Message{Descriptor: t.Descriptor, Body: t.Body, Length: len(t.Body), expires: msg.expires}
}

func (c *core) messageOf(t *Transfer) *Message {
	return &Message{Descriptor: t.Descriptor, Body: t.Body, Length: len(t.Body),
		expires: c.expiry.expiresAfter(t.Descriptor.Expiry)}
}
