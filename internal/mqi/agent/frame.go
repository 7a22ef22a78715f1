package agent

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A frame goes either way on a connection's socket. Its integers are little-endian.
//
//	0 code   4 number of parts   8 the length of each part   then the parts, unpadded
const (
	maxParts = 32
	// maxFrame bounds the parts together.
	maxFrame = mq.MaxMessageLength + 1<<20
	// maxKept bounds the buffers that a connection keeps from one call to the next.
	maxKept = wire.MaxCopied
)

// The codes of the agent's frames. That of a request is its verb.
const (
	codeReply = iota
	codeCallback
	codeEvent
)

var le = binary.LittleEndian

var errFrame = errors.New("a frame from the MQI library is malformed")

// A request is one frame from the library. Its parts last until the next is read into it.
type request struct {
	verb  verb
	parts [][]byte
	// private says that the parts will not be overwritten after all.
	private bool
	buffer  []byte
}

func (r *request) read(in *bufio.Reader) error {
	clear(r.parts)
	r.parts = r.parts[:0]
	head, err := in.Peek(8)
	if err != nil {
		return err
	}
	count := int(le.Uint32(head[4:]))
	if count > maxParts {
		return errFrame
	}
	if head, err = in.Peek(8 + 4*count); err != nil {
		return err
	}
	r.verb = verb(le.Uint32(head))
	var lengths [maxParts]int
	total := 0
	for i := range count {
		lengths[i] = int(le.Uint32(head[8+4*i:]))
		total += lengths[i]
	}
	if total > maxFrame {
		return errFrame
	}
	_, _ = in.Discard(len(head)) // they have been peeked at
	body := r.room(total)
	if _, err := io.ReadFull(in, body); err != nil {
		return err
	}
	for _, length := range lengths[:count] {
		r.parts, body = append(r.parts, body[:length:length]), body[length:]
	}
	return nil
}

func (r *request) room(length int) []byte {
	if r.private = length > maxKept; r.private {
		return make([]byte, length)
	}
	r.buffer = slices.Grow(r.buffer[:0], length)
	return r.buffer[:length]
}

// part returns nil for a part that the request lacks.
func (r *request) part(i int) []byte {
	if i >= len(r.parts) {
		return nil
	}
	return r.parts[i]
}

// integer returns a part of 4 bytes. Any other reads as the least integer, which no parameter allows.
func (r *request) integer(i int) int32 {
	if part := r.part(i); len(part) == 4 {
		return int32(le.Uint32(part))
	}
	return math.MinInt32
}

// handle returns a part of 8 bytes.
func (r *request) handle(i int) int64 {
	if part := r.part(i); len(part) == 8 {
		return int64(le.Uint64(part))
	}
	return cmqc.MQHM_UNUSABLE_HMSG
}

// load returns the structure in a part. What its version does not cover has the initial values.
func load[T any](r *request, i int, initial T) T {
	copy(cmqc.Bytes(&initial), r.part(i))
	return initial
}

// A frame is one that the agent is writing.
type frame struct {
	lengths []uint32
	body    []byte
	tail    []byte // a last part that is too long to copy
	encoded []byte
}

func (f *frame) reset() { f.lengths, f.body, f.tail = f.lengths[:0], f.body[:0], nil }

func (f *frame) add(part []byte) {
	f.lengths, f.body = append(f.lengths, uint32(len(part))), append(f.body, part...)
}

func (f *frame) addText(text string) { f.add([]byte(text)) }

func (f *frame) addInteger(n int32) {
	f.lengths, f.body = append(f.lengths, 4), le.AppendUint32(f.body, uint32(n))
}

func (f *frame) addHandle(h int64) {
	f.lengths, f.body = append(f.lengths, 8), le.AppendUint64(f.body, uint64(h))
}

// addData adds the last part.
func (f *frame) addData(data []byte) {
	if len(data) <= maxKept {
		f.add(data)
		return
	}
	f.lengths, f.tail = append(f.lengths, uint32(len(data))), data
}

func (f *frame) write(w io.Writer, code uint32) error {
	out := le.AppendUint32(le.AppendUint32(f.encoded[:0], code), uint32(len(f.lengths)))
	for _, length := range f.lengths {
		out = le.AppendUint32(out, length)
	}
	f.encoded = append(out, f.body...)
	_, err := w.Write(f.encoded)
	if err == nil && f.tail != nil {
		_, err = w.Write(f.tail)
	}
	f.reset()
	return err
}
