package wire

import (
	"encoding/binary"
	"math"

	"github.com/troika-mq/troika/internal/mq"
)

// The segments by which IBM's clients get messages on a shared conversation. None has an API header.
const (
	TypeAsyncMessage    Type = 0x0D
	TypeRequestMessages Type = 0x0E
	TypeNotification    Type = 0x0F
)

// The flags of a MessageRequest.
const (
	RequestOne       = 0x08 // an application waits in a get
	RequestSelection = 0x10 // the Selection has changed, and follows
)

// A MessageRequest is the body of REQUEST_MSGS.
//
//	0 version   4 handle   8 bytes received   12 bytes requested   16 longest message, or -1
//	20 MQGMO options   24 wait, ms   28 queue status   32 flags   36 last global index   [40 selection]
type MessageRequest struct {
	Handle     Handle
	MaxLength  int32
	Options    mq.GetOptions
	WaitMillis int32
	Flags      uint32
	Selection  Selection
}

func (r *MessageRequest) Code(c *Codec) {
	c.fixed(1)
	Word(c, &r.Handle)
	c.zeros(4)
	c.fixed(1)
	Word(c, &r.MaxLength)
	Word(c, &r.Options)
	Word(c, &r.WaitMillis)
	c.zeros(4)
	Word(c, &r.Flags)
	c.zeros(4)
	if r.Flags&RequestSelection != 0 {
		r.Selection.code(c)
	}
}

// A Selection says which messages a handle's requests are for. Each id is there only if it is to match.
//
//	0 index (2)   2 MQMD version (2)   4 CCSID   8 encoding   12 sequence   16 offset   20 match options
//	[24 message id (24)] [correlation id (24)] [group id (24)] [token (16), which is not read]
type Selection struct {
	Index, MDVersion         uint16
	CCSID, Encoding          int32
	Sequence, Offset         int32
	Match                    mq.MatchOptions
	MsgID, CorrelID, GroupID mq.ID
}

func (s *Selection) code(c *Codec) {
	c.u16(&s.Index)
	c.u16(&s.MDVersion)
	Word(c, &s.CCSID)
	Word(c, &s.Encoding)
	Word(c, &s.Sequence)
	Word(c, &s.Offset)
	Word(c, &s.Match)
	if s.Match&mq.MatchMsgID != 0 {
		c.raw(s.MsgID[:])
	}
	if s.Match&mq.MatchCorrelID != 0 {
		c.raw(s.CorrelID[:])
	}
	if s.Match&mq.MatchGroupID != 0 {
		c.raw(s.GroupID[:])
	}
}

// An AsyncMessage opens each segment of an ASYNC_MESSAGE, and its data follows. All but the first stop at 24.
//
//	0 version   4 handle   8 index   12 global index   16 data in this segment   20 segment (2)
//	22 selection (2)   24 reason   28 the message's length   32 length returned   36 token (16)
//	52 status (2)   54 length of the name (1)   55 resolved name, padded to a multiple of 4   MD
type AsyncMessage struct {
	Handle             Handle
	Index, GlobalIndex uint32 // they count the messages of the handle and of the conversation
	SegmentLength      int32
	Segment, Selection uint16

	Reason           mq.Reason
	Length, Returned int32
	Token            [16]byte
	ResolvedName     string // empty if it is as before
	MD               MD
}

func (m *AsyncMessage) Code(c *Codec) {
	c.fixed(1)
	Word(c, &m.Handle)
	Word(c, &m.Index)
	Word(c, &m.GlobalIndex)
	Word(c, &m.SegmentLength)
	c.u16(&m.Segment)
	c.u16(&m.Selection)
	if m.Segment > 0 {
		return
	}
	Word(c, &m.Reason)
	Word(c, &m.Length)
	Word(c, &m.Returned)
	c.raw(m.Token[:])
	c.u16(new(uint16(1)))
	var width uint8
	if m.ResolvedName != "" { // IBM's server counts one blank
		width = uint8(min(len(m.ResolvedName)+1, mq.NameLength))
	}
	c.u8(&width)
	if width > mq.NameLength {
		c.fail("a queue name of %d bytes", width)
		return
	}
	c.text(&m.ResolvedName, int(width))
	c.zeros(int(-(55 + width) & 3))
	m.MD.Code(c)
}

// MaxAsyncLength returns a length of message that the segment numbers of an ASYNC_MESSAGE are sure to reach.
func MaxAsyncLength(segmentSize int) int {
	const prefix, padding = 24, 3
	return (math.MaxUint16 - 1) * (segmentSize - sharedHeaderSize - prefix - padding)
}

// Push queues an ASYNC_MESSAGE in as many segments as it takes, with nothing between them. The body
// is at most MaxAsyncLength bytes long, and is treated as End treats a tail.
func (w *Writer) Push(h Header, m AsyncMessage, body []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return
	}
	borrowed := len(body) > MaxCopied
	w.header, m.Returned = h, int32(len(body))
	w.header.Type, w.header.Flags = TypeAsyncMessage, FlagFirst
	var scratch [512]byte
	for m.Segment = 0; m.Segment == 0 || len(body) > 0; m.Segment++ {
		trial := Encoder(scratch[:0], h.Order)
		m.Code(&trial)
		head := h.size() + len(trial.buf)
		n := min(len(body), (w.maxSegment-head)&^3)
		m.SegmentLength = int32(n)
		if n == len(body) {
			w.header.Flags |= FlagLast
		}
		w.open()
		m.Code(&w.codec)
		length := head + n + -n&3
		binary.BigEndian.PutUint32(w.codec.buf[w.start+4:], uint32(length))
		w.add(body[:n], borrowed)
		w.codec.zeros(-n & 3)
		w.backlog.Add(int64(length))
		body, w.header.Flags = body[n:], 0
	}
}

// NotifyCheckMessage is the code with which we end a MessageRequest that has no message to return.
const NotifyCheckMessage = 11

// A Notification is the body of NOTIFICATION.
//
//	0 version   4 handle   8 code   12 reason
type Notification struct {
	Handle Handle
	Kind   int32
	Reason mq.Reason
}

func (n *Notification) Code(c *Codec) {
	c.fixed(1)
	Word(c, &n.Handle)
	Word(c, &n.Kind)
	Word(c, &n.Reason)
}
