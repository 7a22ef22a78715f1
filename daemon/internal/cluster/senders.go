package cluster

import (
	"slices"
	"time"

	"github.com/troika-mq/troika/daemon/internal/cluster/workload"
	"github.com/troika-mq/troika/daemon/internal/mca"
	"github.com/troika-mq/troika/internal/catalog"
)

// bindingGrace is how long a channel may take to start and still count as ready. Without it every
// start of an idle channel would cost its member some turns.
const bindingGrace = 2 * time.Second

// A channelState is what has been heard of a cluster sender that is not inactive.
type channelState struct {
	state  mca.State
	since  time.Time
	failed bool // it has not run since an attempt failed
}

// Senders implements mca.Cluster.
func (c *Manager) Senders() []string {
	c.lockAndRefresh()
	defer c.mu.Unlock()
	names := c.repository.ChannelNames()
	for _, seed := range c.seeds() {
		names = append(names, seed.Channel)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Sender implements mca.Cluster. A sender runs as its partner's receiver is defined, apart from what
// only a local definition can say.
func (c *Manager) Sender(channel string) *catalog.Object {
	c.lockAndRefresh()
	defer c.mu.Unlock()
	record, defined := c.repository.Channel(channel), c.definedSender(channel)
	if record == nil || record.Withdrawn && defined != nil {
		return nil
	}
	o := record.Definition(catalog.ClusterSender)
	if defined == nil {
		return o
	}
	for _, attr := range []string{"CERTLABL", "LOCLADDR", "MCAUSER", "SSLPEER", "USERID", "PASSWORD"} {
		if value := defined.Text(attr); value != "" {
			o = o.With(attr, value)
		}
	}
	if o.Text("SSLCIPH") == "" { // no record turns off the TLS that an administrator asked for
		o = o.With("SSLCIPH", defined.Text("SSLCIPH"))
	}
	return o
}

// SenderChanged implements mca.Cluster.
func (c *Manager) SenderChanged(channel string, state mca.State, _ string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.channels[channel]
	c.channels[channel] = channelState{state, c.opts.Now(), state == mca.Retrying || old.failed && state == mca.Binding}
	if state == mca.Inactive {
		delete(c.channels, channel)
	}
	if state != mca.Binding {
		signal(c.rerouteNeeded)
	}
}

func (c *Manager) state(channel string) mca.State {
	if s, ok := c.channels[channel]; ok {
		return s.state
	}
	return mca.Inactive
}

func (c *Manager) health(channel string) workload.Health {
	switch s, known := c.channels[channel]; {
	case s.failed:
		return workload.Retrying
	case !known || s.state == mca.Running || s.state == mca.Binding && c.opts.Now().Sub(s.since) < bindingGrace:
		return workload.Ready
	case s.state == mca.Binding || s.state == mca.Stopping:
		return workload.Changing
	default:
		return workload.Halted
	}
}
