package qmgr

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// unboundFlag, in a stored message's MsgFlags, says that any instance of its cluster queue would have
// done. It travels with the message between members. No application can set it, and none sees it.
const unboundFlag = 0x800

// redeliveredFlag, beside unboundFlag, says that an application may have seen the message before it was
// forwarded. It is one of the carriedFlags, so that a member of any release takes it. A message in which
// the application has set it is therefore not marked as unbound.
const redeliveredFlag = 0x40000000

// takeForwardingFlags clears the flags that only queue managers may see, and reports them.
func takeForwardingFlags(md *mq.Descriptor) (unbound, redelivered bool) {
	if md.MsgFlags&unboundFlag == 0 {
		return false, false
	}
	redelivered = md.MsgFlags&redeliveredFlag != 0
	md.MsgFlags &^= unboundFlag | redeliveredFlag
	return true, redelivered
}

// Steer names the cluster queues whose messages follow the consumers. From then on unbound messages are
// marked for Forward, and no channel discards a message for such a queue unless that asks for it: it
// is the queue manager that has sent it there, and not the application.
func (m *QueueManager) Steer(steered func(queue string) bool) { m.router.steered.Store(&steered) }

func (rt *router) steers(queue string) bool {
	steered := rt.steered.Load()
	return steered != nil && (*steered)(queue)
}

// unavailable are the refusals of a queue that may yet take the message, or whose other instances may.
var unavailable = []mq.Reason{mq.QFull, mq.PutInhibited, mq.UnknownObjectName, mq.QDeleted, mq.ObjectInUse}

// mayPark reports whether a message that its queue has refused for cause is one for parkUnlocking.
func (in *Inbound) mayPark(t *Transfer, cause error) bool {
	return cause != nil && in.cluster && t.Descriptor.MsgFlags&unboundFlag != 0 &&
		in.h.c.m.router.steers(t.Queue) && slices.Contains(unavailable, mq.ReasonOf(cause))
}

// parkUnlocking adds a steered message to the batch as one for UnresolvedChannel, so that it holds up no other.
// Reroute puts it on its queue when that has room, or on another instance if this one takes no puts.
func (in *Inbound) parkUnlocking(t *Transfer) error {
	m := in.h.c.m
	d, way := Destination{Queue: t.Queue}, path{}
	if err := m.router.toCluster(&way, d, Route{Channel: UnresolvedChannel, QMgr: m.opts.Name}); err != nil {
		return err
	}
	if err := in.h.authorizePath(d, &way, mq.OpenOutput|mq.OpenSetAllContext, false); err != nil {
		return err
	}
	if err := in.admit(t); err != nil {
		return err
	}
	reserved, err := in.h.c.reserver.reserveOnPathUnlocking(&way, m.messageOf(t), t.Hops)
	return in.add(err, reserved)
}

// unbound reports whether a put left the choice of the instance to the cluster, for this message alone.
func (r *remote) unbound(way *path, md *mq.Descriptor) bool {
	switch {
	case way.bound || md.MsgFlags&(groupFlags|segmentFlags|redeliveredFlag) != 0:
		return false
	case way.leaves():
		return way.channel != "" && way.asked.QMgr == ""
	default:
		return r.QMgr == "" && !way.viaRemote()
	}
}

func (p *path) viaRemote() bool {
	return slices.ContainsFunc(p.via, func(o *catalog.Object) bool { return o.Type() == catalog.QRemote })
}

// Consumption reports whether a local queue is open for input, and whether messages wait on it.
func (m *QueueManager) Consumption(name string) (consumed, waiting bool) {
	m.lock()
	defer m.unlock()
	q := m.queues.local(name)
	return q != nil && q.inputs > 0, q != nil && q.Messages.Available() > 0
}

// Room is what a queue can take.
type Room struct {
	Messages  int `json:"messages"`
	MaxLength int `json:"maxLength"`
}

// Room returns what a local queue can take now, which is nothing if it is missing or has PUT(DISABLED).
func (m *QueueManager) Room(name string) Room {
	m.lock()
	defer m.unlock()
	q := m.queues.local(name)
	if q == nil || !q.attrs.Load().putAllowed {
		return Room{}
	}
	attrs := q.attrs.Load()
	return Room{Messages: max(attrs.maxDepth-q.depth(), 0), MaxLength: min(attrs.maxLength, m.limits.Load().maxLength)}
}

// Forward moves up to limit of a local queue's unbound messages to the members that the cluster chooses,
// each in one record. It ends when the queue is opened for input. A message stays if it is too long to
// leave, or if the member that is chosen does not want one of its length. wants is called without the lock.
func (m *QueueManager) Forward(
	ctx context.Context, queue string, limit int, wants func(member string, length int) bool,
) (moved int, err error) {
	return m.moveEach(ctx, queue, mq.OpenBrowse, GetRequest{}, limit, func(g *get, msg *Message) (bool, error) {
		return g.forwardUnlocking(msg, wants)
	})
}

// moveEach browses the messages that req matches, and calls moveUnlocking for each until that has moved limit of them.
func (m *QueueManager) moveEach(
	ctx context.Context, queue string, opts mq.OpenOptions, req GetRequest, limit int,
	moveUnlocking func(*get, *Message) (bool, error),
) (count int, err error) {
	c := m.ConnectInternal(m.self.ApplName)
	defer c.Close()
	h, err := c.Open(localQueue(queue), opts)
	req.Options, req.MaxLength = mq.GetBrowseNext|mq.GetPropertiesAsRFH2|mq.GetFailIfQuiescing, mq.MaxMessageLength
	for err == nil && count < limit {
		g, msg, moved := h.newGet(req), Message{}, false
		m.lock()
		if _, err = g.runUnlocking(ctx, &msg); err == nil {
			moved, err = moveUnlocking(g, &msg)
		}
		m.unlock()
		if moved {
			count++
			err = m.journal.WaitRoom(ctx)
		}
	}
	if errors.Is(err, mq.NoMsgAvailable) {
		err = nil
	}
	uncommitted := c.Commit(ctx) // It waits for the moves, also after an error.
	return count, cmp.Or(err, uncommitted)
}

// replaceWith removes the browsed message in one record with these puts. If somebody has taken the
// message while the lock was released, it cancels them.
func (g *get) replaceWith(puts ...*uow.Reservation) bool {
	c, q := g.h.c, g.h.q
	ref := c.m.store.Locate(g.message)
	if ref == 0 || !c.m.store.Available(ref) || q.checkAvailable() != nil {
		c.stream.Cancel(puts...)
		return false
	}
	c.stream.Commit(store.CallID{}, []uow.Taken{q.Take(ref)}, puts...)
	return true
}

func (g *get) forwardUnlocking(msg *Message, wants func(string, int) bool) (moved bool, err error) {
	h, c, m := g.h, g.h.c, g.h.c.m
	if !msg.unbound {
		return false, nil
	}
	md, d := &msg.Descriptor, Destination{Queue: h.q.name}
	if md.BackoutCount > 0 {
		md.MsgFlags |= redeliveredFlag
	}
	md.MsgFlags, md.BackoutCount = md.MsgFlags|unboundFlag, 0
	md.Report &^= mq.ReportCOAWithFullData // its arrival has been reported
	m.unlock()
	route, err := m.router.resolver().Choose(Choice{Destination: d, Descriptor: md, Body: msg.Body})
	wanted := err == nil && route.Channel != "" && wants(route.QMgr, len(msg.Body))
	m.lock()
	if m.stopped() != nil || h.q.inputs > 0 {
		return false, cmp.Or(m.stopped(), error(errNoMessage))
	} else if !wanted {
		return false, nil
	}
	var way path
	if err := m.router.toCluster(&way, d, route); err != nil {
		return false, err
	}
	reserved, err := c.reserver.reserveOnPathUnlocking(&way, msg, 0)
	if errors.Is(err, mq.MsgTooBigForQ) || errors.Is(err, mq.MsgTooBigForQMgr) {
		return false, nil
	} else if err != nil {
		return false, cmp.Or(m.stopped(), err)
	}
	return g.replaceWith(reserved), nil
}

// Reroute offers each message that waits for a cluster sender to Choose again, in order, and returns
// how many it moved. A bound message is offered with its member as the Destination's QMgr, or not at
// all if its application named a queue manager. Messages in a batch, and thus all that are in
// doubt, are never offered. A message for which Choose fails stays, and so do all while the channel
// has store.ChannelRestored.
func (m *QueueManager) Reroute(ctx context.Context, channel string) (moved int, err error) {
	if m.router.resolver() == nil || !m.Waiting(ClusterTransmitQueue, channel) ||
		m.channels.Get(SenderKey(channel)).Flags&store.ChannelRestored != 0 {
		return 0, nil
	}
	req := GetRequest{Match: mq.MatchCorrelID, CorrelID: ChannelID(channel)}
	moved, err = m.moveEach(ctx, ClusterTransmitQueue, mq.OpenInputShared|mq.OpenBrowse, req, math.MaxInt,
		func(g *get, msg *Message) (bool, error) { return g.rerouteUnlocking(msg, channel) })
	if errors.Is(err, mq.QMgrQuiescing) {
		err = nil
	}
	return moved, err
}

// rerouteUnlocking only browses until it knows that the message moves. Its sender would overtake one that was held.
func (g *get) rerouteUnlocking(msg *Message, channel string) (moved bool, err error) {
	c, m := g.h.c, g.h.c.m
	t, damage := unwrap(msg)
	freedom := msg.Descriptor.ApplOriginData
	if damage != nil || freedom != anyMember && (freedom != anyChannel || t.QMgr == "") {
		return false, nil
	}
	if freedom == anyMember {
		t.QMgr = ""
	}
	way, refusal := m.router.resolveUnlocking(t.Destination, func(d Destination) (Route, error) {
		m.unlock()
		defer m.lock()
		arrived := channel == UnresolvedChannel && freedom == anyMember // see Inbound.parkUnlocking
		route, err := m.router.resolver().Choose(Choice{Destination: d, Descriptor: &t.Descriptor,
			Body: t.Body, Leaving: channel, FromCluster: arrived})
		if unknownToCluster(err) && channel != UnresolvedChannel {
			return route, errChooseLater // The message waits, and does not go by DEFXMITQ.
		}
		return route, err
	})
	var reserved, report *uow.Reservation
	switch {
	case m.stopped() != nil || refusal == nil && way.channel == channel:
		return false, m.stopped()
	case refusal == nil:
		own := &Message{Descriptor: t.Descriptor, Body: t.Body, Length: len(t.Body), expires: msg.expires}
		reserved, report, refusal = c.reserver.arrivalUnlocking(&way, own, t.Hops)
	case errors.Is(refusal, ErrObsolete):
		refusal = nil
	case errors.Is(refusal, mq.UnknownRemoteQMgr) && channel == UnresolvedChannel:
		reserved, report, refusal = c.reserver.undeliverableUnlocking(&t, refusal,
			Undeliverable{DeadLetters: true, DiscardNonPersistent: true})
	}
	if refusal != nil || m.stopped() != nil {
		return false, m.stopped()
	}
	return g.replaceWith(reserved, report), nil
}
