package qmgr

import (
	"cmp"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A segment's OriginalLength, and so the next one's Offset, counts its data without its properties.

// segmentUnit divides the length of each segment that the queue manager makes, but the last.
const segmentUnit = 16

const segmentsFeature = "a segmented message"

// placeInMessage fills in a segment's flags and length.
func (p *put) placeInMessage(md *mq.Descriptor) error {
	md.MsgFlags |= mq.FlagSegment
	if md.MsgType != mq.MsgTypeReport {
		md.OriginalLength = int32(len(header.DropProperties(new(*md), p.body, false)))
	}
	switch {
	case p.h.publisher != nil:
		return mq.Errorf(mq.SegmentsNotSupported, "a publication cannot be a segment: publish it whole")
	case md.OriginalLength < 0 || md.OriginalLength > mq.MaxMessageLength:
		return mq.Errorf(mq.OriginalLengthError, "a report on a segment needs that segment's OriginalLength")
	case md.Offset < 0 || md.Offset > maxDescriptorNumber-md.OriginalLength:
		return mq.Errorf(mq.OffsetError, "a segment must lie between the offsets 0 and %d", maxDescriptorNumber)
	case md.OriginalLength == 0 && md.MsgFlags&mq.FlagLastSegment == 0:
		return mq.Errorf(mq.SegmentLengthZero, "only the last segment of a message may be empty")
	default:
		return nil
	}
}

// split chooses the length of the segments of a message that is too long for its local queue, if it can have any.
func (p *put) split(md *mq.Descriptor) bool {
	limits := p.h.c.m.limits.Load()
	length := min(p.q.attrs.Load().maxLength, limits.maxLength) / segmentUnit * segmentUnit
	bare := *md
	properties := len(p.body) - len(header.DropProperties(&bare, p.body, false))
	if bare.Format == header.FormatTransmission || p.q.attrs.Load().transmission {
		// Each segment would pass for an envelope that nobody has checked.
		return false
	}
	if md.MsgFlags&mq.FlagSegmentationAllowed == 0 || md.MsgType == mq.MsgTypeReport || length < properties+segmentUnit ||
		len(p.body)/length+2 > min(limits.maxUncommitted, p.h.c.m.journal.LSNsPerRecord()-1) {
		return false
	}
	p.segmentLength = length
	return true
}

// putSegments is the rest of submit for a message that the queue manager splits. One commit shows all the segments.
func (p *put) putSegments() error {
	c, m := p.h.c, p.h.c.m
	m.lock()
	defer m.unlock()
	if err := cmp.Or(p.admit(), m.requireLevel(store.SecondLevel, segmentsFeature)); err != nil {
		return err
	}
	logged := int64(len(p.body) * oneIf(p.persistent()))
	if err := m.quota.RoomInLog(logged); err != nil && logged > uow.MaxBuffered {
		return mq.Errorf(mq.ResourceProblem, "%v", err)
	}
	var claim uow.Claim
	m.quota.SetClaim(&claim, logged)
	reservations, err := p.reserveSegmentsUnlocking()
	m.quota.SetClaim(&claim, 0)
	if err = cmp.Or(err, p.h.valid(false)); err != nil {
		c.stream.Cancel(reservations...)
		return err
	}
	p.message.Head.Staged = true
	return p.accept(reservations...)
}

func (p *put) reserveSegmentsUnlocking() (reservations []*uow.Reservation, _ error) {
	c, bare := p.h.c, p.md
	properties := len(p.body) - len(header.DropProperties(&bare, p.body, false))
	msg := Message{Descriptor: p.md, expires: p.message.Head.Expires, due: p.due}
	if p.inUnit() && p.persistent() {
		msg.callID = p.callID
	}
	for rest, offset := p.body, p.md.Offset; len(rest) > 0; properties = 0 {
		md, data := &msg.Descriptor, min((p.segmentLength-properties)/segmentUnit*segmentUnit, len(rest)-properties)
		msg.Body, rest = rest[:properties+data], rest[properties+data:]
		md.Offset, md.OriginalLength = offset, int32(data)
		md.MsgFlags = md.MsgFlags&^mq.FlagLastSegment | mq.FlagSegment
		if len(rest) == 0 && p.md.MsgFlags&segmentFlags != mq.FlagSegment {
			md.MsgFlags |= mq.FlagLastSegment
		}
		r, err := c.reserver.reserveOnPathUnlocking(&path{q: p.q}, &msg, 0)
		if err != nil {
			return reservations, err
		}
		reservations, offset = append(reservations, r), offset+int32(data)
		msg.Descriptor, msg.callID = bare, store.CallID{}
	}
	whole := Message{Descriptor: p.md, Body: p.body, Length: len(p.body), expires: p.message.Head.Expires}
	return append(reservations, c.reserver.reportUnlocking(arrivalReport, &whole)), nil
}

// followers are the segments after the first of the message that a get reassembles.
type followers struct {
	refs    []store.Ref // good only until the lock is released
	entries []store.Entry
	length  int
	taken   []uow.Taken
}

// gather finds the rest of the logical message that a picked message begins.
func (g *get) gather(first store.Ref) searchResult {
	m := g.h.c.m
	refs, complete := m.store.Followers(first)
	if !complete {
		return nothing
	}
	g.rest = followers{refs: refs}
	for _, ref := range refs {
		entry := m.store.Entry(ref)
		if m.expiry.expired(&entry) {
			m.sweeper.add(ref, sweepItem{q: g.h.q})
			return mustSweep
		}
		g.rest.entries, g.rest.length = append(g.rest.entries, entry), g.rest.length+entry.Length
	}
	return found
}

func (g *get) takeFollowers() {
	for i, ref := range g.rest.refs {
		if g.rest.entries[i].LSN != 0 && g.inUnit(true) {
			g.h.c.m.windows.include(g.h.q, ref)
		}
		g.rest.taken = append(g.rest.taken, g.h.q.Take(ref))
	}
}

// A reassemblyError refuses a get, and says nothing against the log.
type reassemblyError struct{ error }

// reassemble reads a whole logical message. It runs without the lock.
func (g *get) reassemble(msg *Message) error {
	m, md := g.h.c.m, &msg.Descriptor
	refuse := func(reason mq.Reason, cause string) error {
		return reassemblyError{mq.Errorf(reason, "the message's segments %s: get them one by one", cause)}
	}
	if g.entry.Length+g.rest.length > mq.MaxMessageLength {
		return refuse(mq.MsgTooBigForQMgr, "have more than 100 MB")
	}
	if err := m.read(g.entry, mq.MaxMessageLength, msg); err != nil {
		return err
	}
	bare := *md
	header.DropProperties(&bare, msg.Body, false)
	msg.Body = slices.Grow(slices.Clip(msg.Body), g.rest.length)
	for _, entry := range g.rest.entries {
		var next Message
		if err := m.read(entry, mq.MaxMessageLength, &next); err != nil {
			return err
		}
		if len(next.Body) != int(next.Descriptor.OriginalLength) {
			dropProperties.apply(&next)
		}
		switch other := &next.Descriptor; {
		case other.CCSID != bare.CCSID && other.CCSID != md.CCSID:
			return refuse(mq.InconsistentCCSIDs, "differ in their character sets")
		case other.Encoding != bare.Encoding && other.Encoding != md.Encoding:
			return refuse(mq.InconsistentEncodings, "differ in their encodings")
		}
		msg.Body = append(msg.Body, next.Body...)
		md.MsgFlags |= next.Descriptor.MsgFlags & (mq.FlagLastSegment | mq.FlagLastInGroup)
		md.OriginalLength += next.Descriptor.OriginalLength
	}
	msg.Length = len(msg.Body)
	return nil
}

// mayRemoveFollowers says why a reassembled message has to stay on its queue, or returns nil.
func (g *get) mayRemoveFollowers(inUnit bool) error {
	c, count := g.h.c, 1+len(g.rest.taken)
	switch {
	case count == 1:
		return nil
	case !inUnit && g.callID.Tracked: // Its session can keep only one record for a reply that is lost.
		return mq.Errorf(mq.UOWNotAvailable, "a connection that reconnects must reassemble a message under syncpoint")
	case count+c.unit.Size()*oneIf(inUnit) > c.m.limits.Load().maxUncommitted || count >= c.m.journal.LSNsPerRecord():
		return mq.Errorf(mq.SyncpointLimitReached, "the message's %d segments do not fit in one unit of work", count)
	default:
		return nil
	}
}
