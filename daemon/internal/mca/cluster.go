package mca

import "github.com/troika-mq/troika/internal/catalog"

// A Cluster supplies the cluster senders. Its methods are called with no lock held, and must not wait.
type Cluster interface {
	// Senders names every cluster sender, defined or automatic. Each starts when a message waits for it.
	Senders() []string
	// Sender returns the CLUSSDR definition by which a channel is to run at its next attempt, or
	// nil to leave that to the local definition.
	Sender(channel string) *catalog.Object
	// SenderChanged reports a cluster sender's new state, and each failed attempt as Retrying.
	// partner is the queue manager that last answered, if one has.
	SenderChanged(channel string, state State, partner string)
}

// A State is a channel's STATUS.
type State string

// The states.
const (
	Inactive   State = "INACTIVE"
	Binding    State = "BINDING"
	Requesting State = "REQUESTING"
	Running    State = "RUNNING"
	Paused     State = "PAUSED"
	Retrying   State = "RETRYING"
	Stopping   State = "STOPPING"
	Stopped    State = "STOPPED"
)
