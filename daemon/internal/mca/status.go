package mca

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
)

// Status describes one instance of a channel.
type Status struct {
	Name   string
	Type   catalog.Type
	State  State
	Reason string // why it is retrying, paused or stopped
	// Address and Partner are the other end's. Queue is a sender's transmission queue.
	Address, Partner, Queue string
	// Saved is what the log holds.
	Saved store.Channel

	Started, LastMessage, NextAttempt time.Time
	ShortRetries, LongRetries         int // that remain
	Batches, Messages                 uint64
	BytesSent, BytesReceived          uint64 // on the present connection
	SegmentsSent, SegmentsReceived    uint64 // likewise
	LocalAddress                      string // as host:port

	// MessagesPerBatch is XBATCHSZ. Only a sender has NetworkTime and TimeOnQueue, which are NETTIME and XQTIME.
	MessagesPerBatch, NetworkTime, TimeOnQueue qmgr.Indicator

	// These are known once it has connected.
	User, Product         string
	BatchSize, MaxMessage int
	Heartbeat             time.Duration
	Fast                  bool

	// These are empty without TLS. The names are those in the other end's certificate.
	Protocol, CipherSpec, Subject, Issuer string
}

func idleStatus(o *catalog.Object, state State) Status {
	s := Status{Name: o.Name(), Type: o.Type(), State: state}
	if canConnect(o) {
		s.Address = o.Text("CONNAME")
	}
	if sends(o.Type()) {
		s.Queue = transmissionQueue(o)
	}
	return s
}

func (s *Status) describe(t *negotiated) {
	s.Address, s.Partner, s.Product = t.address, t.partner, t.product
	s.BatchSize, s.MaxMessage, s.Heartbeat, s.Fast = int(t.bind.BatchSize), t.maxMessage, t.heartbeat, t.fast()
	s.Protocol, s.CipherSpec, s.Subject, s.Issuer = t.security.Protocol, t.security.CipherSpec, t.security.Subject,
		t.security.Issuer
}

func (a *agent) snapshot() Status {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.status
	if a.link != nil {
		s.BytesSent, s.BytesReceived = a.link.out.Written(), a.link.received.Load()
		s.SegmentsSent, s.SegmentsReceived = a.link.out.Segments(), a.link.in.Segments()
		s.LocalAddress = a.link.conn.LocalAddr().String()
	}
	if a.quiesceCtx.Err() != nil {
		s.State = Stopping
	}
	return s
}

// agentsOf returns a channel's agents, or all for "".
func (c *Channels) agentsOf(name string) (agents []*agent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, a := range c.agents {
		if twice := key.Role == store.Receiving && c.agents[qmgr.SenderKey(key.Name)] == a; !twice &&
			(name == "" || name == key.Name) {
			agents = append(agents, a)
		}
	}
	return agents
}

// Statuses returns the instances that are active, and the channels that are stopped or held.
func (c *Channels) Statuses() (all []Status) {
	listed := map[string]bool{}
	for _, a := range c.agentsOf("") {
		all, listed[a.name] = append(all, a.snapshot()), true
	}
	held := c.cfg.Held()
	for _, state := range c.qm.ChannelStates().All() {
		if halted := held || state.Flags&(store.ChannelStopped|store.ChannelRestored) != 0; listed[state.Name] || !halted {
			continue
		}
		if o := c.Definition(state.Name); o != nil {
			s := idleStatus(o, Stopped)
			c.mu.Lock()
			s.Reason = c.reasons[s.Name]
			c.mu.Unlock()
			if held {
				s.Reason = errHeld.Error()
			}
			all, listed[s.Name] = append(all, s), true
		}
	}
	for i := range all {
		s := &all[i]
		s.Saved = c.qm.ChannelStates().Get(qmgr.SenderKey(s.Name))
		if !sends(s.Type) {
			s.Saved = c.qm.ChannelStates().Get(store.ChannelKey{Role: store.Receiving, Name: s.Name, Partner: s.Partner})
		}
		if hold := ErrRestored.Error(); s.Saved.Flags&store.ChannelRestored != 0 && !strings.Contains(s.Reason, hold) {
			s.Reason = strings.TrimSuffix(hold+". "+s.Reason, ". ")
		}
	}
	slices.SortFunc(all,
		func(a, b Status) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Partner, b.Partner)) })
	return all
}

// Saved returns what the log holds of each sender, and of each receiver for each of its senders.
// Each has the state that Statuses gives it, so that one that is running does not pass for inactive.
// It waits for the log, since an administrator resolves a batch by what it says.
func (c *Channels) Saved() (all []Status, err error) {
	saved, err := c.qm.ChannelStates().Committed()
	if err != nil {
		return nil, err
	}
	states, stopped := map[store.ChannelKey]State{}, map[string]State{}
	for _, s := range c.Statuses() {
		states[s.Saved.ChannelKey] = s.State
		if s.State == Stopped {
			stopped[s.Name] = Stopped // a receiver is stopped for all its senders
		}
	}
	for _, state := range saved {
		if o := c.Definition(state.Name); o != nil && state.Role != store.Control &&
			sends(o.Type()) == (state.Role == store.Sending) {
			s := idleStatus(o, cmp.Or(states[state.ChannelKey], stopped[state.Name], Inactive))
			s.Saved, s.Partner = state, cmp.Or(state.Partner, state.Receiver)
			all = append(all, s)
		}
	}
	return all, nil
}
