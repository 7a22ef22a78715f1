package wire

import (
	"sync"
	"sync/atomic"
)

// A Meter counts the memory that a server's Reader or Writer holds.
type Meter interface {
	// Grow waits until so many more bytes may be held, and Take does not ask.
	Grow(bytes int) error
	Take(bytes int)
	Give(bytes int)
}

// A Reader keeps its buffer while it waits for a peer that was busy and has fallen silent. So of those with a Meter
// only maxLargeReaders have a large buffer at a time, and the others one that holds a segment.
const (
	maxLargeReaders = 64
	segmentBuffer   = MaxSegment + sharedHeaderSize
)

var (
	largeReaders   atomic.Int32
	segmentBuffers = sync.Pool{New: func() any { return new([segmentBuffer]byte) }}
)

func (r *Reader) borrow() []byte {
	if r.meter != nil && largeReaders.Add(1) > maxLargeReaders {
		largeReaders.Add(-1)
		return segmentBuffers.Get().(*[segmentBuffer]byte)[:]
	}
	return largeBuffers.Get().(*[largeBuffer]byte)[:]
}

// giveBack takes any of the Reader's buffers.
func (r *Reader) giveBack(buf []byte) {
	switch len(buf) {
	case segmentBuffer:
		segmentBuffers.Put((*[segmentBuffer]byte)(buf))
	case largeBuffer:
		if r.meter != nil {
			largeReaders.Add(-1)
		}
		largeBuffers.Put((*[largeBuffer]byte)(buf))
	}
}

// SetMeter counts the frames that are put together from segments, each until the next call of Next. Call it before
// the first frame, and Close after the last.
func (r *Reader) SetMeter(m Meter) { r.meter = m }

// Close gives up the Reader's place among those with a large buffer. Its last frame stays valid.
func (r *Reader) Close() {
	if r.meter != nil && len(r.buf) == largeBuffer {
		largeReaders.Add(-1)
	}
	r.meter = nil
}

// SetMeter counts the buffers and bodies that wait to be written. Call it before the first frame. What is dropped by
// Close is not given back.
func (w *Writer) SetMeter(m Meter) { w.meter = m }

// hold counts memory that the queued batch keeps until it is written.
func (w *Writer) hold(bytes int) {
	if w.meter != nil {
		w.meter.Take(bytes)
		w.queue.held += bytes
	}
}
