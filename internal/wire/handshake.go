package wire

import (
	"bytes"

	"github.com/troika-mq/troika/internal/mq"
)

// MaxLevel is the newest protocol (FAP) level whose layouts we know.
const MaxLevel = 17

// ChannelNameLength is the width of a channel's name.
const ChannelNameLength = 20

// Capability bits of an ID, by the byte that holds them.
const (
	Cap1Convert = 0x02
	Cap1Split   = 0x04
	Cap1MQI     = 0x20

	Cap2DistributionLists = 0x01
	Cap2XA                = 0x10
	Cap2SPI               = 0x40

	Cap3GenerateTag = 0x20
)

// Error bits of an ID: each says that the server put its own value in that field.
const (
	BadSegmentSize = 0x04
	BadLevel       = 0x08
	BadMessageSize = 0x10
	BadHeartbeat   = 0x80

	BadHeaderCompression = 0x01
	BadDataCompression   = 0x02
)

// An ID is the initial data that each end offers. It is 44, 102, 208 or 240 bytes long, by level.
//
//	0 "ID  "   4 level   5 capabilities 1   6 refused 1   7 errors 1   12 segment size   16 message size
//	24 channel (20)   44 capabilities 2   45 refused 2   46 CCSID (2)   48 queue manager (48)
//	96 heartbeat   100 length of the rest (2)   102 errors 2   104 header compression (2)
//	106 data compression (16)   128 conversations   132 capabilities 3   133 refused 3
//	148 product (12)   160 queue manager id (48)   208 password protection (10 x 2)   228 nonce (12)
type ID struct {
	Level                   uint8
	Capabilities, Refused   [3]uint8
	Errors                  [2]uint8
	SegmentSize             uint32
	MessageSize             uint32
	Channel                 string
	QueueManager            string
	HeartbeatSeconds        uint32
	PlainHeaders, PlainData bool // "no compression" is among those offered
	Conversations           uint32
	Product                 string
	QueueManagerID          string
	ToClient                bool // encoded only: a server leaves "length of the rest" zero
}

// Code codes the ID. A decoder goes by the bytes present rather than by the level.
func (id *ID) Code(c *Codec) {
	has := func(level uint8, size int) bool {
		return c.decoding && len(c.buf) >= size || !c.decoding && id.Level >= level
	}
	c.eyecatcher("ID  ")
	c.u8(&id.Level)
	c.u8(&id.Capabilities[0])
	c.u8(&id.Refused[0])
	c.u8(&id.Errors[0])
	c.zeros(4)
	Word(c, &id.SegmentSize)
	Word(c, &id.MessageSize)
	c.zeros(4)
	c.text(&id.Channel, ChannelNameLength)
	if c.decoding {
		id.PlainHeaders, id.PlainData = true, true
	}
	if !has(4, 56) {
		return
	}
	c.u8(&id.Capabilities[1])
	c.u8(&id.Refused[1])
	ccsid, rest := uint16(CCSID), uint16(0)
	c.u16(&ccsid)
	c.text(&id.QueueManager, mq.NameLength)
	Word(c, &id.HeartbeatSeconds)
	switch {
	case id.ToClient:
	case id.Level >= 11:
		rest = 138
	case id.Level >= 9:
		rest = 106
	}
	if c.more(2) {
		c.u16(&rest)
	}
	if has(9, 106) {
		id.codeSharing(c)
	}
	if !c.decoding && id.Level >= 11 {
		c.zeros(2) // passwords are not scrambled
		c.raw(bytes.Repeat([]byte{0xFF}, 18))
		c.zeros(12)
	}
}

func (id *ID) codeSharing(c *Codec) {
	c.u8(&id.Errors[1])
	c.zeros(1)
	compression := bytes.Repeat([]byte{0xFF}, 18)
	compression[0], compression[2] = 0, 0
	c.raw(compression)
	if c.decoding {
		id.PlainHeaders = bytes.IndexByte(compression[:2], 0) >= 0
		id.PlainData = bytes.IndexByte(compression[2:], 0) >= 0
	}
	c.zeros(6)
	Word(c, &id.Conversations)
	c.u8(&id.Capabilities[2])
	c.u8(&id.Refused[2])
	c.zeros(14)
	c.text(&id.Product, 12)
	c.text(&id.QueueManagerID, mq.NameLength)
}

// A UserID is the user that a client says it runs as. Its password field is not read.
//
//	0 "UID "   4 user (12)   16 password (12)   [28 long user (64)   92 security id (40)]
type UserID struct{ Short, Long string }

func (u *UserID) Code(c *Codec) {
	c.eyecatcher("UID ")
	c.text(&u.Short, mq.UserIDLength)
	c.text(new(""), 12)
	if c.more(104) {
		c.text(&u.Long, 64)
		c.zeros(40)
	}
}

// A StatusCode says why a channel is refused or ended.
type StatusCode int32

// The status codes.
const (
	StatusNoChannel          StatusCode = 1
	StatusWrongChannelType   StatusCode = 2
	StatusUnavailable        StatusCode = 3
	StatusEnding             StatusCode = 5
	StatusClosedByUser       StatusCode = 7
	StatusProtocolError      StatusCode = 16
	StatusMessageLength      StatusCode = 18
	StatusChannelUnavailable StatusCode = 22
	StatusCipherSpec         StatusCode = 24
	StatusPeerName           StatusCode = 25
	StatusClientCertificate  StatusCode = 26
	StatusStandby            StatusCode = 32
	StatusLevel              StatusCode = 242
	StatusNegotiationFailed  StatusCode = 243
)

// Code codes the body of a STATUS segment that has one.
//
//	0 length   4 code
func (s *StatusCode) Code(c *Codec) {
	c.fixed(8)
	Word(c, s)
}

// The kinds of socket action.
const (
	ActionStart   = 1
	ActionEnd     = 2
	ActionStarted = 8
)

// A SocketAction starts or ends one of a socket's conversations.
//
//	0 conversation   4 request   8 kind   12 and 16 parameters
type SocketAction struct {
	Conversation, Request uint32
	Kind                  int32
}

func (a *SocketAction) Code(c *Codec) {
	Word(c, &a.Conversation)
	Word(c, &a.Request)
	Word(c, &a.Kind)
	c.zeros(8)
}

// Connect options (MQCNO).
const (
	ConnectGenerateTag   = 0x00200000
	ConnectReconnect     = 0x01000000
	ConnectReconnectSame = 0x04000000
)

// A Tag is shared by the connections of one application instance.
type Tag [128]byte

// A Connect is the body of MQCONN and of its reply, which has the request's size.
//
//	0 queue manager (48)   48 application (28)   76 its type   80 accounting token (32)   112 call flags
//	116 options   [120 "FCNO"   124 version   128 flags   132 connection id (24)   [260 tag (128)]   zeros to Size]
type Connect struct {
	QueueManager string
	AppName      string
	AppType      int32
	CallFlags    uint32
	Options      uint32
	Version      int32
	Flags        uint32
	ConnectionID mq.ID
	Tag          Tag
	Size         int
}

// ConnectSize is the size of a Connect at levels 12 and 13.
const ConnectSize = 332

func (k *Connect) Code(c *Codec) {
	const fixedPart, tagAt, maxSize = 156, 260, 1024
	if c.decoding {
		k.Size = min(len(c.buf), maxSize)
	}
	c.text(&k.QueueManager, mq.NameLength)
	c.text(&k.AppName, mq.ApplNameLength)
	Word(c, &k.AppType)
	c.zeros(32)
	Word(c, &k.CallFlags)
	Word(c, &k.Options)
	if k.Size >= fixedPart {
		c.eyecatcher("FCNO")
		Word(c, &k.Version)
		Word(c, &k.Flags)
		c.raw(k.ConnectionID[:])
		rest := k.Size - fixedPart
		if k.Size >= tagAt+len(k.Tag) {
			c.zeros(tagAt - fixedPart)
			c.raw(k.Tag[:])
			rest = k.Size - tagAt - len(k.Tag)
		}
		c.zeros(rest)
	}
}
