package qmgr

import (
	"crypto/rand"
	"encoding/binary"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

// An idSource makes message ids: "AMQ ", eight bytes of the queue manager's name, four random
// bytes and a counter with a random start. Tenures thus need no shared state to stay apart.
type idSource struct {
	prefix  mq.ID
	counter atomic.Uint64
}

func (s *idSource) init(qmgr string) {
	copy(s.prefix[:], "AMQ "+qmgr+"        ")
	_, _ = rand.Read(s.prefix[12:]) // never fails
	s.counter.Store(binary.BigEndian.Uint64(s.prefix[16:]))
}

func (s *idSource) next() mq.ID {
	id := s.prefix
	binary.BigEndian.PutUint64(id[16:], s.counter.Add(1))
	return id
}

const (
	maxDescriptorNumber = 999_999_999
	segmentFlags        = mq.FlagSegment | mq.FlagLastSegment
	groupFlags          = mq.FlagInGroup | mq.FlagLastInGroup
	// carriedFlags are the message flags that a queue manager passes on without knowing them.
	carriedFlags = ^0xFFFFF
)

func checkDescriptor(md *mq.Descriptor) error {
	switch {
	case md.MsgType < 1 || md.MsgType > maxDescriptorNumber:
		return mq.Errorf(mq.MsgTypeError, "%d is not a message type", md.MsgType)
	case md.MsgType == mq.MsgTypeRequest && md.ReplyToQ == "":
		return mq.Errorf(mq.MissingReplyToQ, "a request needs a reply-to queue")
	case (md.Expiry < 1 || md.Expiry > maxDescriptorNumber) && md.Expiry != mq.ExpiryUnlimited:
		return mq.Errorf(mq.ExpiryError, "expiry %d is neither between 1 and %d nor unlimited (-1)",
			md.Expiry, maxDescriptorNumber)
	case md.MsgFlags&^(mq.FlagSegmentationAllowed|segmentFlags|groupFlags|carriedFlags) != 0:
		return mq.Errorf(mq.MsgFlagsError, "message flags %#x are not valid", md.MsgFlags)
	case md.Feedback < 0 || md.Feedback > maxDescriptorNumber:
		return mq.Errorf(mq.FeedbackError, "%d is not a feedback code", md.Feedback)
	case md.Priority < mq.PriorityAsQueue:
		return mq.Errorf(mq.PriorityError, "priority %d is below 0", md.Priority)
	case md.Persistence < mq.NotPersistent || md.Persistence > mq.PersistenceAsQueue:
		return mq.Errorf(mq.PersistenceError, "persistence %d is not 0, 1 or 2", md.Persistence)
	case md.Report != 0:
		return checkReportOptions(md)
	default:
		return nil
	}
}

func checkWidths(md *mq.Descriptor) error {
	for _, field := range [...]struct {
		name          string
		length, width int
	}{
		{"Format", len(md.Format), mq.FormatLength},
		{"ReplyToQ", len(md.ReplyToQ), mq.NameLength},
		{"ReplyToQMgr", len(md.ReplyToQMgr), mq.NameLength},
		{"UserIdentifier", len(md.UserID), mq.UserIDLength},
		{"ApplIdentityData", len(md.ApplIdentityData), mq.ApplIdentityDataLength},
		{"PutApplName", len(md.PutApplName), mq.ApplNameLength},
		{"ApplOriginData", len(md.ApplOriginData), mq.ApplOriginDataLength},
	} {
		if field.length > field.width {
			return mq.Errorf(mq.MDError, "%s has %d bytes and holds %d", field.name, field.length, field.width)
		}
	}
	return nil
}

// stamp fills in the descriptor's output fields: the ids, and the context that the caller does not set.
func (c *core) stamp(md *mq.Descriptor, opts mq.PutOptions, putter *Identity) {
	if opts&mq.PutNewMsgID != 0 || md.MsgID.IsZero() {
		md.MsgID = c.ids.next()
	}
	if opts&mq.PutNewCorrelID != 0 {
		md.CorrelID = c.ids.next()
	}
	if opts&(mq.PutSetAllContext|mq.PutPassAllContext) != 0 {
		return
	}
	var id Identity
	var now time.Time
	if opts&mq.PutNoContext == 0 {
		id, now = *putter, time.UnixMilli(c.opts.Clock.Now().UnixMilli()/10*10).UTC()
	}
	md.PutApplType, md.PutApplName, md.PutTime, md.ApplOriginData = id.ApplType, id.ApplName, now, ""
	if opts&(mq.PutSetIdentity|mq.PutPassIdentity) == 0 {
		md.UserID, md.AccountingToken, md.ApplIdentityData = id.UserID, [32]byte{}, ""
	}
}

// passContext copies into md the context that the connection's context handle has saved.
func (c *Conn) passContext(md *mq.Descriptor, opts mq.PutOptions) error {
	c.m.lock()
	defer c.m.unlock()
	from := c.passing.Load()
	if from == nil || from.c != c || from.closed || from.opts&mq.OpenSaveAllContext == 0 {
		return mq.Errorf(mq.ContextHandleError,
			"passing context needs a queue that this connection has open to save all context")
	}
	saved := from.context
	if saved == nil {
		return mq.Errorf(mq.ContextNotAvailable,
			"the last call on queue %q did not get a message, so there is no context to pass", from.Name())
	}
	md.UserID, md.AccountingToken, md.ApplIdentityData = saved.UserID, saved.AccountingToken, saved.ApplIdentityData
	if opts&mq.PutPassAllContext != 0 {
		md.PutApplType, md.PutApplName = saved.PutApplType, saved.PutApplName
		md.PutTime, md.ApplOriginData = saved.PutTime, saved.ApplOriginData
	}
	return nil
}

// applyDefaults resolves what the descriptor leaves to the queue and the queue manager. These are
// input fields, so it works on a copy and the caller can use theirs again on another queue.
func (c *core) applyDefaults(md *mq.Descriptor, attrs *attributes) {
	if md.Priority == mq.PriorityAsQueue {
		md.Priority = attrs.priority
	}
	if md.Persistence == mq.PersistenceAsQueue {
		md.Persistence = int32(oneIf(attrs.persistent))
	}
	if md.CCSID == mq.CCSIDQueueManager {
		md.CCSID = c.limits.Load().ccsid
	}
}
