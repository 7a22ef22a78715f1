package ccdt

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Group returns a name without the star that marks a queue manager group.
func Group(name string) string { return strings.TrimPrefix(name, "*") }

// Expected returns the name that the queue manager must have when a program asks for name, or "" if any will do.
func Expected(name string) string {
	if strings.HasPrefix(name, "*") {
		return ""
	}
	return name
}

// Select returns the entries that have an address for a queue manager or a group, in the table's order.
func Select(table []Channel, name string) []Channel {
	var entries []Channel
	for _, c := range table {
		if Group(c.QueueManager) == Group(name) && len(c.Addresses) > 0 {
			entries = append(entries, c)
		}
	}
	return entries
}

// NoEntry says that Select found nothing, and what it would find.
func NoEntry(table []Channel, name string) error {
	const shown = 20
	var names []string
	for _, c := range table {
		if quoted := fmt.Sprintf("%q", c.QueueManager); len(c.Addresses) > 0 && len(names) <= shown &&
			!slices.Contains(names, quoted) {
			names = append(names, quoted)
		}
	}
	if len(names) > shown {
		names[shown] = "and more"
	}
	return fmt.Errorf("no entry with a connection has the queueManager %q; the table has %s",
		Group(name), cmp.Or(strings.Join(names, ", "), "none at all"))
}

// HasAffinity reports whether a process keeps to one draw among entries: it does unless one that
// has a weight says AFFINITY(NONE).
func HasAffinity(entries []Channel) bool {
	return !slices.ContainsFunc(entries, func(c Channel) bool { return c.Weight > 0 && c.NoAffinity })
}

// Order returns entries as a client tries them: those of weight 0 by channel name, and then the
// rest drawn by weight. The draw depends on process if the entries have affinity, and otherwise on
// connect. Both should be random.
//
// Each entry draws a time from the exponential distribution whose rate is its weight, and the
// earliest goes first. So the shares follow the weights among whichever entries answer, and a change
// to one entry of a table leaves a process's order of the others as it was.
func Order(entries []Channel, process, connect uint64) []Channel {
	seed := connect
	if HasAffinity(entries) {
		seed = process
	}
	type draw struct {
		Channel
		time float64
	}
	draws, copies := make([]draw, len(entries)), map[string]int{}
	for i, c := range entries {
		draws[i].Channel = c
		if c.Weight > 0 {
			identity := c.Name + " " + strings.Join(c.Addresses, " ")
			copies[identity]++
			sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", seed, copies[identity], identity))
			uniform := (float64(binary.BigEndian.Uint64(sum[:])>>12) + 0.5) / (1 << 52)
			draws[i].time = -math.Log(uniform) / float64(c.Weight)
		}
	}
	slices.SortStableFunc(draws,
		func(a, b draw) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.Name, b.Name)) })
	ordered := make([]Channel, len(draws))
	for i, t := range draws {
		ordered[i] = t.Channel
	}
	return ordered
}
