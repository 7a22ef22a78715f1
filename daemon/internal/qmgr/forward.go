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

// MarkUnbound has the messages that are put from now on marked for Forward, if they are not bound.
func (m *QueueManager) MarkUnbound() { m.marksUnbound.Store(true) }

// unbound reports whether a put left the choice of the instance to the cluster, for this message alone.
func (r *remote) unbound(way *path, md *mq.Descriptor) bool {
	switch {
	case way.bound || md.MsgFlags&groupFlags != 0:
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

// Forward moves a local queue's unbound messages to the members that the cluster chooses, each in one
// record. It ends when the queue is opened for input. A message stays if it is too long to leave, or if
// the choice is a member that wants none.
func (m *QueueManager) Forward(ctx context.Context, queue string, wants func(member string) bool) (moved int, err error) {
	c := m.ConnectInternal(m.self.identity.ApplName)
	defer c.Close()
	h, err := c.Open(localQueue(queue), mq.OpenBrowse)
	for err == nil {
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

func (h *Handle) forwardNext(ctx context.Context, wants func(string) bool) (moved bool, err error) {
	c, m := h.c, h.c.m
	g := h.newGet(GetRequest{Options: mq.GetBrowseNext | mq.GetPropertiesAsRFH2 | mq.GetFailIfQuiescing, MaxLength: mq.MaxMessageLength})
	var msg Message
	m.lock()
	defer m.unlock()
	if _, err := g.run(ctx, &msg); err != nil || !msg.unbound {
		return false, err
	}
	md, d := &msg.Descriptor, Destination{Queue: h.q.name}
	md.MsgFlags, md.BackoutCount = md.MsgFlags|unboundFlag, 0
	md.Report &^= mq.ReportCOAWithFullData // its arrival has been reported
	m.unlock()
	route, err := m.resolver().Choose(Choice{Destination: d, Descriptor: md, Body: msg.Body})
	wanted := err == nil && route.Channel != "" && wants(route.QMgr)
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
	c.commitAlone(store.Caller{}, []taken{m.take(h.q, ref, m.store.Entry(ref))}, parcel)
	return true, nil
}
