package ccdt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	// ShortHeartbeat is the HBINT, in seconds, that ForHA gives.
	ShortHeartbeat = 5
	longHeartbeat  = 60
)

// ForHA returns entries with the settings that give high availability in place of those that are unset or at MQ's
// defaults. If any entry of a group has a weight above 0, the group's weights are deliberate and stay.
func ForHA(entries []Channel) []Channel {
	weighted := map[string]bool{}
	for _, c := range entries {
		weighted[Group(c.QueueManager)] = weighted[Group(c.QueueManager)] || c.Weight > 0
	}
	entries = slices.Clone(entries)
	for i := range entries {
		c := &entries[i]
		c.NoAffinity = true
		if !weighted[Group(c.QueueManager)] {
			c.Weight = 1
		}
		if c.Reconnect == "" || c.Reconnect == config.ReconnectNo {
			c.Reconnect = config.ReconnectYes
		}
		if c.Heartbeat == 0 || c.Heartbeat > longHeartbeat {
			c.Heartbeat = ShortHeartbeat
		}
	}
	return entries
}

// WithGroup returns an entry in a group for each member, and then the members' own.
func WithGroup(members []Channel, group string) []Channel {
	entries := slices.Clone(members)
	for i := range entries {
		entries[i].QueueManager = Group(group)
	}
	return append(entries, members...)
}

// A Share is an entry and its part of the connections while all entries answer.
type Share struct {
	Channel
	Part float64
}

// Shares returns the entries of weight 0 in their order, and then the rest from the heaviest down.
func Shares(entries []Channel) []Share {
	var shares []Share
	total, taken := 0, false
	for _, c := range Order(entries, 0, 0) {
		if c.Weight == 0 {
			shares = append(shares, Share{Channel: c})
			if c.Refusal == nil && !taken {
				shares[len(shares)-1].Part, taken = 1, true
			}
		} else if c.Refusal == nil {
			total += c.Weight
		}
	}
	fixed := len(shares)
	for _, c := range entries {
		if c.Weight > 0 {
			shares = append(shares, Share{Channel: c})
			if c.Refusal == nil && !taken {
				shares[len(shares)-1].Part = float64(c.Weight) / float64(total)
			}
		}
	}
	slices.SortStableFunc(shares[fixed:], func(a, b Share) int { return b.Weight - a.Weight })
	return shares
}

// Warnings says what defeats high availability for a program that asks a table for name.
func Warnings(table []Channel, name string) []string {
	entries := Select(table, name)
	several, group := len(entries) > 1, Expected(name) == ""
	var warnings []string
	warn := func(applies func(Channel) bool, text string) {
		if n := len(slices.DeleteFunc(slices.Clone(entries), func(c Channel) bool { return !applies(c) })); n > 0 {
			where := fmt.Sprintf("line %d", entries[slices.IndexFunc(entries, applies)].Line)
			if n > 1 {
				where += fmt.Sprintf(" and %d more", n-1)
			}
			warnings = append(warnings, where+": "+text)
		}
	}
	for _, c := range entries {
		if c.Refusal != nil {
			warnings = append(warnings, fmt.Sprintf("channel %s is never tried: %v", c.Name, c.Refusal))
		}
	}
	for _, c := range table {
		if other := Group(c.QueueManager); other != Group(name) && looksMistyped(other, Group(name)) {
			warnings = append(warnings, fmt.Sprintf(
				"line %d: this entry is left out, since its queueManager is %q. Names must match exactly.", c.Line, c.QueueManager))
		}
	}
	warn(func(c Channel) bool { return !several && len(c.Addresses) == 1 },
		"there is one address only, so a client has nowhere to go unless that address moves. List every instance.")
	warn(func(c Channel) bool { return several && group && c.Weight == 0 },
		"clientWeight is 0 or not given, so the first such entry that answers takes every connection. "+
			"Give each a weight of 1 or more.")
	affinity := HasAffinity(entries)
	warn(func(c Channel) bool { return several && group && c.Weight > 0 && affinity },
		`affinity is preferred or not given, so all connections of a process go to one queue manager. Set it to "none".`)
	warn(func(c Channel) bool { return c.Weight > 0 && !c.NoAffinity && !affinity },
		`affinity is preferred or not given, but "none" in another entry applies to all. Make them agree.`)
	warn(func(c Channel) bool { return c.Reconnect == config.ReconnectNo },
		`defaultReconnect is "no", so a failover ends a connection unless its program asks to reconnect. Set it to "yes".`)
	warn(func(c Channel) bool { return c.Reconnect == config.ReconnectDisabled },
		`defaultReconnect is "disabled", so a failover ends every connection. Set it to "yes".`)
	warn(func(c Channel) bool { return group && c.Reconnect == config.ReconnectQMgr },
		`defaultReconnect is "queueManager", so a connection never goes to another member of the group. Set it to "yes".`)
	warn(func(c Channel) bool { return c.Heartbeat > longHeartbeat },
		fmt.Sprintf("heartbeatInterval is above %d, which overrides a shorter HBINT on the channel. Set it to %d.",
			longHeartbeat, ShortHeartbeat))
	warn(func(c Channel) bool { return group && several && !hasMemberEntry(table, c) },
		"no entry lists this address under its queue manager's own name, "+
			"which IBM's clients need to be moved in a uniform cluster. Add one.")
	return warnings
}

// looksMistyped reports whether a name in a table looks like a slip: no queue manager can have it, or it
// is the wanted one but for case or a full stop.
func looksMistyped(name, wanted string) bool {
	return name != "" && catalog.CheckName(name, mq.NameLength) != nil ||
		strings.EqualFold(strings.Trim(name, "."), wanted)
}

func hasMemberEntry(table []Channel, entry Channel) bool {
	return slices.ContainsFunc(table, func(c Channel) bool {
		return Group(c.QueueManager) != Group(entry.QueueManager) && slices.Contains(c.Addresses, entry.Addresses[0])
	})
}
