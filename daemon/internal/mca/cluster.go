package mca

import (
	"context"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/wire"
)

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

// Hasten has a cluster sender that is waiting to retry do so now.
func (c *Channels) Hasten(name string) {
	if o := c.Definition(name); o != nil && !c.idle(name) {
		c.launch(o)
	}
}

// Dismiss ends the retries of a cluster sender that has nothing to send or settle.
func (c *Channels) Dismiss(name string) {
	if c.qm.Waiting(qmgr.ClusterTransmitQueue, name) || c.inDoubt(name) {
		return
	}
	for _, a := range c.agentsOf(name) {
		a.quiesce(errStopped)
	}
}

// StoppedChannels names the channels that wait for START CHANNEL.
func (c *Channels) StoppedChannels() (names []string) {
	for _, state := range c.qm.ChannelStates().All() {
		if state.Role == store.Control && state.Flags&store.ChannelStopped != 0 {
			names = append(names, state.Name)
		}
	}
	return names
}

// PartnerName pings a sender's CONNAME, and returns the name of the queue manager that answers.
func (c *Channels) PartnerName(ctx context.Context, o *catalog.Object) (string, error) {
	l, err := c.call(ctx, o, wire.ToPing)
	if err != nil {
		return "", err
	}
	l.close(errFinished)
	return l.partner, nil
}
