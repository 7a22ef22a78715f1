package client

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// Get returns the next message, or ErrNoMessage once opts.Wait has passed. The wait goes on through
// a reconnection. If ctx ends just as a message is taken, Get returns the message.
//
// A message that is on its way when the connection fails is returned after the reconnection. For
// that Get outlasts ctx by up to 10 seconds.
func (q *Queue) Get(ctx context.Context, opts GetOptions) (*Message, error) {
	switch {
	case opts.Browse > BrowseNext || opts.Browse != 0 && (opts.Syncpoint || opts.UnderCursor):
		return nil, callError("get", q.name,
			failure(ErrOptions, "Browse is BrowseFirst or BrowseNext, without Syncpoint or UnderCursor"))
	case opts.MaxLength < 0:
		return nil, callError("get", q.name, failure(ErrOptions, "MaxLength is negative"))
	case opts.UnderCursor:
		opts.Wait = 0
	}
	g := getter{queue: q, opts: opts, started: time.Now()}
	for {
		m, err := g.attempt(ctx)
		// The server also ends a wait early: for a commit, or before a hand-over.
		if !errors.Is(err, ErrNoMessage) || g.waitMillis() == 0 {
			return m, callError("get", q.name, err)
		}
	}
}

// maxWaits keeps a connection's waiting gets, with its MQSC commands, below the number at which the
// server closes the socket.
const maxWaits = 4000

type getter struct {
	queue       *Queue
	opts        GetOptions
	started     time.Time
	heldInPhase int // while a move holds it back
}

// waitMillis returns what is left of the wait.
func (g *getter) waitMillis() int32 {
	if g.opts.Wait == WaitForever {
		return mq.WaitUnlimited
	}
	left := min(max(g.opts.Wait, 0)-time.Since(g.started), math.MaxInt32*time.Millisecond)
	return int32(max(left+time.Millisecond-1, 0) / time.Millisecond)
}

func (g *getter) attempt(ctx context.Context) (*Message, error) {
	c := g.queue.conn
	// A get that removes for good cannot be sent again, so it does its waiting in a call that can.
	if g.removes() && g.waitMillis() != 0 {
		if _, err := c.invoke(ctx, g.sendAwait); err != nil {
			return nil, err
		}
	}
	k, err := c.invoke(ctx, func(l *link, k *call) error {
		if g.opts.Syncpoint && c.committing > 0 || !g.mayBegin() {
			err := c.waitUnlocked(ctx, &c.changed)
			return cmp.Or(err, errRetry)
		}
		return g.sendGet(l, k)
	})
	if err != nil && !errors.Is(err, ErrTruncated) {
		return nil, err
	}
	var reply wire.Get
	body, malformed := k.decodeGet(&reply, g.maxLength())
	if malformed != nil {
		return nil, interrupted(malformed)
	}
	if err == nil && k.work != nil && reply.MD.Persistence == mq.Persistent {
		k.work.persistent.Store(true)
	}
	got := new(struct {
		Message
		priority int
	})
	got.fill(&reply.MD.Descriptor, body, &got.priority, g.queue.options.RawHeaders)
	got.Truncated = int(reply.Length) - len(body)
	if err != nil {
		err = failure(ErrTruncated, "the message has %d bytes and MaxLength is %d, so it stays on the queue",
			reply.Length, g.opts.MaxLength)
	}
	return &got.Message, err
}

// stateOn reports whether the program's next call may depend on what the get leaves at the queue manager.
func (g *getter) stateOn() bool { return g.opts.Browse != 0 || g.queue.options.SaveContext }

// mayBegin asks a move that is waiting, if the get may leave work in hand.
func (g *getter) mayBegin() bool {
	g.finishLastMessage()
	return !g.opts.Syncpoint && !g.opts.LogicalOrder && !g.stateOn() || g.queue.conn.mayBegin(unitWork, &g.heldInPhase)
}

// finishLastMessage notes that the program has done with the queue's last message, unless it goes on from the cursor.
func (g *getter) finishLastMessage() {
	g.queue.inHand = g.queue.inHand && (g.opts.UnderCursor || g.opts.Browse == BrowseNext)
}

// decodeGet reads the reply to a get, and returns at most so many bytes of its message.
func (k *call) decodeGet(reply *wire.Get, most int32) ([]byte, error) {
	if r := k.recovered; r != nil {
		reply.MD.Descriptor, reply.Length = r.descriptor, int32(len(r.data))
		return r.data[:min(reply.Length, most)], nil
	}
	in := k.decoder()
	reply.Code(&in)
	body := in.Data(min(reply.Length, most))
	return body, in.Err()
}

func (g *getter) maxLength() int32 {
	return int32(min(cmp.Or(g.opts.MaxLength, mq.MaxMessageLength), mq.MaxMessageLength))
}

// selecting returns the options that decide whether a get finds a message.
func (g *getter) selecting() mq.GetOptions {
	return when(g.opts.LogicalOrder, mq.GetLogicalOrder) | when(g.opts.WholeGroups, mq.GetAllMessagesAvailable) |
		when(!g.opts.WhileQuiescing, mq.GetFailIfQuiescing)
}

// admit says why the get cannot be sent.
func (g *getter) admit(l *link) error {
	if len(l.waits) >= maxWaits && g.waitMillis() != 0 {
		return failure(Reason(mq.CallInProgress),
			"%d gets are under way on this connection: use another, or a consumer", maxWaits)
	}
	if q := g.queue; q.err != nil || !g.opts.LogicalOrder {
		return q.err
	}
	if g.opts.Browse == BrowseFirst {
		*g.position() = groupPosition{}
	}
	return g.position().check()
}

func (g *getter) position() *groupPosition {
	if g.opts.Browse != 0 {
		return &g.queue.positions.browse
	}
	return &g.queue.positions.get
}

// follower returns what notes the outcome of a get in logical order.
func (g *getter) follower() func(*call) {
	position, syncpoint := g.position(), g.opts.Syncpoint
	return func(k *call) {
		if k.err == nil {
			var reply wire.Get
			_, _ = k.decodeGet(&reply, 0) // the getter reports a malformed one
			position.advance(MessageFlags(reply.MD.MsgFlags), syncpoint, k.unit)
		}
	}
}

func (g *getter) removes() bool { return !g.opts.Syncpoint && g.opts.Browse == 0 }

func (g *getter) sendAwait(l *link, k *call) error {
	if err := g.admit(l); err != nil {
		return err
	}
	q := g.queue
	g.finishLastMessage()
	k.waits = true
	await := wire.Await{
		Handle: q.handle, WaitMillis: g.waitMillis(), Options: g.selecting(),
		MsgID: mq.ID(g.opts.ID), CorrelID: mq.ID(g.opts.CorrelID), GroupID: mq.ID(g.opts.GroupID),
	}
	await.Code(q.conn.begin(l, k, wire.TypeAwait))
	l.out.End(nil)
	return nil
}

func (g *getter) sendGet(l *link, k *call) error {
	if err := g.admit(l); err != nil {
		return err
	}
	q := g.queue
	get := wire.Get{MD: wire.MD{Version: 2, Descriptor: mq.NewDescriptor()}, Length: g.maxLength()}
	get.MD.MsgID, get.MD.CorrelID, get.MD.GroupID = mq.ID(g.opts.ID), mq.ID(g.opts.CorrelID), mq.ID(g.opts.GroupID)
	get.GMO = wire.GMO{
		Version: 2, Match: wire.Matching(get.MD.MsgID, get.MD.CorrelID, get.MD.GroupID),
		Options: g.selecting() | mq.GetPropertiesAsRFH2 |
			when(g.opts.UnderCursor, mq.GetUnderCursor) | when(g.opts.AcceptTruncated, mq.GetAcceptTruncated),
	}
	if g.opts.LogicalOrder {
		k.then, k.position = g.follower(), g.position()
	}
	switch {
	case g.opts.Syncpoint:
		if err := q.conn.unit.joinable(); err != nil {
			return err
		}
		get.GMO.Options |= mq.GetSyncpoint
		k.effect, k.work = syncpointGet, q.conn.unit.join()
	case g.opts.Browse == BrowseFirst:
		get.GMO.Options |= mq.GetBrowseFirst
	case g.opts.Browse == BrowseNext:
		get.GMO.Options |= mq.GetBrowseNext
	default:
		get.GMO.Options |= mq.GetNoSyncpoint
		k.effect = noSyncpointGet
	}
	if wait := g.waitMillis(); wait != 0 && !g.removes() {
		get.GMO.Options |= mq.GetWait
		get.GMO.WaitMillis = wait
	}
	k.stateOn, k.source, q.inHand = when(g.stateOn(), q), when(g.opts.Browse == 0, q), false
	k.waits = true // even without a wait, its answer must be read, since it may hold a message
	get.Code(q.conn.beginAPI(l, k, wire.TypeGet, q.handle))
	l.out.End(nil)
	q.conn.review()
	return nil
}
