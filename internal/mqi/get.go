package mqi

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// WaitForever is the wait of a get that only its context ends.
const WaitForever time.Duration = -1

// A Get is one get: what it asks for, and afterwards what it has found.
type Get struct {
	// Get has the descriptor to match, the options and the buffer's length. The call replaces them with the message's
	// descriptor, the output fields and the message's length. mq.GetPropertiesUncounted needs a GMO of version 3.
	wire.Get
	// Wait takes the place of mq.GetWait and its interval. It goes on through a reconnection.
	Wait time.Duration

	Data    []byte
	Warning mq.Reason
	// AsStored says that the reply was lost with the connection, and that the message has come as it was put, whatever
	// the options said of properties and conversion. Data is then all of it.
	AsStored bool
}

const (
	browsing    = mq.GetBrowseFirst | mq.GetBrowseNext | mq.GetBrowseUnderCursor
	underCursor = mq.GetUnderCursor | mq.GetBrowseUnderCursor
	inUnit      = mq.GetSyncpoint | mq.GetSyncpointIfPersistent
	// awaitable are the match options that an Await can carry.
	awaitable = mq.MatchMsgID | mq.MatchCorrelID | mq.MatchGroupID
)

// Get gets the next message, or fails with mq.NoMsgAvailable once the wait is over. It also fills in get when it fails
// with mq.TruncatedMsgFailed. If ctx ends just as a message is taken, the get succeeds.
//
// A message that is on its way when the connection fails is returned after the reconnection. For
// that Get outlasts ctx by up to 10 seconds.
func (q *Queue) Get(ctx context.Context, get *Get) error {
	g := getter{queue: q, request: get.Get, options: get.GMO.Options &^ mq.GetWait, started: time.Now()}
	if !g.has(underCursor | mq.GetUnlock) {
		g.wait = get.Wait
	}
	for {
		// The server also ends a wait early: for a commit, or before a hand-over.
		if err := g.attempt(ctx, get); !errors.Is(err, mq.NoMsgAvailable) || g.waitMillis() == 0 {
			return err
		}
	}
}

// Await returns once the get would find a message, and takes none. It needs CanAwait.
func (q *Queue) Await(ctx context.Context, get *Get) error {
	g := getter{queue: q, request: get.Get, options: get.GMO.Options &^ mq.GetWait, wait: get.Wait, started: time.Now()}
	for {
		if _, err := q.conn.invoke(ctx, g.sendAwait); !errors.Is(err, mq.NoMsgAvailable) || g.waitMillis() == 0 {
			return err
		}
	}
}

// CanAwait reports whether Await can tell when the get would find a message.
func (get *Get) CanAwait() bool {
	return get.GMO.Options&(browsing|underCursor|mq.GetUnlock) == 0 && get.GMO.Match&^awaitable == 0
}

// maxWaits keeps a connection's waiting gets, with its MQSC commands, below the number at which the
// server closes the socket.
const maxWaits = 4000

type getter struct {
	queue       *Queue
	request     wire.Get
	options     mq.GetOptions
	wait        time.Duration
	started     time.Time
	heldInPhase int // while a move holds it back
}

func (g *getter) has(options mq.GetOptions) bool { return g.options&options != 0 }

// optionsFor leaves out what an older queue manager would refuse. Its buffer then counts the properties too.
func (g *getter) optionsFor(l *link) mq.GetOptions {
	return g.options &^ when(l.features&wire.FeatureUncounted == 0, mq.GetPropertiesUncounted)
}

// waitMillis returns what is left of the wait.
func (g *getter) waitMillis() int32 {
	if g.wait == WaitForever {
		return mq.WaitUnlimited
	}
	left := min(max(g.wait, 0)-time.Since(g.started), math.MaxInt32*time.Millisecond)
	return int32(max(left+time.Millisecond-1, 0) / time.Millisecond)
}

func (g *getter) attempt(ctx context.Context, get *Get) error {
	c := g.queue.conn
	if g.awaitsFirst() && g.waitMillis() != 0 {
		if _, err := c.invoke(ctx, g.sendAwait); err != nil {
			return err
		}
	}
	k, err := c.invoke(ctx, func(l *link, k *call) error {
		if g.has(inUnit) && c.committing > 0 || !g.mayBegin() {
			err := c.waitUnlocked(ctx, &c.changed)
			return cmp.Or(err, errRetry)
		}
		return g.sendGet(l, k)
	})
	if err != nil && !errors.Is(err, mq.TruncatedMsgFailed) {
		return err
	}
	var malformed error
	if get.Data, malformed = k.decodeGet(&get.Get, get.Length); malformed != nil {
		return interrupted(malformed)
	}
	if err == nil && k.work != nil && get.MD.Persistence == mq.Persistent {
		k.work.persistent.Store(true)
	}
	get.Warning, get.AsStored = k.warning, k.recovered != nil
	return err
}

// stateOn reports whether the program's next call may depend on what the get leaves at the queue manager.
func (g *getter) stateOn() bool {
	return g.has(browsing) || g.queue.target.Options&mq.OpenSaveAllContext != 0
}

// mayBegin asks a move that is waiting, if the get may leave work in hand.
func (g *getter) mayBegin() bool {
	g.finishLastMessage()
	return !g.has(inUnit|mq.GetLogicalOrder) && !g.stateOn() || g.queue.conn.mayBegin(unitWork, &g.heldInPhase)
}

// finishLastMessage notes that the program has done with the queue's last message, unless it goes on from the cursor.
func (g *getter) finishLastMessage() {
	g.queue.inHand = g.queue.inHand && g.has(underCursor|mq.GetBrowseNext)
}

// decodeGet reads the reply to a get, and returns the data that has come for a buffer of this length.
func (k *call) decodeGet(reply *wire.Get, buffer int32) ([]byte, error) {
	if r := k.recovered; r != nil {
		reply.MD.Descriptor, reply.Length, reply.GMO.Token = r.descriptor, int32(len(r.data)), mq.Token{}
		return r.data, nil
	}
	in := k.decoder()
	reply.Code(&in)
	if reply.GMO.Options&mq.GetPropertiesUncounted != 0 {
		buffer = reply.GMO.ReturnedLength
	}
	body := in.Data(min(reply.Length, buffer))
	return body, in.Err()
}

func (k *call) gotPersistent() bool {
	var reply wire.Get
	_, _ = k.decodeGet(&reply, 0) // the getter reports a malformed one
	return reply.MD.Persistence == mq.Persistent
}

// admit says why the get cannot be sent.
func (g *getter) admit(l *link) error {
	if len(l.waits) >= maxWaits && g.waitMillis() != 0 {
		return failure(mq.CallInProgress,
			"%d gets are under way on this connection: use another, or a consumer", maxWaits)
	}
	if q := g.queue; q.err != nil || !g.has(mq.GetLogicalOrder) {
		return q.err
	}
	if g.has(mq.GetBrowseFirst) {
		*g.position() = groupPosition{}
	}
	return g.position().check()
}

func (g *getter) position() *groupPosition {
	if g.has(browsing) {
		return &g.queue.positions.browse
	}
	return &g.queue.positions.get
}

// follower returns what notes the outcome of a get in logical order.
func (g *getter) follower() func(*call) {
	position, syncpoint := g.position(), g.has(inUnit)
	return func(k *call) {
		if k.err == nil {
			var reply wire.Get
			_, _ = k.decodeGet(&reply, 0) // the getter reports a malformed one
			position.advance(reply.MD.MsgFlags, syncpoint && (!k.ifPersistent || k.gotPersistent()), k.unit)
		}
	}
}

func (g *getter) removes() bool { return !g.has(inUnit | browsing | mq.GetUnlock) }

// awaitsFirst reports whether the get does its waiting in a call that can be sent again, which one that removes for
// good cannot.
func (g *getter) awaitsFirst() bool { return g.removes() && g.request.GMO.Match&^awaitable == 0 }

func (g *getter) sendAwait(l *link, k *call) error {
	if err := g.admit(l); err != nil {
		return err
	}
	q := g.queue
	g.finishLastMessage()
	k.waits = true
	md, match := &g.request.MD, g.request.GMO.Match
	await := wire.Await{
		Handle: q.handle, WaitMillis: g.waitMillis(), Options: g.optionsFor(l),
		MsgID:    when(match&mq.MatchMsgID != 0, md.MsgID),
		CorrelID: when(match&mq.MatchCorrelID != 0, md.CorrelID), GroupID: when(match&mq.MatchGroupID != 0, md.GroupID),
	}
	await.Code(q.conn.begin(l, k, wire.TypeAwait))
	l.out.End(nil)
	return nil
}

func (g *getter) sendGet(l *link, k *call) error {
	if err := g.admit(l); err != nil {
		return err
	}
	q, get := g.queue, g.request
	get.MD.Version, get.GMO.Version, get.GMO.Options = 2, max(get.GMO.Version, 2), g.optionsFor(l)
	if g.has(mq.GetLogicalOrder) && !g.has(mq.GetBrowseUnderCursor) {
		k.then, k.position = g.follower(), g.position()
	}
	if g.has(inUnit) {
		if err := q.conn.unit.joinable(); err != nil {
			return err
		}
		k.effect, k.work, k.ifPersistent = syncpointGet, q.conn.unit.join(), g.has(mq.GetSyncpointIfPersistent)
	} else if g.removes() {
		k.effect = noSyncpointGet
	}
	if wait := g.waitMillis(); wait != 0 && !g.awaitsFirst() {
		get.GMO.Options |= mq.GetWait
		get.GMO.WaitMillis = wait
	}
	k.stateOn, k.source, q.inHand = when(g.stateOn(), q), when(!g.has(browsing|mq.GetUnlock), q), false
	k.waits = true // even without a wait, its answer must be read, since it may hold a message
	get.Code(q.conn.beginAPI(l, k, wire.TypeGet, q.handle))
	l.out.End(nil)
	q.conn.review()
	return nil
}
