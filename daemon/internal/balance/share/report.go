// Package share decides which member of a uniform cluster gives an application instance to which. It
// has no clock, socket or goroutine: the caller feeds a Member with time, counts and its peers'
// reports, and carries out what Step returns.
//
// A report holds all that a member has to say, so the next one makes up for any that is lost. A
// member that is short of its target asks one that is above its own. For each application a member
// has at most one request open, and gives at most one instance at a time. It gives only to a member
// that has at least two fewer, unless it is draining. Each move thus lowers the sum of the counts'
// squares, which is why they cannot oscillate.
package share

// A Count is how many instances of an application a member has.
type Count struct {
	All     int `json:"all,omitempty"`
	Movable int `json:"movable,omitempty"`
}

// A Report is what a member tells all others.
type Report struct {
	// Draining says that it is suspended or quiescing: it takes nothing, and gives all that can move.
	Draining bool           `json:"draining,omitempty"`
	Apps     map[string]App `json:"apps,omitempty"`
}

// An App is a report's part about one application.
type App struct {
	Count
	// Unreachable says that the member is short, but that no spare instance can get to it.
	Unreachable bool `json:"unreachable,omitempty"`
	// Ask is its open request, to Ask.Member.
	Ask Request `json:"ask,omitzero"`
	// Serving is the request, from Serving.Member, for which an instance has been asked to move.
	Serving Request `json:"serving,omitzero"`
	// Answers are to the requests that are still open, by the member that asks.
	Answers map[string]Answer `json:"answers,omitempty"`
}

// A Request is for one instance.
type Request struct {
	Member string `json:"member"`
	ID     uint64 `json:"id"`
}

// An Answer closes a request.
type Answer struct {
	ID      uint64  `json:"id"`
	Outcome Outcome `json:"outcome"`
}

// An Outcome is what came of a request.
type Outcome string

// The outcomes.
const (
	Moved  Outcome = "moved"
	Needed Outcome = "needed" // the donor has none to spare
	Unable Outcome = "unable" // none of its instances can go there
	Stayed Outcome = "stayed" // the instance that was asked; no answer, since another may go
)

// MaxCount bounds a count in a report, far above the connections that a host can hold.
const MaxCount = 1 << 24

// clamped returns a count that the plan can rely on, whatever a peer has sent.
func (c Count) clamped() Count {
	c.All = min(max(c.All, 0), MaxCount)
	c.Movable = min(max(c.Movable, 0), c.All)
	return c
}
