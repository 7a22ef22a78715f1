//go:build tshark

package tshark

import (
	"bytes"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
	"github.com/troika-mq/troika/tests/rig"
)

// No recording of IBM's server has a long message or an empty get, so the dissector is the one check on their layouts.
func TestTsharkDecodesTheAnswersToRequestsForMessages(t *testing.T) {
	decodes(t, requestMessages,
		"SPI_REPLY (0x9c)", "SPOO", "REQUEST_MSGS (0x0e)",
		"ASYNC_MESSAGE (0x0d)", "(75003)", "SegmIndex: 0x0001", "SegLength: 0x0000272f", "SegmIndex: 0x0002",
		"NOTIFICATION (0x0f)", "CHECK_MSG", "2033")
}

func requestMessages(t *testing.T, port int) {
	conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil || conn.SetDeadline(time.Now().Add(time.Minute)) != nil {
		t.Fatal(err)
	}
	in, out := wire.NewReader(conn, 1<<20), wire.NewWriter(conn)
	defer out.Close()
	call := func(kind wire.Type, tail []byte, parts ...func(*wire.Codec)) {
		c := out.Begin(
			wire.Header{Shape: wire.Shared, Order: wire.LittleEndian, Type: kind, Flags: wire.FlagsWhole, Conversation: 1})
		if kind.IsCall() {
			(&wire.API{Handle: 2}).Code(c)
		}
		for _, part := range parts {
			part(c)
		}
		out.End(tail)
		out.Flush()
		for f := (wire.Frame{Header: wire.Header{Type: wire.TypeAsyncMessage}}); f.Type == wire.TypeAsyncMessage &&
			f.Flags&wire.FlagLast == 0; {
			if err := in.Next(&f); err != nil {
				t.Fatal(err)
			}
		}
	}
	call(wire.TypeID, nil, (&wire.ID{
		Level: 17, Capabilities: [3]uint8{wire.Cap1MQI}, SegmentSize: wire.MaxSegment, MessageSize: 1 << 20,
		Channel: rig.Channel, Conversations: 1,
	}).Code)
	call(wire.TypeConnect, nil, (&wire.Connect{Version: 2, Size: wire.ConnectSize}).Code)
	open := wire.SPIOpen{
		BlockVersion: 2, Version: wire.LPOOVersion, Options: mq.OpenInputShared | mq.OpenOutput, PolicyLength: 10240,
		OD: wire.OD{Version: 4, Type: mq.ObjectQueue, Name: "ORDERS"},
	}
	call(wire.TypeSPI, nil, (&wire.SPI{Verb: wire.VerbOpen, Version: 2}).Code, func(c *wire.Codec) { open.Code(c, false) })
	body := bytes.Repeat([]byte("odd"), 25_001)
	call(wire.TypePut, body,
		(&wire.Put{MD: wire.MD{Version: 2, Descriptor: mq.NewDescriptor()}, PMO: wire.PMO{Version: 2},
			Length: int32(len(body))}).Code)
	for range 2 {
		call(wire.TypeRequestMessages, nil, (&wire.MessageRequest{Handle: 2, MaxLength: -1, Flags: wire.RequestOne}).Code)
	}
}
