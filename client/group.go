package client

// A place is how far a handle has come in a group that it puts, gets or browses in logical order.
// The queue manager forgets that with the link, and would start a new group unasked. So the first
// such call after a reconnection fails, unless the whole group went back with the unit of work.
type place struct {
	within bool
	lost   bool
	unit   uint64 // 1 + the number of the unit that holds all of the group so far, or 0
}

type places struct{ put, get, browse place }

func (p *places) all() [3]*place { return [...]*place{&p.put, &p.get, &p.browse} }

// check refuses a call, once, if the place was lost.
func (p *place) check() error {
	if !p.lost {
		return nil
	}
	*p = place{}
	return errPlaceLost()
}

func errPlaceLost() error {
	return failure(ErrIncompleteGroup, "the connection was lost in the middle of a group: go on by its GroupID, or start another")
}

// advance notes a message that has been put, got or browsed.
func (p *place) advance(flags MessageFlags, syncpoint bool, unit uint64) {
	if !p.within && syncpoint {
		p.unit = unit + 1
	}
	if p.within = flags&InGroup != 0 && flags&LastInGroup == 0; !p.within {
		p.unit = 0
	}
}

// backOut forgets the groups that began in a unit of work which is backed out.
func (p *places) backOut(unit uint64) {
	for _, place := range p.all() {
		if place.unit == unit+1 {
			place.within, place.lost, place.unit = false, false, 0
		}
	}
}

// lose notes that the link has failed during the given unit.
func (p *places) lose(unit uint64) {
	p.backOut(unit)
	for _, place := range p.all() {
		place.lost = place.lost || place.within
	}
}
