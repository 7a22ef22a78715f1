package qmgr

import (
	"fmt"
	"hash/fnv"
)

// A SubscriptionSummary says whom a publication on this queue manager could reach.
type SubscriptionSummary struct {
	Count int
	// Digest is the same on queue managers whose administrators have defined the same subscriptions.
	// It is zero if there are none, or if an application has made one.
	Digest uint64

	changes uint64
}

// SummarizeSubscriptions brings a summary up to date. It may begin with the zero value.
func (m *QueueManager) SummarizeSubscriptions(last SubscriptionSummary) SubscriptionSummary {
	m.lock()
	defer m.unlock()
	if last.changes == m.topics.changes && last.Count == len(m.topics.subscriptions) {
		return last
	}
	summary := SubscriptionSummary{Count: len(m.topics.subscriptions), changes: m.topics.changes}
	for s := range m.topics.subscriptions {
		o := s.terms.definition
		if o.Text("SUBTYPE") != "ADMIN" {
			summary.Digest = 0
			break
		}
		hash := fnv.New64a()
		_, _ = fmt.Fprintf(hash, "%q %q %q", o.Name(), s.topic, o.Text("SELECTOR")) // a hash takes all
		summary.Digest += hash.Sum64()
	}
	return summary
}

// HasOwnMessages reports whether messages are on a dynamic queue that this connection, or another with
// its tag, has made or reads. If the application moved they would be deleted, or left with no reader.
func (c *Conn) HasOwnMessages() bool {
	m := c.m
	m.lock()
	defer m.unlock()
	for _, other := range m.connections {
		if other.identity.Tag != c.identity.Tag {
			continue
		}
		for h := range other.handles {
			if h.q == nil || h.q.deleted || h.q.depth()+h.q.Outgoing() == 0 {
				continue
			}
			if h.creator || h.opts&openInput != 0 && h.q.attrs.Load().definitionType == permanentDynamic {
				return true
			}
		}
	}
	return false
}
