package qmgr

import "github.com/troika-mq/troika/internal/mq"

// Message groups. There are two, of three messages each, whose messages come in any order and repeat.

const modelGroupLength = 3

// A groupPlace is where a handle stands in a group. The zero groupPlace is in none.
type groupPlace struct {
	id                 mq.ID
	sequence           int32
	inUnit, persistent bool
}

func (x *model) addGroups() {
	someGroup := func() mq.ID { return mq.ID{byte(1 + x.rand.IntN(2))} }
	x.onMessage = append(x.onMessage, func(msg *modelMessage) {
		if md := &msg.md; x.oneIn(2) {
			md.GroupID, md.MsgSeqNumber, md.MsgFlags = someGroup(), 1+x.rand.Int32N(modelGroupLength), mq.FlagInGroup
			if md.MsgSeqNumber == modelGroupLength {
				md.MsgFlags |= mq.FlagLastInGroup
			}
		}
	})
	x.onRequest = append(x.onRequest, func(_ *modelHandle, req *GetRequest) {
		// A group counts as whole until its expired messages have been removed.
		if x.oneIn(4) && !x.unswept {
			req.Options |= mq.GetAllMessagesAvailable
		}
		switch n := x.rand.IntN(8); {
		case n == 0:
			req.Match, req.GroupID = req.Match|mq.MatchGroupID, someGroup()
		case n == 1:
			req.Match, req.Sequence = req.Match|mq.MatchSequence, 1+x.rand.Int32N(modelGroupLength)
		case n < 5 && req.Options&(mq.GetBrowseFirst|mq.GetBrowseNext) == 0:
			req.Options, req.Match = req.Options|mq.GetLogicalOrder, 0
		}
	})
}

// conflictsWith reports whether a get would take a part of a group under syncpoint and a part outside.
func (p groupPlace) conflictsWith(req *GetRequest) bool {
	return req.Options&mq.GetLogicalOrder != 0 && p.sequence != 0 && getsInUnit(req, p.persistent) != p.inUnit
}

// admits reports whether a request's group options let it have a message.
func (p groupPlace) admits(req *GetRequest, msg *modelMessage) bool {
	id, sequence, whole := req.GroupID, req.Sequence, req.Options&mq.GetAllMessagesAvailable != 0
	if req.Options&mq.GetLogicalOrder != 0 {
		id, sequence, whole = p.id, p.sequence+1, whole && p.sequence == 0
	}
	return (id.IsZero() || id == msg.md.GroupID) && (sequence == 0 || sequence == msg.md.MsgSeqNumber) &&
		(!whole || msg.md.MsgFlags == 0 || msg.q.hasWholeGroup(msg.md.GroupID))
}

func (q *modelQueue) hasWholeGroup(id mq.ID) bool {
	present := map[int32]bool{}
	for _, msg := range q.messages {
		if msg.state == available && msg.md.GroupID == id {
			present[msg.md.MsgSeqNumber] = true
		}
	}
	return len(present) == modelGroupLength
}

// advance moves a handle past a message that it has got.
func (h *modelHandle) advance(u *modelUnit, msg *modelMessage, inUnit bool) {
	var next groupPlace
	if msg.md.MsgFlags == mq.FlagInGroup {
		next = groupPlace{msg.md.GroupID, msg.md.MsgSeqNumber, inUnit, msg.persistent()}
	}
	if _, saved := u.groupsBefore[h]; !saved && next != h.group {
		if u.groupsBefore == nil {
			u.groupsBefore = map[*modelHandle]groupPlace{}
		}
		u.groupsBefore[h] = h.group
	}
	h.group = next
}
