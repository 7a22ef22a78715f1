package agent

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
)

// A script is a socket that says what it was given, and keeps what it is told.
type script struct {
	io.Reader
	told bytes.Buffer
}

func (s *script) Write(p []byte) (int, error) { return s.told.Write(p) }
func (*script) Close() error                  { return nil }

// FuzzRequests checks that whatever the library sends, the agent answers in whole frames. The requests that connect
// are only read, since they could name any address or file.
func FuzzRequests(f *testing.F) {
	const h = int64(1)
	md, pd := textMD(), new(cmqc.MQPD_DEFAULT)
	properties := slices.Concat(
		encode(verbCreateHandle, new(cmqc.MQCMHO_DEFAULT)),
		encode(verbSetProperty, h, new(cmqc.MQSMPO_DEFAULT), "a.b", pd, cmqc.MQTYPE_STRING, "1"),
		encode(verbSetProperty, h, new(cmqc.MQSMPO_DEFAULT), "Root.MQMD.Format", pd, cmqc.MQTYPE_STRING, "MQDEAD"))
	for _, request := range [][]byte{
		encode(verbInquireProperty, h, new(cmqc.MQIMPO_DEFAULT), "%", pd, cmqc.MQTYPE_INT8, 8),
		encode(verbDeleteProperty, h, new(cmqc.MQDMPO_DEFAULT), "a.b"),
		encode(verbHandleToBuffer, h, new(cmqc.MQMHBO_DEFAULT), "%", md, 100),
		encode(verbBufferToHandle, h, new(cmqc.MQBMHO_DEFAULT), md, "RFH "),
		encode(verbConnect, "", "QM1", cnoWith(0), new(cmqc.MQCD_CLIENT_CONN_DEFAULT), nil, new(cmqc.MQSCO_DEFAULT)),
		encode(verbXAOpen, "", "QMNAME=QM1,CONNAME=a,b", pack(mq.XID{Global: "g"})),
		encode(verbPut, 1, md, pmoWith(0), "data"),
		encode(verbGet, 1, md, gmoWith(0), 10),
		encode(verbOpen, everything, odFor("Q"), "topic", "a = 1"),
	} {
		f.Add(slices.Concat(properties, request))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		socket := &script{Reader: bytes.NewReader(input)}
		s, c, served := newSession(t.Context(), newAgent(), socket), new(call), 0
		for ; c.read(s.in) == nil; served++ {
			readEveryWay(s, c)
			if c.verb == verbConnect || c.verb == verbXAOpen {
				c.verb = verbBegin
			}
			s.serve(c)
			equal(t, s.write(&c.reply, codeReply), nil)
		}
		for in, r := bufio.NewReader(&socket.told), new(reply); served > 0; served-- {
			if err := r.read(in); err != nil || (r.completion() == cmqc.MQCC_OK) != (r.reason() == 0) {
				t.Fatalf("a reply is %x: %v", r.parts, err)
			}
		}
	})
}

// readEveryWay does what the verbs that need a connection do before they use it.
func readEveryWay(s *session, c *call) {
	for _, read := range []func(*request, *mqi.Options) error{readCD, readSCO, readCSP, readBNO} {
		_ = read(&c.request, new(mqi.Options))
	}
	_, _, _ = loadObjectDescriptor(&c.request, 1)
	_, _ = s.preparePut(c, 1)
	_, _ = readOpenString(string(c.part(1)), new(mqi.Options))
	load(&c.request, 2, packedXID{}).unpack()
	g := getCall{object: &object{Queue: new(mqi.Queue)}, room: c.integer(3)}
	g.md, g.gmo = load(&c.request, 1, cmqc.MQMD_DEFAULT), load(&c.request, 2, cmqc.MQGMO_DEFAULT)
	if g.prepare(s) == nil {
		g.raw.Data, g.raw.AsStored = c.part(4), true
		_ = g.finish(s, nil)
	}
}
