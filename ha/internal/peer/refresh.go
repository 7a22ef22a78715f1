package peer

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"
)

// ErrAbsent says that a peer did not take part in a refresh.
var ErrAbsent = errors.New("it does not answer")

// Refreshed is an instance's answer to the last request that it read its key repositories again.
type Refreshed struct {
	ID    string
	Fault string `json:",omitempty"`
}

// Refresh has the peers read their key repositories again, and returns the failures by name. Only
// one may be under way.
func (n *Network) Refresh(ctx context.Context) map[string]error {
	id := rand.Text()
	n.refresh.Store(&id)
	defer n.refresh.Store(nil)
	n.Announce()
	for {
		failures, waiting := map[string]error{}, false
		for name, p := range n.Peers() {
			if p.Refreshed == nil || p.Refreshed.ID != id {
				failures[name], waiting = ErrAbsent, waiting || p.Up
			} else if p.Refreshed.Fault != "" {
				failures[name] = errors.New(p.Refreshed.Fault)
			}
		}
		if !waiting || ctx.Err() != nil || n.ctx.Err() != nil {
			return failures
		}
		n.pause(ctx.Done(), 5*time.Millisecond)
	}
}

// serveRefresh carries out a peer's request on its own goroutine, so that reports are still read meanwhile.
func (n *Network) serveRefresh(id string) {
	if n.config.Refresh == nil {
		return
	}
	n.running.Go(func() {
		answer := &Refreshed{ID: id}
		if err := n.config.Refresh(); err != nil {
			answer.Fault = fmt.Sprintf("%.4000s", err)
		}
		n.refreshed.Store(answer)
		n.Announce()
	})
}

// self returns this instance's report, with what the network itself has to say.
func (n *Network) self() Report {
	report := n.config.Self()
	if id := n.refresh.Load(); id != nil {
		report.Refresh = *id
	}
	report.Refreshed = n.refreshed.Load()
	return report
}
