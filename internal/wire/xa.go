package wire

import "github.com/troika-mq/troika/internal/mq"

// The XA calls. Each reply has the type that Reply returns, and neither has an API header.
const (
	TypeXAStart Type = 0xA1 + iota
	TypeXAEnd
	TypeXAOpen
	TypeXAClose
	TypeXAPrepare
	TypeXACommit
	TypeXARollback
	TypeXAForget
	TypeXARecover
	TypeXAComplete
)

// IsXA reports whether t is an XA call.
func (t Type) IsXA() bool { return t >= TypeXAStart && t <= TypeXAComplete }

// IsXAReply reports whether t is the reply to an XA call.
func (t Type) IsXAReply() bool { return (t - 0x10).IsXA() }

// An XA header opens an XA call and its reply. It is the whole of any reply but that of a good recover.
//
//	0 length, BE   4 return code   8 flags   12 resource manager
type XA struct {
	Result   mq.XACode
	Flags    mq.XAFlags
	Resource int32
}

// Code codes the XA header, with the length of one that nothing follows.
func (x *XA) Code(c *Codec) {
	ordered(c, new(int32(plainHeaderSize+16)), BigEndian)
	Word(c, &x.Result)
	Word(c, &x.Flags)
	Word(c, &x.Resource)
}

// An XARequest is an XA call of any type. What follows the header depends on the type:
//
//	recover      count
//	open, close  a length byte and text, which is ignored
//	start        XID, then perhaps the timeout
//	the others   XID
type XARequest struct {
	Type Type // is not coded
	XA
	XID     mq.XID
	Timeout int32 // in seconds; zero is none
	Count   int32
}

func (r *XARequest) Code(c *Codec) {
	r.XA.Code(c)
	switch r.Type {
	case TypeXAOpen, TypeXAClose, TypeXAComplete:
	case TypeXARecover:
		Word(c, &r.Count)
	default:
		codeXID(c, &r.XID)
	}
	if r.Type == TypeXAStart && c.more(4) {
		Word(c, &r.Timeout)
	}
}

// codeXID codes parts of up to 255 bytes, so that one which is too long can be refused with a return code.
//
//	0 format id   4 length of the global id (1)   5 length of the branch qualifier (1)   6 both, padded to 4
func codeXID(c *Codec, x *mq.XID) {
	Word(c, &x.FormatID)
	global, branch := uint8(len(x.Global)), uint8(len(x.Branch))
	c.u8(&global)
	c.u8(&branch)
	if c.decoding {
		x.Global, x.Branch = string(c.take(int(global))), string(c.take(int(branch)))
	} else {
		c.buf = append(append(c.buf, x.Global[:global]...), x.Branch[:branch]...)
	}
	if padding := -(6 + int(global) + int(branch)) & 3; c.more(padding) {
		c.zeros(padding)
	}
}

// XIDs follow the header in the reply to a good recover.
//
//	0 count   4 that many XIDs
type XIDs []mq.XID

// RecoverBatch is how many XIDs are sure to fit in CallOverhead.
const RecoverBatch = 100

func (l *XIDs) Code(c *Codec) {
	count := uint32(len(*l))
	Word(c, &count)
	if c.decoding {
		*l = nil
	}
	for i := 0; uint32(i) < count && c.err == nil; i++ {
		if c.decoding {
			*l = append(*l, mq.XID{})
		}
		codeXID(c, &(*l)[i])
	}
}
