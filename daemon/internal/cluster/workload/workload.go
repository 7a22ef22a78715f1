// Package workload chooses among the instances of a cluster queue. It does no I/O, and its only
// state is whose turn it is.
package workload

import (
	"cmp"
	"fmt"
	"slices"
)

// Health ranks a channel's state, the best first.
type Health int

// The ranks.
const (
	Ready    Health = iota // running or inactive
	Changing               // binding, initializing, starting or stopping
	Retrying
	Halted // requesting, paused or stopped
)

func (h Health) String() string {
	return [...]string{Ready: "ready", Changing: "starting or stopping", Retrying: "retrying",
		Halted: "stopped or paused"}[h]
}

// A Candidate is an instance of a queue together with a way to it.
type Candidate struct {
	QMgr, Cluster string
	Channel       string // blank for the local instance

	ChannelRank, QueueRank         int
	ChannelPriority, QueuePriority int
	NetPriority                    int
	Weight                         int // 1 to 99

	Health       Health
	PutInhibited bool
	Suspended    bool
	// Avoid, if set, says why to use this instance only for want of another that is as healthy.
	Avoid string
}

// Local reports whether the instance is on this queue manager.
func (c *Candidate) Local() bool { return c.Channel == "" }

// A Request is one choice to be made.
type Request struct {
	Name       string // whose turns are counted
	Candidates []Candidate
	// PreferLocal is CLWLUSEQ(LOCAL).
	PreferLocal bool
	// MostRecent is CLWLMRUC; zero is no limit.
	MostRecent int
	// Exit, if set, may choose among the candidates of the top rank that take puts. It is also told
	// which of them the default rules leave, and returns -1 to let those decide.
	Exit func(eligible, preferred []int) int
	// Explain asks for reasons, and leaves the turn where it is.
	Explain bool
}

// A Choice is the outcome of a Request.
type Choice struct {
	// Index is that of the chosen candidate, or -1 if all are put-inhibited.
	Index int
	// Reasons says of each candidate why it was chosen or passed over, if that was asked for.
	Reasons []string
}

// A Chooser remembers the turns. The zero value is ready; it is not safe for concurrent use.
type Chooser struct {
	credit   map[string]map[string]int // by name, then channel
	lastUsed map[string]uint64         // by channel
	choices  uint64
}

// Forget drops the turns of the names that are no longer in use.
func (ch *Chooser) Forget(inUse func(name string) bool) {
	for name := range ch.credit {
		if !inUse(name) {
			delete(ch.credit, name)
		}
	}
}

// Choose narrows the candidates, of which there is at least one, and takes turns among the rest.
func (ch *Chooser) Choose(req *Request) Choice {
	f := newShortlist(req)
	f.keepTop("channel CLWLRANK", func(c *Candidate) int { return c.ChannelRank })
	f.keepTop("queue CLWLRANK", func(c *Candidate) int { return c.QueueRank })
	if !f.keep(func(c *Candidate) bool { return !c.PutInhibited }, because("it has PUT(DISABLED)")) {
		for _, i := range f.left {
			f.note(i, "it has PUT(DISABLED)")
		}
		return Choice{Index: -1, Reasons: f.reasons}
	}
	var eligible []int
	if req.Exit != nil {
		eligible = slices.Clone(f.left)
	}
	ch.narrow(f)
	if req.Exit != nil {
		if chosen := req.Exit(eligible, f.left); chosen >= 0 {
			for _, i := range eligible {
				f.note(i, "CLWLEXIT chose another")
			}
			f.note(chosen, "CLWLEXIT chose it")
			return ch.recordChoice(f, chosen)
		}
	}
	return ch.recordChoice(f, ch.takeTurn(f))
}

func (ch *Chooser) narrow(f *shortlist) {
	// A local instance that is to be avoided is still preferred, unless there is another that can take the message now.
	hasReadyAlternative := f.any(func(c *Candidate) bool { return c.Avoid == "" && c.Health == Ready && !c.Suspended })
	if f.PreferLocal {
		f.keep(func(c *Candidate) bool { return c.Local() && (c.Avoid == "" || !hasReadyAlternative) },
			because("there is a local instance, and CLWLUSEQ is LOCAL"))
	}
	f.keep(func(c *Candidate) bool { return !c.Suspended }, because("its queue manager is suspended"))
	best := Health(-f.top(func(c *Candidate) int { return -int(c.Health) }))
	f.keep(func(c *Candidate) bool { return c.Health == best },
		func(c *Candidate) string { return "its channel is " + c.Health.String() })
	f.keep(func(c *Candidate) bool { return c.Avoid == "" }, func(c *Candidate) string { return c.Avoid })
	if f.any(func(c *Candidate) bool { return c.NetPriority > 0 }) {
		top := map[string]int{}
		for _, i := range f.left {
			c := &f.Candidates[i]
			top[c.QMgr] = max(top[c.QMgr], c.NetPriority)
		}
		f.keep(func(c *Candidate) bool { return c.NetPriority == top[c.QMgr] }, func(c *Candidate) string {
			return fmt.Sprintf("its NETPRTY is %d, and another channel to %s has %d", c.NetPriority, c.QMgr, top[c.QMgr])
		})
	}
	f.keepTop("channel CLWLPRTY", func(c *Candidate) int { return c.ChannelPriority })
	f.keepTop("queue CLWLPRTY", func(c *Candidate) int { return c.QueuePriority })
	ch.keepMostRecent(f)
}

func (ch *Chooser) keepMostRecent(f *shortlist) {
	if f.MostRecent == 0 || len(f.left) <= f.MostRecent {
		return
	}
	var channels []string
	for _, i := range f.left {
		if c := &f.Candidates[i]; !c.Local() {
			channels = append(channels, c.Channel)
		}
	}
	slices.SortStableFunc(channels, func(a, b string) int { return cmp.Compare(ch.lastUsed[b], ch.lastUsed[a]) })
	channels = channels[:min(len(channels), f.MostRecent)]
	f.keep(func(c *Candidate) bool { return c.Local() || slices.Contains(channels, c.Channel) }, func(*Candidate) string {
		return fmt.Sprintf("CLWLMRUC is %d, and its channel is not among the most recently used", f.MostRecent)
	})
}

// takeTurn is a smooth weighted round robin. Each candidate's credit grows by its weight, the highest credit wins, and
// the winner's drops by the sum of the weights. An absent candidate gains none, so it gets no burst when it returns.
func (ch *Chooser) takeTurn(f *shortlist) int {
	if len(f.left) == 1 {
		reason := "it is the only one left"
		if len(f.Candidates) == 1 {
			reason = "it is the only instance"
		}
		f.note(f.left[0], reason)
		return f.left[0]
	}
	credit := ch.credit[f.Name]
	creditAfterTurn := func(i int) int { return credit[f.Candidates[i].Channel] + f.Candidates[i].Weight }
	chosen, total := f.left[0], 0
	for _, i := range f.left {
		total += f.Candidates[i].Weight
		if creditAfterTurn(i) > creditAfterTurn(chosen) {
			chosen = i
		}
	}
	if f.Explain {
		for _, i := range f.left {
			share := fmt.Sprintf("; its CLWLWGHT gives it %d of every %d turns", f.Candidates[i].Weight, total)
			f.note(i, "it is not its turn"+share)
			if i == chosen {
				f.note(i, "it is its turn"+share)
			}
		}
		return chosen
	}
	if credit == nil {
		credit = map[string]int{}
		if ch.credit == nil {
			ch.credit = map[string]map[string]int{}
		}
		ch.credit[f.Name] = credit
	}
	for _, i := range f.left {
		credit[f.Candidates[i].Channel] = creditAfterTurn(i)
	}
	credit[f.Candidates[chosen].Channel] -= total
	return chosen
}

func (ch *Chooser) recordChoice(f *shortlist, chosen int) Choice {
	if !f.Explain {
		if ch.lastUsed == nil {
			ch.lastUsed = map[string]uint64{}
		}
		ch.choices++
		ch.lastUsed[f.Candidates[chosen].Channel] = ch.choices
	}
	return Choice{Index: chosen, Reasons: f.reasons}
}
