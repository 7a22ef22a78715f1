package daemon

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/control"
)

// A latch is a context that ends when it is set.
type latch struct {
	context.Context
	set context.CancelFunc
}

func newLatch() latch {
	ctx, cancel := context.WithCancel(context.Background())
	return latch{ctx, cancel}
}

// A stopper collects the requests to end. A later request can make the stop more urgent, never less.
type stopper struct {
	urgencies             [control.Preemptive + 1]latch
	reconnect, switchOver latch
}

func newStopper() *stopper {
	s := &stopper{reconnect: newLatch(), switchOver: newLatch()}
	for u := range s.urgencies {
		s.urgencies[u] = newLatch()
	}
	return s
}

func (s *stopper) request(stop control.Stop) {
	if stop.SwitchOver {
		s.switchOver.set()
	}
	if stop.SwitchOver || stop.Reconnect {
		s.reconnect.set()
	}
	// The least urgent level is set last, so that whoever it wakes sees the whole request.
	for u := stop.Urgency; u >= control.Controlled; u-- {
		s.urgencies[u].set()
	}
	if stop.Target > 0 {
		next := control.Stop{Urgency: control.Immediate}
		if stop.Preempt {
			next.Urgency = control.Preemptive
		}
		time.AfterFunc(stop.Target, func() { s.request(next) })
	}
}

// reached returns a context that ends once the stop is at least that urgent.
func (s *stopper) reached(u control.Urgency) context.Context { return s.urgencies[u].Context }

// states returns what dspmq shows during the stop and after it, or nothing before a request.
func (s *stopper) states() (ending, ended control.State) {
	switch {
	case s.urgencies[control.Preemptive].Err() != nil:
		return control.EndingPreemptively, control.EndedPreemptively
	case s.urgencies[control.Immediate].Err() != nil:
		return control.EndingImmediately, control.EndedImmediately
	case s.urgencies[control.Controlled].Err() != nil:
		return control.Quiescing, control.EndedNormally
	}
	return "", ""
}

// Stop implements control.Instance.
func (c *controlServer) Stop(ctx context.Context, conn *net.UnixConn, stop control.Stop) *control.Refusal {
	user, refusal := c.administrator(conn, "end the instance")
	if refusal != nil {
		return refusal
	}
	if refusal := c.checkStop(ctx, stop); refusal != nil {
		c.logger.Warn("A request to end the instance was refused.", "user", user, "cause", refusal.Message)
		return refusal
	}
	c.logger.Info("An administrator has asked the instance to end.", "user", user)
	c.stop.request(stop)
	return nil
}

// checkStop refuses endmqm -s and -x unless service would go on elsewhere.
func (c *controlServer) checkStop(ctx context.Context, stop control.Stop) *control.Refusal {
	node := c.node.Load()
	switch {
	case c.paths.Shared:
		return c.instance.sharing.checkSharedStop(stop)
	case !stop.SwitchOver && !stop.ReplicaOnly:
		return nil
	case c.name == "" && stop.SwitchOver:
		return refuse(control.NoSwitchOver, "it has no other instance to switch over to; leave out -s")
	case c.name == "":
		return refuse(control.NotAReplica, "it is a single instance, not a replica; leave out -x")
	case node == nil:
		return nil // It is not part of any quorum yet.
	case stop.ReplicaOnly && node.Status().Role == ha.Active:
		return refuse(control.NotAReplica, "instance %s is the active one; use -s to hand over", c.name)
	}
	err := node.SafeToStop(ctx)
	if err == nil && neededToElect(node.Status()) {
		err = fmt.Errorf("the group has no active instance, and cannot elect one without instance %q", c.name)
	}
	if err != nil {
		return refuse(control.BreaksQuorum, "%v; leave out -s and -x to end it all the same", err)
	}
	return nil
}

// neededToElect reports that no instance is active, and that this one and just one other could elect
// one.
func neededToElect(group ha.Status) bool {
	replicas := 0
	for _, m := range group.Members {
		if m.Role == ha.Replica {
			replicas++
		}
	}
	return group.ActiveInstance == "" && group.Role == ha.Replica && replicas == 2
}

func refuse(kind control.RefusalKind, format string, args ...any) *control.Refusal {
	return &control.Refusal{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// failure reports an error, if there is one, to a command.
func failure(err error) *control.Refusal {
	if err == nil {
		return nil
	}
	return refuse(control.Failed, "%v", err)
}
