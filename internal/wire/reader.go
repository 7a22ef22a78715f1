package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

// ErrTooLong means that a frame exceeds the Reader's limit.
var ErrTooLong = errors.New("a call is longer than the channel allows")

const (
	smallBuffer = 4 << 10
	largeBuffer = 256 << 10

	// SmallLimit is the largest Limit under which a Reader borrows no buffer.
	SmallLimit = smallBuffer - sharedHeaderSize
)

// largeBuffers serve connections while they are busy, for reading and for writing.
var largeBuffers = sync.Pool{New: func() any { return new([largeBuffer]byte) }}

// A Reader turns a stream into frames. It reads through a small buffer, and borrows a large one
// while data keeps coming.
type Reader struct {
	// Limit bounds the body of a frame, and the sum of those that are partly read.
	Limit int

	source     io.Reader
	small      [smallBuffer]byte
	buf        []byte // small, or borrowed
	start, end int    // the unread bytes of buf
	busy       bool   // the last read filled, or would have filled, the small buffer

	partial      map[uint32]*Frame // by conversation
	partialBytes int
	segments     atomic.Uint64

	meter    Meter // may be nil
	lastHeld int   // what it counts for the last frame
}

// maxPartial bounds the conversations that are in the middle of a frame.
const maxPartial = 1024

// NewReader returns a Reader with the given Limit.
func NewReader(source io.Reader, limit int) *Reader {
	r := &Reader{source: source, Limit: limit}
	r.buf = r.small[:]
	return r
}

// Segments returns how many segments have been read. Any goroutine may call it.
func (r *Reader) Segments() uint64 { return r.segments.Load() }

// Next reads one frame. After an error of the source, such as a timeout, it can be called again.
func (r *Reader) Next(f *Frame) error {
	if r.lastHeld > 0 && r.meter != nil {
		*f = Frame{} // or the body would live on while the peer is silent
		r.meter.Give(r.lastHeld)
		r.lastHeld = 0
	}
	for {
		if err := r.segment(f); err != nil {
			return err
		}
		if !f.Type.splits() {
			return nil
		}
		if whole, err := r.assemble(f); whole || err != nil {
			return err
		}
	}
}

func (r *Reader) segment(f *Frame) error {
	if err := r.need(8); err != nil {
		return err
	}
	b := r.buf[r.start:r.end]
	shape, length := Shape(b[3]), binary.BigEndian.Uint32(b[4:])
	if string(b[:3]) != "TSH" || shape != Plain && shape != Shared && shape != Control {
		return malformed("it starts with %q, which is not the MQ channel protocol", b[:8])
	}
	// A peer may leave the header out of the transmission size.
	if length < plainHeaderSize || length > MaxSegment+sharedHeaderSize {
		return malformed("a segment of %d bytes", length)
	}
	if int(length)-sharedHeaderSize > r.Limit {
		return fmt.Errorf("%w (%d bytes)", ErrTooLong, r.Limit)
	}
	if err := r.need(int(length)); err != nil {
		return err
	}
	c := Decoder(r.buf[r.start:r.start+int(length)], BigEndian)
	r.start += int(length)
	r.segments.Add(1)
	*f = Frame{}
	f.code(&c)
	f.Body = c.Bytes()
	return c.Err()
}

// need reads until n bytes are buffered.
func (r *Reader) need(n int) error {
	for r.end-r.start < n {
		r.makeRoom()
		got, err := r.source.Read(r.buf[r.end:])
		r.end += got
		r.busy = r.end >= smallBuffer
		if got == 0 && err != nil {
			return err
		}
	}
	return nil
}

// makeRoom moves the unread bytes to the front of the buffer that suits the traffic.
func (r *Reader) makeRoom() {
	unread := r.buf[r.start:r.end]
	var spare []byte
	switch borrowed := len(r.buf) > smallBuffer; {
	case r.busy && !borrowed && r.Limit > SmallLimit:
		r.buf = r.borrow()
	case !r.busy && borrowed:
		spare, r.buf = r.buf, r.small[:]
	case r.start == 0:
		return
	}
	r.start, r.end = 0, copy(r.buf, unread)
	r.giveBack(spare)
}

// assemble adds a segment to its conversation's frame, and leaves that frame in f once it is whole.
func (r *Reader) assemble(f *Frame) (whole bool, err error) {
	p := r.partial[f.Conversation]
	first := f.Flags&FlagFirst != 0
	switch {
	case p == nil && f.Flags&FlagsWhole == FlagsWhole:
		return true, nil
	case first != (p == nil), p != nil && p.Type != f.Type:
		return false, malformed("the segments of a call of type %#x are out of order", uint8(f.Type))
	case r.partialBytes+len(f.Body) > r.Limit || first && len(r.partial) >= maxPartial:
		return false, fmt.Errorf("%w (%d bytes)", ErrTooLong, r.Limit)
	case first:
		p = &Frame{Header: f.Header, Owned: true}
		if r.partial == nil {
			r.partial = make(map[uint32]*Frame)
		}
		r.partial[f.Conversation] = p
	}
	if need := len(p.Body) + len(f.Body); need > cap(p.Body) {
		size := min(2*need, r.Limit)
		if r.meter != nil {
			if err := r.meter.Grow(size - cap(p.Body)); err != nil {
				return false, err
			}
		}
		p.Body = append(make([]byte, 0, size), p.Body...)
	}
	p.Body = append(p.Body, f.Body...)
	r.partialBytes += len(f.Body)
	if f.Flags&FlagLast == 0 {
		return false, nil
	}
	delete(r.partial, f.Conversation)
	r.partialBytes -= len(p.Body)
	*f, r.lastHeld = *p, cap(p.Body)
	return true, nil
}
