package wire

import (
	"bytes"
	"testing"
)

func TestPushSplitsAtEverySize(t *testing.T) {
	lengths := []int{MaxCopied + 1, 3 * largeBuffer}
	for length := range 2 * MinSegment {
		lengths = append(lengths, length)
	}
	pattern := bytes.Repeat([]byte("seven.."), largeBuffer)
	for _, length := range lengths {
		const segmentSize = MinSegment + 1
		s := new(sink)
		w := NewWriter(s)
		w.SetMaxSegment(segmentSize)
		w.Push(putHeader, AsyncMessage{ResolvedName: "QUEUE", MD: MD{Version: 2}}, pattern[:length])
		w.Flush()
		w.Close()
		var data []byte
		parts := segments(s.Bytes())
		for i, part := range parts {
			var f Frame
			var m AsyncMessage
			err := NewReader(bytes.NewReader(part), MaxSegment).Next(&f)
			in := f.Decoder()
			m.Code(&in)
			data = append(data, in.Data(m.SegmentLength)...)
			if err != nil || in.Err() != nil || len(in.Bytes()) > 3 || len(part) > segmentSize || len(part)%4 != 0 ||
				int(m.Segment) != i ||
				(f.Flags&FlagFirst != 0) != (i == 0) || (f.Flags&FlagLast != 0) != (i == len(parts)-1) {
				t.Fatalf("segment %d of %d bytes of data: %+v, %+v, %v, %v", i, length, f.Header, m, err, in.Err())
			}
		}
		if !bytes.Equal(data, pattern[:length]) || w.Backlog() != 0 {
			t.Fatalf("%d bytes came as %d in %d segments, and %d are left", length, len(data), len(parts), w.Backlog())
		}
	}
}
