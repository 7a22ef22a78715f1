package daemon

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/control"
)

// switchTimeout bounds a switch, from the request until another instance is seen to be active.
const switchTimeout = 30 * time.Second

// A switchRequest asks the tenure in progress to hand over, to the named instance or to any.
type switchRequest struct {
	to      string
	outcome chan<- error
}

// requestSwitch returns when another instance is active.
func (i *instance) requestSwitch(ctx context.Context, node *ha.Node, user, to string) *control.Refusal {
	group := node.Status()
	if to != "" && to == group.ActiveInstance {
		return nil
	}
	if refusal := checkSwitch(group, to); refusal != nil {
		return refusal
	}
	i.logger.Info("An administrator has asked for another instance to become active.", "user", user, "to", to)
	ctx, cancel := context.WithTimeout(ctx, switchTimeout)
	defer cancel()
	handOver := node.AskHandOver
	if group.Role == ha.Active {
		handOver = i.switchHere
	}
	err := handOver(ctx, to)
	if err == nil {
		err = awaitSuccessor(ctx, node, group.ActiveInstance, to)
	}
	if err != nil {
		i.logger.Warn("The switch has failed.", "cause", err)
		return failure(err)
	}
	return nil
}

// serveRemoteSwitches carries out the switches that are asked for on other hosts, until the instance ends.
func (i *instance) serveRemoteSwitches(node *ha.Node) {
	for {
		select {
		case <-node.Done():
			return
		case to := <-node.HandOverAsked():
			i.logger.Info("An administrator on another host has asked for another instance to become active.", "to", to)
			ctx, cancel := context.WithTimeout(context.Background(), handOverTimeout)
			if err := i.switchHere(ctx, to); err != nil {
				i.logger.Warn("The switch has failed.", "cause", err)
			}
			cancel()
		}
	}
}

// checkSwitch refuses a switch that cannot work, before any application is disturbed.
func checkSwitch(group ha.Status, to string) *control.Refusal {
	fit := func(m ha.MemberStatus) bool { return m.InSync && m.Role != ha.Active && (to == "" || to == m.Name) }
	switch {
	case len(group.Members) == 0:
		return errSingle
	case to != "" && memberNamed(group, to) == nil:
		return unknownMember(group, to)
	case group.ActiveInstance == "":
		return errNoActive
	case to != "" && memberNamed(group, to).Unfit != "":
		return refuse(control.NotNow, "instance %q cannot take over, because %s", to, memberNamed(group, to).Unfit)
	case slices.ContainsFunc(group.Members, fit):
		return nil
	case to == "":
		return refuse(control.NotNow, "no replica is in sync")
	}
	return refuse(control.NotNow, "instance %q is not in sync", to)
}

// switchHere passes the request to this instance's tenure, and waits for the outcome.
func (i *instance) switchHere(ctx context.Context, to string) error {
	outcome := make(chan error, 1)
	select {
	case i.switches <- switchRequest{to, outcome}:
		return <-outcome
	case <-i.stop.reached(control.Controlled).Done():
		return fmt.Errorf("instance %q is ending", i.name)
	case <-ctx.Done():
		return fmt.Errorf("instance %q is no longer the active one", i.name)
	}
}

// switchOver sends the applications away and hands over. The tenure ends whatever the outcome: if no
// replica takes over, the next one begins here.
func (t *tenure) switchOver(request switchRequest) {
	quiescing, endQuiescing := context.WithTimeout(context.Background(), handOverTimeout)
	defer endQuiescing()
	t.instance.server.Quiesce(quiescing, true)
	t.instance.server.Stop()
	t.saveMessages()
	ctx, cancel := context.WithTimeout(context.Background(), handOverTimeout)
	defer cancel()
	err := t.node.Load().HandOver(ctx, request.to)
	if err == nil {
		t.logger.Info("This instance has handed over, and goes on as a replica.")
	}
	request.outcome <- err
}

// awaitSuccessor waits until an instance other than the former is active.
func awaitSuccessor(ctx context.Context, node *ha.Node, former, wanted string) error {
	for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		switch active := node.Status().ActiveInstance; {
		case active == "" || active == former:
		case wanted == "" || active == wanted:
			return nil
		default:
			return fmt.Errorf("instance %q has become active instead", active)
		}
	}
	return fmt.Errorf("no other instance has become active within %v: see the error log of instance %q", switchTimeout,
		former)
}
