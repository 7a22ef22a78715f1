// Package budget divides one amount of memory among all that clients can make an instance hold, and keeps an
// account for each connection. docs/reference/limits.md states the figures.
//
// Invariants:
//   - Memory that is given back when a transfer ends is waited for. Memory that a client holds for as long as it
//     likes is refused.
//   - No connection waits for ever behind others: one that holds memory which is wanted, and has stalled, is closed.
//   - A short message never waits for another connection's memory.
//   - Taking and giving memory that is free needs no lock and allocates nothing.
//   - A nil Account admits everything, for the queue manager's own work.
package budget

import (
	"cmp"
	"context"

	"github.com/troika-mq/troika/internal/config"
)

// Limits are the parts of a budget, in bytes.
type Limits struct {
	// Queues and Subscriptions hold the non-persistent messages of ordinary queues, and of subscriptions' queues.
	Queues, Subscriptions int64
	// State holds connections, handles, selectors and waiting calls.
	State int64
	// Incoming and Outgoing hold the messages that are being received, and those that are being sent.
	Incoming, Outgoing int64
	// Units holds the persistent puts of open units, until they are staged in the log.
	Units int64
	// Outcomes, Got and Resends hold what is remembered for clients that may reconnect: the outcomes of their calls,
	// the non-persistent messages that they may not have received, and the histories of AMQP senders.
	Outcomes, Got, Resends int64
}

// Divide returns the parts of so many bytes. Zero means the default.
func Divide(total int64) Limits {
	part := cmp.Or(total, config.DefaultMemoryBudget) / 32
	return Limits{
		Queues: 8 * part, Subscriptions: 6 * part, State: 10 * part, Incoming: 2 * part, Outgoing: 2 * part,
		Units: part, Outcomes: part, Got: part, Resends: part,
	}
}

// Remedy ends each refusal that a larger budget would prevent.
const Remedy = "raise Budget in the Memory stanza of qm.ini"

// A Budget holds the parts that are counted for each connection. It lasts as long as its instance.
type Budget struct {
	Limits
	in, out, state *pool
}

// New returns a budget of which nothing is used.
func New(limits Limits) *Budget {
	return &Budget{
		Limits: limits, in: newPool(limits.Incoming), out: newPool(limits.Outgoing), state: newPool(limits.State),
	}
}

// Used returns the bytes that all connections hold of each part.
func (b *Budget) Used() (incoming, outgoing, state int64) {
	return b.in.used.Load(), b.out.used.Load(), b.state.used.Load()
}

// A Progress says how many bytes have crossed a connection in one direction, and whether more would if the client did
// its part. It must not block.
type Progress func() (bytes uint64, awaitsClient bool)

// A Peer lets the budget watch a connection for a stall, and end it.
type Peer struct {
	Receiving, Sending Progress
	// Abort closes the connection. It must not block.
	Abort func(cause error)
}

// A Client is one network connection's accounts. The zero Client is not counted.
type Client struct {
	// In is for Grow, Out for Wait and Try, and State for Claim. Whoever holds Out must not wait for In.
	In, Out, State *Account
}

// sharesInPool makes a connection's share a quarter of a part.
const sharesInPool = 4

// Open returns a new connection's accounts, whose waits end with ctx. The caller closes them.
func (b *Budget) Open(ctx context.Context, peer Peer) Client {
	return Client{
		In:    b.in.open(ctx, peer.Receiving, peer.Abort),
		Out:   b.out.open(ctx, peer.Sending, peer.Abort),
		State: b.state.open(ctx, nil, nil),
	}
}

// Close gives back all that the connection holds. Whatever is taken or given afterwards is not counted.
func (c Client) Close() {
	c.In.close()
	c.Out.close()
	c.State.close()
}
