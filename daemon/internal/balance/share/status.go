package share

// A State says how a member's count compares with an even share. It is BALSTATE.
type State string

// The states.
const (
	Low           State = "LOW"
	OK            State = "OK"
	High          State = "HIGH"
	NotApplicable State = "NOTAPPLIC" // no instance of the application can move
	Unknown       State = "UNKNOWN"   // the member is not active
)

// Peers returns what has been heard of the others, by name.
func (m *Member) Peers() []Peer {
	peers := make([]Peer, len(m.order))
	for i, p := range m.order {
		peers[i] = *p
	}
	return peers
}

// Judge returns the state of each member for an application. An even share leaves out those that drain.
func Judge(app string, members []Peer) []State {
	var total Count
	takers := 0
	for _, p := range members {
		if count := p.Apps[app].sound(); p.Active {
			total.All, total.Movable = total.All+count.All, total.Movable+count.Movable
			if !p.Draining {
				takers++
			}
		}
	}
	states := make([]State, len(members))
	for i, p := range members {
		least, most := 0, 0
		if !p.Draining && takers > 0 {
			least, most = total.All/takers, (total.All+takers-1)/takers
		}
		switch count := p.Apps[app].All; {
		case !p.Active:
			states[i] = Unknown
		case total.Movable == 0:
			states[i] = NotApplicable
		case count < least:
			states[i] = Low
		case count > most:
			states[i] = High
		default:
			states[i] = OK
		}
	}
	return states
}
