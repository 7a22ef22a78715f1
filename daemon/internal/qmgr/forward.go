package qmgr

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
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
func (m *QueueManager) Steer(steered func(queue string) bool) { m.steered.Store(&steered) }

func (m *QueueManager) steers(queue string) bool {
	steered := m.steered.Load()
	return steered != nil && (*steered)(queue)
}

// unavailable are the refusals of a queue that may yet take the message, or whose other instances may.
var unavailable = []mq.Reason{mq.QFull, mq.PutInhibited, mq.UnknownObjectName, mq.QDeleted, mq.ObjectInUse}

// mayWait reports whether a message that its queue has refused for cause is one for wait.
func (in *Inbound) mayWait(t *Transfer, cause error) bool {
	return cause != nil && in.cluster && t.Descriptor.MsgFlags&unboundFlag != 0 &&
		in.h.c.m.steers(t.Queue) && slices.Contains(unavailable, mq.ReasonOf(cause))
}

// wait adds a steered message to the batch as one for UnresolvedChannel, so that it holds up no other.
// Reroute puts it on its queue when that has room, or on another instance if this one takes no puts.
func (in *Inbound) wait(t *Transfer) error {
	m := in.h.c.m
	d, way := Destination{Queue: t.Queue}, path{}
	if err := m.toCluster(&way, d, Route{Channel: UnresolvedChannel, QMgr: m.opts.Name}); err != nil {
		return err
	}
	if err := in.h.authorizePath(d, &way, mq.OpenOutput|mq.OpenSetAllContext, false); err != nil {
		return err
	}
	if err := cmp.Or(in.authorizeReports(&t.Descriptor), in.room(t)); err != nil {
		return err
	}
	parcel, err := in.h.c.packOn(&way, m.messageOf(t), t.Hops)
	return in.add(err, parcel)
}

// unbound reports whether a put left the choice of the instance to the cluster, for this message alone.
func (r *remote) unbound(way *path, md *mq.Descriptor) bool {
	switch {
	case way.bound || md.MsgFlags&(groupFlags|redeliveredFlag) != 0:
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
	q := m.queue(name)
	return q != nil && q.inputs > 0, q != nil && q.messages.Available() > 0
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
	q := m.queue(name)
	if q == nil || !q.attrs.Load().putAllowed {
		return Room{}
	}
	attrs := q.attrs.Load()
	return Room{Messages: max(attrs.maxDepth-q.depth(), 0), MaxLength: min(attrs.maxLength, m.limits.Load().maxLength)}
}

// Forward moves up to limit of a local queue's unbound messages to the members that the cluster chooses,
// each in one record. It ends when the queue is opened for input. A message stays if it is too long to
// leave, or if the member that is chosen does not want one of its length. wants is called without the lock.
func (m *QueueManager) Forward(ctx context.Context, queue string, limit int, wants func(member string, length int) bool) (moved int, err error) {
	c := m.ConnectInternal(m.self.identity.ApplName)
	defer c.Close()
	h, err := c.Open(localQueue(queue), mq.OpenBrowse)
	for err == nil && moved < limit {
		var ok bool
		if ok, err = h.forwardNext(ctx, wants); ok {
			moved++
			err = m.waitRoom(ctx)
		}
	}
	if errors.Is(err, mq.NoMsgAvailable) {
		err = nil
	}
	return moved, cmp.Or(err, c.Commit(ctx))
}

func (h *Handle) forwardNext(ctx context.Context, wants func(string, int) bool) (moved bool, err error) {
	c, m := h.c, h.c.m
	g := h.newGet(GetRequest{Options: mq.GetBrowseNext | mq.GetPropertiesAsRFH2 | mq.GetFailIfQuiescing, MaxLength: mq.MaxMessageLength})
	var msg Message
	m.lock()
	defer m.unlock()
	if _, err := g.run(ctx, &msg); err != nil || !msg.unbound {
		return false, err
	}
	md, d := &msg.Descriptor, Destination{Queue: h.q.name}
	if md.BackoutCount > 0 {
		md.MsgFlags |= redeliveredFlag
	}
	md.MsgFlags, md.BackoutCount = md.MsgFlags|unboundFlag, 0
	md.Report &^= mq.ReportCOAWithFullData // its arrival has been reported
	m.unlock()
	route, err := m.resolver().Choose(Choice{Destination: d, Descriptor: md, Body: msg.Body})
	wanted := err == nil && route.Channel != "" && wants(route.QMgr, len(msg.Body))
	m.lock()
	if m.stopped != nil || h.q.inputs > 0 {
		return false, cmp.Or(m.stopped, error(errNoMessage))
	} else if !wanted {
		return false, nil
	}
	var way path
	if err := m.toCluster(&way, d, route); err != nil {
		return false, err
	}
	parcel, err := c.packOn(&way, &msg, 0)
	if errors.Is(err, mq.MsgTooBigForQ) || errors.Is(err, mq.MsgTooBigForQMgr) {
		return false, nil
	} else if err != nil {
		return false, cmp.Or(m.stopped, err)
	}
	ref := m.store.Locate(g.message)
	if ref == 0 || !m.store.Available(ref) || h.q.steady() != nil { // the lock has been given up
		c.unpack(parcel)
		return false, nil
	}
	c.commitAlone(store.CallID{}, []taken{m.take(h.q, ref, m.store.Entry(ref))}, parcel)
	return true, nil
}
