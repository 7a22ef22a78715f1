package mca

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

const (
	// maxTraceHops is how many channels a trace crosses before it takes the route for a loop.
	maxTraceHops = 16
	traceTimeout = time.Minute
	// maxTraceText bounds what a trace reports from beyond one channel.
	maxTraceText = wire.MaxCommand / 2
)

// Trace follows the route to a queue from one queue manager to the next, over the channels' own
// connection settings. It puts no message and starts no channel. Each queue manager gives a line
// with its name, and indented ones that say what it would do. The error says where the route ends.
func (c *Channels) Trace(ctx context.Context, d qmgr.Destination) ([]string, error) {
	return c.trace(ctx, wire.Address{Queue: d.Queue, QMgr: d.QMgr}, nil, false)
}

func (c *Channels) trace(ctx context.Context, to wire.Address, caller *access.Caller,
	fromCluster bool) (lines []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, traceTimeout)
	defer cancel()
	lines = []string{fmt.Sprintf("Queue manager %s, for %s:", c.qm.Name(), describeAddress(to))}
	say := func(format string, args ...any) { lines = append(lines, "  "+fmt.Sprintf(format, args...)) }
	conn, err := c.qm.Connect(qmgr.Identity{Caller: caller, ApplName: "dspmqrte"})
	if err != nil {
		return lines, err
	}
	leg, err := conn.Receive(store.ChannelKey{}, fromCluster).Trace(ctx, qmgr.Destination{Queue: to.Queue, QMgr: to.QMgr})
	conn.Close()
	for _, step := range leg.Steps {
		say("%s", step)
	}
	switch {
	case err != nil:
		return lines, fmt.Errorf("a put on %s would fail with %w", c.qm.Name(), err)
	case leg.To.Queue == "":
		say("It arrives on queue %s, which has CURDEPTH(%d)", leg.Queue, leg.Depth)
		return lines, nil
	case to.Hops >= maxTraceHops:
		return lines, fmt.Errorf("the route has crossed %d channels, so it is a loop", to.Hops)
	}
	say("It waits on transmission queue %s, which has CURDEPTH(%d)", leg.Queue, leg.Depth)
	o, s := c.senderFor(&leg)
	if o == nil {
		return lines, fmt.Errorf("no channel on %s sends from %s: define a sender with that XMITQ", c.qm.Name(), leg.Queue)
	}
	say("CHANNEL(%s) CHLTYPE(%s) CONNAME(%s) STATUS(%s)", s.Name, s.Type, s.Address, s.State)
	if s.Reason != "" {
		say("REASON(%s)", s.Reason)
	}
	if !canConnect(o) {
		return lines, fmt.Errorf("channel %s has no CONNAME, so the route cannot be followed: run dspmqrte at its requester",
			s.Name)
	}
	rest, err := c.traceBeyond(ctx, o, wire.Address{Hops: to.Hops + 1, Queue: leg.To.Queue, QMgr: leg.To.QMgr})
	if err == nil && s.State != Running && s.State != Binding && s.State != Inactive {
		err = fmt.Errorf("channel %s on %s is %s, so a message would wait", s.Name, c.qm.Name(), s.State)
	}
	return append(lines, rest...), err
}

func describeAddress(to wire.Address) string {
	if to.QMgr == "" {
		return "queue " + printable([]byte(to.Queue))
	}
	return printable([]byte("queue " + to.Queue + " on " + to.QMgr))
}

// senderFor returns the channel that sends a leg's messages: the active one, if there are several.
func (c *Channels) senderFor(leg *qmgr.Leg) (senderFor *catalog.Object, status Status) {
	candidates := slices.DeleteFunc(c.qm.Objects(catalog.Channels),
		func(o *catalog.Object) bool { return o.Text("XMITQ") != leg.Queue })
	if o := c.Definition(leg.Channel); o != nil {
		candidates = []*catalog.Object{o}
	}
	statuses := c.Statuses()
	for _, o := range candidates {
		s := idleStatus(o, Inactive)
		if i := slices.IndexFunc(statuses, func(s Status) bool { return s.Name == o.Name() }); i >= 0 {
			s = statuses[i]
		}
		if senderFor == nil || s.State == Running || status.State == Stopped {
			senderFor, status = o, s
		}
	}
	return senderFor, status
}

func (c *Channels) traceBeyond(ctx context.Context, o *catalog.Object, to wire.Address) (lines []string, err error) {
	l, err := c.call(ctx, o, wire.ToTrace)
	if err != nil {
		return nil, fmt.Errorf("channel %s on %s cannot connect: %w", o.Name(), c.qm.Name(), err)
	}
	defer l.close(errFinished)
	defer context.AfterFunc(ctx, l.out.Close)()
	l.send(wire.TypeTrace, &to, nil)
	text, err := l.expect(wire.TypeTrace, nil)
	if err != nil {
		return nil, fmt.Errorf("channel %s on %s: %w", o.Name(), c.qm.Name(), err)
	}
	for line := range bytes.SplitSeq(text[:min(len(text), maxTraceText)], []byte("\n")) {
		lines = append(lines, printable(line))
	}
	err = l.next(new(wire.Frame))
	if end, ok := errors.AsType[*channelEnd](err); ok && end.code != 0 {
		return lines, errors.New(end.text)
	} else if ok {
		return lines, nil
	}
	return lines, mq.Errorf(mq.ConnectionBroken, "channel %s on %s has ended without a verdict", o.Name(), c.qm.Name())
}

func (c *Channels) answerTrace(l *link, o *catalog.Object, caller *access.Caller) error {
	var to wire.Address
	if _, err := l.expect(wire.TypeTrace, &to); err != nil {
		return err
	}
	lines, err := c.trace(c.ctx, to, caller, o.Type() == catalog.ClusterReceiver)
	text := strings.Join(lines, "\n")
	l.send(wire.TypeTrace, nil, []byte(text[:min(len(text), maxTraceText)]))
	if err != nil {
		return refusal(wire.StatusUnknownQueue, "%v", err)
	}
	return errFinished
}
