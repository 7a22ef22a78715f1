// Package dlq is the dead-letter queue handler: IBM's rules table, and the loop that applies it.
//
// Invariants:
//   - A table with any error is not used at all.
//   - A message leaves the queue only in the unit of work that puts it elsewhere, or by a DISCARD rule.
//   - Each rule is tried on a message at most RETRY times, even if the message keeps coming back.
//   - A lost connection is no failed attempt, so a failover never brings a message nearer to a DISCARD.
package dlq

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/client"
)

// A Table is a rules table.
type Table struct {
	// Queue and QueueManager are INPUTQ and INPUTQM. Empty means the default.
	Queue, QueueManager string

	retryInterval time.Duration
	wait          time.Duration // client.WaitForever, or how long the handler may be idle
	rules         []rule
}

type action string

const (
	discard action = "DISCARD"
	ignore  action = "IGNORE"
	retry   action = "RETRY"
	forward action = "FWD"
)

// A rule is a pattern, and what to do with a message that fits it.
type rule struct {
	line     int
	pattern  []func(*deadLetter) bool
	action   action
	attempts int

	queue, queueManager string // FWDQ and FWDQM
	dropHeader          bool   // HEADER(NO)
	asSender            bool   // PUTAUT(CTX)
}

// A deadLetter is a message on the dead-letter queue.
type deadLetter struct {
	*client.Message
	header   client.DeadLetter
	original *client.Message // without the header
}

func (r *rule) matches(l *deadLetter) bool {
	return !slices.ContainsFunc(r.pattern, func(test func(*deadLetter) bool) bool { return !test(l) })
}

// next returns the index of the first rule from the given one on that fits l, or len(t.rules).
func (t *Table) next(from int, l *deadLetter) int {
	for from < len(t.rules) && !t.rules[from].matches(l) {
		from++
	}
	return from
}

// destination returns where a RETRY or FWD rule sends l.
func (r *rule) destination(l *deadLetter) (queue, queueManager string) {
	if r.action == retry {
		return l.header.Queue, l.header.QueueManager
	}
	inserts := strings.NewReplacer("&DESTQM", l.header.QueueManager, "&DESTQ", l.header.Queue,
		"&REPLYQM", l.ReplyToQueueManager, "&REPLYQ", l.ReplyToQueue)
	return inserts.Replace(r.queue), inserts.Replace(r.queueManager)
}

// outgoing returns the message that a RETRY or FWD rule sends.
func (r *rule) outgoing(l *deadLetter) *client.Message {
	if r.action == retry || r.dropHeader {
		return l.original
	}
	return l.Message
}

// pause is the time between two attempts, and between two readings of the whole queue.
func (t *Table) pause() time.Duration { return cmp.Or(t.retryInterval, time.Second) }
