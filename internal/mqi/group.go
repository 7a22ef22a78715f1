package mqi

import "github.com/troika-mq/troika/internal/mq"

// A groupPosition is how far a handle has come in a message group that it puts, gets or browses in logical order. The
// queue manager forgets it when the link is lost, and would silently start a new group. So the first such call after a
// reconnection fails, unless the whole group was backed out with the unit of work.
type groupPosition struct {
	within bool
	lost   bool
	unit   uint64 // 1 + the number of the unit that holds all of the group so far, or 0
}

type groupPositions struct{ put, get, browse groupPosition }

func (p *groupPositions) all() [3]*groupPosition {
	return [...]*groupPosition{&p.put, &p.get, &p.browse}
}

// check refuses a call, once, if the position was lost.
func (p *groupPosition) check() error {
	if !p.lost {
		return nil
	}
	*p = groupPosition{}
	return errPositionLost()
}

func errPositionLost() error {
	return failure(mq.IncompleteGroup,
		"the connection was lost in the middle of a group: go on by its GroupID, or start another")
}

// advance notes a message that has been put, got or browsed.
func (p *groupPosition) advance(flags int32, syncpoint bool, unit uint64) {
	if !p.within && syncpoint {
		p.unit = unit + 1
	}
	p.within = flags&mq.FlagInGroup != 0 && flags&mq.FlagLastInGroup == 0 ||
		flags&mq.FlagSegment != 0 && flags&mq.FlagLastSegment == 0
	if !p.within {
		p.unit = 0
	}
}

// A queueSet holds a connection's open queues.
type queueSet map[*Queue]struct{}

// backOut forgets the groups that began in a unit of work which is backed out.
func (s queueSet) backOut(unit uint64) {
	for q := range s {
		for _, p := range q.positions.all() {
			if p.unit == unit+1 {
				*p = groupPosition{}
			}
		}
	}
}

// lose notes that the link has failed during the given unit.
func (s queueSet) lose(unit uint64) {
	s.backOut(unit)
	for q := range s {
		for _, p := range q.positions.all() {
			p.lost = p.lost || p.within
		}
	}
}
