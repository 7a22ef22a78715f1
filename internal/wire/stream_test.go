package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"testing/iotest"
)

type sink struct {
	bytes.Buffer
	writes int
}

func (s *sink) Write(p []byte) (int, error) { s.writes++; return s.Buffer.Write(p) }
func (s *sink) Close() error                { return nil }

// stream returns the bytes of one put for each body.
func stream(h Header, maxSegment int, bodies ...[]byte) *sink {
	s := new(sink)
	w := NewWriter(s)
	defer w.Close()
	w.SetMaxSegment(maxSegment)
	for _, body := range bodies {
		new(API).Code(w.Begin(h))
		w.End(body)
	}
	w.Flush()
	return s
}

var putHeader = Header{Shape: Shared, Order: BigEndian, Type: TypePut, Conversation: 3, Request: 1, Sequence: 1 << 40}

// segments cuts a stream at its segments' ends.
func segments(data []byte) (cut [][]byte) {
	for len(data) > 0 {
		length := binary.BigEndian.Uint32(data[4:])
		cut, data = append(cut, data[:length]), data[length:]
	}
	return cut
}

func TestFramesOfAnySizeArriveWhole(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, maxSegment := range []int{MinSegment, MaxSegment} {
		var bodies [][]byte
		fits := maxSegment - sharedHeaderSize - 16
		for _, size := range []int{0, 1, fits, fits + 1, smallBuffer, 5, MaxCopied, MaxCopied + 1, 3 * largeBuffer, 5} {
			body := make([]byte, size)
			_, _ = random.Read(body)
			bodies = append(bodies, body)
		}
		data := stream(putHeader, maxSegment, bodies...).Bytes()
		for _, segment := range segments(data) {
			if len(segment) > maxSegment {
				t.Fatalf("a segment of %d bytes", len(segment))
			}
		}
		for _, source := range []io.Reader{bytes.NewReader(data), iotest.OneByteReader(bytes.NewReader(data))} {
			r := NewReader(source, 1<<20)
			for _, want := range bodies {
				var f Frame
				if err := r.Next(&f); err != nil || f.Sequence != putHeader.Sequence || !bytes.Equal(f.Body[16:], want) {
					t.Fatalf("a body of %d bytes came as %d: %v", len(want), len(f.Body), err)
				}
				if length := binary.BigEndian.Uint32(f.Body); int(length) != plainHeaderSize+len(f.Body) {
					t.Fatalf("the call's length is %d for a body of %d", length, len(f.Body))
				}
			}
		}
	}
}

func TestConversationsInterleave(t *testing.T) {
	other := putHeader
	other.Conversation = 5
	a := segments(stream(putHeader, MinSegment, bytes.Repeat([]byte{3}, 3000)).Bytes())
	b := segments(stream(other, MinSegment, bytes.Repeat([]byte{5}, 3000)).Bytes())
	var mixed bytes.Buffer
	for i := range a {
		mixed.Write(a[i])
		mixed.Write(b[i])
	}
	r := NewReader(&mixed, 1<<20)
	for range 2 {
		var f Frame
		if err := r.Next(&f); err != nil || !bytes.Equal(f.Body[16:], bytes.Repeat([]byte{byte(f.Conversation)}, 3000)) {
			t.Fatalf("conversation %d: %v", f.Conversation, err)
		}
	}
}

func TestBadStreamsAreRefused(t *testing.T) {
	parts := segments(stream(putHeader, MinSegment, make([]byte, 3000)).Bytes())
	for name, c := range map[string]struct {
		data  []byte
		limit int
		want  error
	}{
		"no first":       {parts[1], 1 << 20, ErrMalformed},
		"two firsts":     {bytes.Repeat(parts[0], 2), 1 << 20, ErrMalformed},
		"over the limit": {bytes.Join(parts, nil), 3000, ErrTooLong},
		"short length":   {[]byte("TSH \x00\x00\x00\x08"), 1 << 20, ErrMalformed},
		"byte order":     {append([]byte("TSH \x00\x00\x00\x1c\x03"), make([]byte, 19)...), 1 << 20, ErrMalformed},
	} {
		if err := NewReader(bytes.NewReader(c.data), c.limit).Next(new(Frame)); !errors.Is(err, c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSmallFramesShareAWrite(t *testing.T) {
	if s := stream(putHeader, MaxSegment, make([][]byte, 1000)...); s.writes != 1 {
		t.Fatalf("%d writes", s.writes)
	}
}

func TestHeartbeatsBorrowNoChunkAndKeepTheirPlace(t *testing.T) {
	s, beat := new(sink), Header{Shape: Plain, Order: LittleEndian, Type: TypeHeartbeat}
	w := NewWriter(s)
	defer w.Close()
	w.Begin(beat)
	w.End(nil)
	if w.chunk != nil {
		t.Fatal("a heartbeat holds a chunk")
	}
	new(API).Code(w.Begin(putHeader))
	w.End(nil)
	w.Begin(beat)
	w.End(nil)
	w.Flush()
	r := NewReader(s, 100)
	for _, want := range []Type{TypeHeartbeat, TypePut, TypeHeartbeat} {
		var f Frame
		if err := r.Next(&f); err != nil || f.Type != want {
			t.Fatalf("got type %#x, %v; want %#x", f.Type, err, want)
		}
	}
}

func TestAWriterWaitsForItsPeerOnlyWhenAsked(t *testing.T) {
	near, far := net.Pipe()
	w := NewWriter(near)
	new(API).Code(w.Begin(putHeader))
	w.End(make([]byte, 1<<20))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := w.WaitBelow(ended, 0); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	far.Close()
	if err := w.WaitBelow(t.Context(), 0); !errors.Is(err, net.ErrClosed) {
		t.Fatal(err)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(stream(putHeader, MinSegment, []byte("small"), make([]byte, 1500)).Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		const limit = 8 << 10
		r := NewReader(bytes.NewReader(data), limit)
		for frame := new(Frame); r.Next(frame) == nil; {
			if len(frame.Body) > min(len(data), limit+sharedHeaderSize) || r.partialBytes > limit {
				t.Fatalf("a frame of %d bytes, and %d held", len(frame.Body), r.partialBytes)
			}
		}
	})
}
