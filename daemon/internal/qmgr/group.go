package qmgr

import (
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/mq"
)

// A groupState is where a handle stands in a message group. The zero groupState is in none.
type groupState struct {
	id                 mq.ID
	sequence           int32 // of the last message put or read
	offset             int32 // of the next segment, in the middle of a message
	inUnit, persistent bool
}

func (g *groupState) open() bool { return g.sequence != 0 }

// next returns the sequence number that is due. The offset of its segment is g.offset.
func (g *groupState) next() int32 { return g.sequence + int32(oneIf(g.offset == 0)) }

// positionOf places a message nowhere if its numbers are out of range, as they may be in one from a channel.
func positionOf(md *mq.Descriptor) store.GroupPosition {
	if md.MsgFlags&(groupFlags|segmentFlags) == 0 || md.MsgSeqNumber < 1 {
		return store.GroupPosition{}
	}
	p := store.GroupPosition{Group: md.GroupID, Sequence: md.MsgSeqNumber, Last: md.MsgFlags&mq.FlagLastInGroup != 0}
	if md.MsgFlags&segmentFlags == 0 {
		return p
	}
	if md.Offset < 0 || md.Offset > maxDescriptorNumber || md.OriginalLength > mq.MaxMessageLength {
		return store.GroupPosition{}
	}
	p.Segment, p.LastSegment = true, md.MsgFlags&mq.FlagLastSegment != 0
	p.Offset, p.Length = md.Offset, max(md.OriginalLength, 0)
	p.Last = p.LastSegment && (p.Last || md.MsgFlags&groupFlags == 0)
	return p
}

// advance moves a handle past a message. A backout of the unit moves it back.
func (c *Conn) advance(state *groupState, position store.GroupPosition, inUnit, persistent bool) {
	var next groupState
	if position.Sequence != 0 && !position.Last {
		next = groupState{position.Group, position.Sequence, 0, inUnit, persistent}
		if position.Segment && !position.LastSegment {
			next.offset = position.Offset + position.Length
		}
	}
	if next == *state {
		return
	}
	if inUnit {
		if c.groups == nil {
			c.groups = map[*groupState]groupState{}
		}
		if _, saved := c.groups[state]; !saved {
			c.groups[state] = *state
		}
	}
	*state = next
}

// placeInGroup fills in the descriptor's group id, sequence number and offset.
func (p *put) placeInGroup(md *mq.Descriptor) error {
	m, grouped, segment := p.h.c.m, md.MsgFlags&groupFlags != 0, md.MsgFlags&segmentFlags != 0
	if p.opts&mq.PutLogicalOrder != 0 {
		m.lock()
		state := p.h.putGroup
		m.unlock()
		persistent := md.Persistence == mq.Persistent || md.Persistence == mq.PersistenceAsQueue && p.h.named().persistent
		switch {
		case !state.open():
		case state.offset != 0 && !segment:
			return errIncompleteMessage
		case state.offset == 0 && !grouped:
			return mq.Errorf(mq.IncompleteGroup, "group %s has not had its last message", state.id)
		case persistent != state.persistent:
			return mq.Errorf(mq.InconsistentPersistence, "the messages of group %s must all be persistent, or none", state.id)
		case p.inUnit() != state.inUnit:
			return errInconsistentUnit
		}
		md.GroupID, md.MsgSeqNumber, md.Offset = state.id, state.next(), state.offset
	}
	if !segment {
		md.Offset = 0
	} else if err := p.placeInMessage(md); err != nil {
		return err
	}
	switch {
	case !grouped:
		md.MsgSeqNumber = 1
		if md.MsgFlags&(mq.FlagSegmentationAllowed|mq.FlagSegment) == 0 {
			md.GroupID = mq.ID{}
			return nil
		}
	case md.MsgSeqNumber < 1 || md.MsgSeqNumber > maxDescriptorNumber:
		return mq.Errorf(mq.MsgSeqNumberError, "sequence number %d is not between 1 and %d",
			md.MsgSeqNumber, maxDescriptorNumber)
	default:
		md.MsgFlags |= mq.FlagInGroup
	}
	if md.GroupID.IsZero() {
		md.GroupID = m.ids.next()
	}
	return nil
}

var errIncompleteMessage = mq.Errorf(mq.IncompleteMsg, "the handle is in the middle of a message's segments")

var errInconsistentUnit = mq.Errorf(mq.InconsistentUOW, "the messages of a group must all be under syncpoint, or none")

// group returns the state that the get continues.
func (g *get) group() *groupState {
	if g.Options&getBrowse != 0 {
		return &g.h.browseGroup
	}
	return &g.h.getGroup
}

func (g *get) logical() bool { return g.Options&mq.GetLogicalOrder != 0 }

// checkOrder refuses a get that does not fit where its handle stands.
func (g *get) checkOrder() error {
	state := g.group()
	switch {
	case g.Options&mq.GetBrowseFirst != 0:
		return nil
	case g.Options&mq.GetBrowseNext != 0 && g.h.browsing && g.logical() != g.h.browsingLogically:
		return mq.Errorf(mq.InconsistentBrowse,
			"a browse must keep to logical order, or keep out of it, until it starts again")
	case !g.logical() || !state.open():
		return nil
	case state.offset != 0 && g.Options&mq.GetCompleteMessage != 0:
		return errIncompleteMessage
	case g.Options&mq.GetUnderCursor != 0:
		return mq.Errorf(mq.InvalidMsgUnderCursor, "group %s has to be read to its end first", state.id)
	case !g.GroupID.IsZero() && g.GroupID != state.id:
		return mq.Errorf(mq.MatchOptionsError, "group %s has to be read to its end first", state.id)
	case g.Options&getBrowse == 0 && g.inUnit(state.persistent) != state.inUnit:
		return errInconsistentUnit
	default:
		return nil
	}
}

// query returns what the get wants. In logical order that is the next message of its group, or if
// it is in none, a message that starts a group or stands alone.
func (g *get) query() store.Query {
	query := store.Query{Match: g.match, Group: g.GroupID, Sequence: g.Sequence,
		Whole: g.Options&mq.GetAllMessagesAvailable != 0, Complete: g.Options&getSegments != 0,
		ByOffset: g.logical() || g.Options&mq.GetCompleteMessage != 0}
	if g.Match&mq.MatchOffset != 0 {
		query.ByOffset, query.Offset = true, g.Offset
	}
	switch state := g.group(); {
	case !g.logical():
	case state.open():
		query.Group, query.Sequence, query.Whole = state.id, state.next(), false
		query.Offset, query.Complete = state.offset, query.Complete && state.offset == 0
	default:
		query.Sequence = 1
	}
	return query
}
