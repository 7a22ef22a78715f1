package amqp

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/troika-mq/troika/daemon/internal/budget"
)

const (
	// tightBacklog takes the place of maxBacklog while the memory for outgoing messages is used up.
	tightBacklog = maxFrameSize
	// writePiece is how much is written at a time, so that a slow client is seen to make progress.
	writePiece = 256 << 10
	// keptBuffer is the largest buffer that a connection keeps when it has nothing to write.
	keptBuffer = 4 << 10
	// sessionCost and linkCost are the memory of each, besides what the queue manager charges.
	sessionCost, linkCost = 512, 1024
)

// metering is how a connection counts against the budget. The budget reads its counters without the connection's lock.
type metering struct {
	memory            budget.Client
	bytesIn, bytesOut atomic.Uint64
	reading           atomic.Bool
	sending           atomic.Int64 // bytes that wait for the client to read, or to open its window
	// These belong to the goroutine that reads.
	bufferUsed, partialCharge int
}

func (c *connection) openAccounts() {
	c.memory = c.server.Acceptor.Budget().Open(c.ctx, budget.Peer{
		Receiving: func() (uint64, bool) { return c.bytesIn.Load(), c.reading.Load() },
		Sending:   func() (uint64, bool) { return c.bytesOut.Load(), c.sending.Load() > 0 },
		Abort: func(cause error) {
			c.warn("AMQ9504E: An AMQP connection was closed.", "cause", cause)
			c.accepted.Abort(cause)
		},
	})
}

// Read fills the rest of c.in's buffer, of which the connection is charged as much as it has ever used.
func (c *connection) Read(p []byte) (int, error) {
	c.reading.Store(true)
	n, err := c.accepted.In.Read(p)
	c.reading.Store(false)
	c.bytesIn.Add(uint64(n))
	if used := maxFrameSize - len(p) + n; used > c.bufferUsed {
		c.memory.State.Take(used - c.bufferUsed)
		c.bufferUsed = used
	}
	return n, err
}

// A message in parts takes twice its length while it is put together and converted.
const partialFactor = 2

// awaitMemoryFor releases the lock until the unfinished messages may grow by a frame's payload.
func (c *connection) awaitMemoryFor(payload []byte) error {
	if c.partial == 0 || len(payload) == 0 {
		return nil
	}
	bytes := partialFactor * len(payload)
	err := c.unlocked(func() error { return c.memory.In.Grow(bytes) })
	if err == nil {
		c.partialCharge += bytes
	}
	return err
}

// chargePartial charges the connection for just the messages that are unfinished now.
func (c *connection) chargePartial() {
	due := partialFactor * c.partial
	if due > c.partialCharge {
		c.memory.In.Take(due - c.partialCharge)
	} else {
		c.memory.In.Give(c.partialCharge - due)
	}
	c.partialCharge = due
}

// holdForClient counts bytes that only the client can free, until releaseForClient.
func (c *connection) holdForClient(bytes int) {
	c.memory.Out.Take(bytes)
	c.sending.Add(int64(bytes))
}

func (c *connection) releaseForClient(bytes int) {
	c.sending.Add(-int64(bytes))
	c.memory.Out.Give(bytes)
}

func (c *connection) backlogLimit() int {
	if c.memory.Out.Tight() {
		return tightBacklog
	}
	return maxBacklog
}

// writeBatch runs without the lock.
func (c *connection) writeBatch(batch []byte) error {
	c.holdForClient(cap(batch))
	defer c.releaseForClient(cap(batch))
	for piece := range slices.Chunk(batch, writePiece) {
		if _, err := c.socket.Write(piece); err != nil {
			return err
		}
		c.bytesOut.Add(uint64(len(piece)))
	}
	return nil
}

// outBuffers holds the large buffers of connections that have written all they had.
var outBuffers sync.Pool

// recycle returns a written batch for the connection to keep, unless it is large.
func recycle(batch []byte) []byte {
	if cap(batch) <= keptBuffer {
		return batch
	}
	outBuffers.Put(new(batch[:0]))
	return nil
}

// growOut moves what is queued to a large buffer, if so many more bytes need one and one is spare.
func (c *connection) growOut(bytes int) {
	if cap(c.out) > keptBuffer || len(c.out)+bytes <= keptBuffer {
		return
	}
	if spare, ok := outBuffers.Get().(*[]byte); ok {
		c.out = append(*spare, c.out...)
	}
}
