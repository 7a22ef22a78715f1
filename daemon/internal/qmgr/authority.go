package qmgr

import (
	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// Guard returns what admits clients to this queue manager. It has heard of each change of a
// definition by the time that the change returns.
func (m *QueueManager) Guard() *access.Guard { return m.definitions.guard }

// opening describes the open of an object that the handle's user has named.
func (h *Handle) opening(o *catalog.Object, opts mq.OpenOptions) access.Opening {
	opening := access.Opening{Object: o.Key(), Creator: o.Creator(), Options: opts, AlternateUser: h.alternateUser}
	if opening.Private = access.PrivateOf(o); o.Type() == catalog.QAlias && opts&openMessages != 0 {
		opening.Target = o.Text("TARGET")
		opening.Private = access.PrivateOf(h.c.m.store.Object(catalog.QLocal.Key(opening.Target)))
	}
	return opening
}

// authorize checks an open. What the handle may do afterwards follows from its options, so puts and
// gets need no check. dynamicName is that of the queue which a model is to make.
func (h *Handle) authorize(o *catalog.Object, dynamicName string) error {
	caller := h.c.identity.Caller
	if caller == nil {
		return nil
	}
	opening := h.opening(o, h.opts)
	opening.DynamicName = dynamicName
	return caller.MayOpen(opening)
}

// authorizeReports keeps a sender from having the queue manager put for it where it may not put.
func (h *Handle) authorizeReports(md *mq.Descriptor) error {
	m, caller := h.c.m, h.c.identity.Caller
	if caller == nil || caller.IsAdministrator() {
		return nil
	}
	var d Destination
	d.Queue, d.QMgr = m.router.replyTo(md)
	m.lock()
	defer m.unlock()
	if !m.isLocal(d.QMgr) {
		way, _ := m.router.resolveByDefinitions(d, errChooseLater)
		return h.authorizePath(d, &way, mq.OpenOutput|h.opts&mq.OpenAlternateUser, true)
	}
	o := m.store.Object(catalog.QLocal.Key(d.Queue))
	if o == nil {
		o = catalog.New(catalog.QLocal, d.Queue)
	}
	opening := h.opening(o, mq.OpenOutput|h.opts&mq.OpenAlternateUser)
	opening.ForReports = true
	return caller.MayOpen(opening)
}

// authorizeDelete checks a close that deletes a permanent dynamic queue.
func (h *Handle) authorizeDelete() error {
	caller := h.c.identity.Caller
	if caller == nil {
		return nil
	}
	if o := h.c.m.Object(h.key); o == nil || o.Creator() == caller.User() {
		return nil
	}
	return caller.May(h.key, access.Delete)
}

// createdBy marks a dynamic queue as the connection's user's, who may then do anything with it.
func (c *Conn) createdBy(o *catalog.Object) *catalog.Object {
	if c.identity.Caller == nil {
		return o
	}
	return o.WithCreator(c.identity.Caller.User())
}
