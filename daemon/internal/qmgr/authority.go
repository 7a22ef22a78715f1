package qmgr

import (
	"errors"
	"fmt"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/header"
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

// maxEnvelopes bounds the transmission headers, one inside another, of a message from somebody who is no administrator.
const maxEnvelopes = 8

// mayCauseReports reports whether authorizeReports has anything to check.
func mayCauseReports(md *mq.Descriptor) bool {
	return md.Report&requestedReports != 0 || md.Format == header.FormatTransmission
}

// authorizeReports keeps a sender, be it an application or a channel, from having a queue manager put for it where
// it may not put. That is decided as the message comes in, so it holds for reports that are made after a failover, or
// by another queue manager. A message with a transmission header can cause the reports of the message inside it.
func (h *Handle) authorizeReports(md mq.Descriptor, body []byte) error {
	if caller := h.c.identity.Caller; caller == nil || !mayCauseReports(&md) || caller.IsAdministrator() {
		return nil
	}
	for range maxEnvelopes + 1 {
		if md.Report&requestedReports != 0 {
			if err := h.authorizeReplyTo(Destination{md.ReplyToQ, md.ReplyToQMgr}); err != nil {
				return err
			}
		}
		envelope, inside, err := header.TakeTransmission(&md, body)
		if err != nil {
			return nil //nolint:nilerr // What has no such header cannot be opened by a channel either.
		}
		md, body = envelope.Descriptor, inside
		if md.Report&requestedReports != 0 && md.ReplyToQMgr == "" {
			return mq.Errorf(mq.NotAuthorized, "the message in the transmission header asks for reports, "+
				"and has no ReplyToQMgr by which their queue could be checked")
		}
	}
	return mq.Errorf(mq.NotAuthorized, "the message has more than %d transmission headers", maxEnvelopes)
}

// ErrReportsRefused marks the refusal of a message for the sake of its reports.
var ErrReportsRefused = errors.New("it asks for reports, and its sender may not put to its reply-to queue")

func (h *Handle) authorizeReplyTo(d Destination) error {
	way, _ := h.c.m.router.resolveByDefinitions(d, errChooseLater) // A name that leads nowhere today may do so later.
	err := h.authorizePath(d, &way, mq.OpenOutput|h.opts&mq.OpenAlternateUser, true)
	if mq.ReasonOf(err) == mq.NotAuthorized {
		return fmt.Errorf("%w: %w", err, ErrReportsRefused)
	}
	return err
}

// authorizeReports is Handle.authorizeReports without the lock, for the reply-to queue that the message will have.
func (p *put) authorizeReports(md mq.Descriptor) error {
	m := p.h.c.m
	md.ReplyToQ, md.ReplyToQMgr = m.router.replyTo(&md)
	m.lock()
	defer m.unlock()
	if err := m.stopped(); err != nil {
		return err
	}
	return p.h.authorizeReports(md, p.body)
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
