package wire

import "github.com/troika-mq/troika/internal/mq"

// The segment types of a channel between two Troika queue managers. They follow an exchange of IDs
// without Cap1MQI. A decoder ignores what follows the fields that it knows, unless a tail is named.
const (
	TypeBind     Type = 0xD0 // Bind: the caller's, and then the answer
	TypePosition Type = 0xD1 // to the sender: Batch, the last that the receiver has committed
	TypeRenumber Type = 0xD2 // to the receiver: Batch, whose Sequence it takes over; answered by a Position
	TypeTransfer Type = 0xD3 // to the receiver: Transfer, then the body
	TypeConfirm  Type = 0xD4 // to the receiver: Batch, to be committed; answered by a Position
	TypeEnd      Type = 0xD5 // StatusCode, zero for an orderly end, then text
	TypeEcho     Type = 0xD6 // any bytes, which come back
	TypeTrace    Type = 0xD7 // Address; answered by one with lines of text, and then an End
	TypePrepare  Type = 0xD8 // Batch, to ask how many of its messages were put; answered by one with that Count
)

// TransferVersion is the newest version of these segments. The lower of the two ends' applies.
const TransferVersion = 2

// PrepareVersion is the first that has TypePrepare.
const PrepareVersion = 2

// The status codes of channels between queue managers.
const (
	StatusSequence     StatusCode = 4
	StatusCannotStore  StatusCode = 6
	StatusUnknownQueue StatusCode = 9
	StatusSecurity     StatusCode = 20
	StatusWrap         StatusCode = 21
)

// A Purpose says why one queue manager calls another.
type Purpose uint32

// The purposes.
const (
	ToCarry  Purpose = 1 + iota // messages, in the direction that the channel types say
	ToPing                      // one Echo
	ToTrace                     // one Trace
	CallBack                    // only in an answer: a sender will call its requester
)

// A Bind is one end's terms for a channel. The answer holds those that apply.
//
//	0 version   4 purpose   8 channel type (8)   16 batch size   20 sequence wrap   24 options   [28 CCSID]
type Bind struct {
	Version         uint32
	Purpose         Purpose
	Type            string
	BatchSize, Wrap uint32
	Options         uint32
	CCSID           int32 // of this end's queue manager; 0 if it does not say
}

// BindFast is NPMSPEED(FAST).
const BindFast = 1

func (b *Bind) Code(c *Codec) {
	Word(c, &b.Version)
	Word(c, &b.Purpose)
	c.text(&b.Type, 8)
	Word(c, &b.BatchSize)
	Word(c, &b.Wrap)
	Word(c, &b.Options)
	if c.more(4) {
		Word(c, &b.CCSID)
	}
}

// A Batch is the first Count messages of the batch with this ID. Sequence is the last one's number.
//
//	0 id (8)   8 sequence number   12 count
type Batch struct {
	ID              uint64
	Sequence, Count uint32
}

func (b *Batch) Code(c *Codec) {
	c.u64(&b.ID)
	Word(c, &b.Sequence)
	Word(c, &b.Count)
}

// An Address is where a message is going. Each name follows a byte that holds its length.
//
//	0 channels crossed   4 queue   queue manager
type Address struct {
	Hops        uint32
	Queue, QMgr string
}

func (a *Address) Code(c *Codec) {
	Word(c, &a.Hops)
	c.short(&a.Queue, mq.NameLength)
	c.short(&a.QMgr, mq.NameLength)
}

// A Transfer is one message of a batch.
//
//	0 sequence number   4 Address   compact descriptor
type Transfer struct {
	Sequence uint32
	Address
	Descriptor mq.Descriptor
}

func (t *Transfer) Code(c *Codec) {
	Word(c, &t.Sequence)
	t.Address.Code(c)
	codeCompact(c, &t.Descriptor)
}
