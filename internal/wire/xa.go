package wire

// IsXA reports whether t is an XA call. Its reply has the type that Reply returns.
func (t Type) IsXA() bool { return t >= 0xA1 && t <= 0xAA }

// XAResourceError is X/Open's XAER_RMERR.
const XAResourceError = -3

// An XA header opens an XA call, and is the whole of a reply that reports a failure.
//
//	0 length, BE   4 return code   8 flags   12 resource manager
type XA struct{ Result, Flags, Resource int32 }

// Code codes the XA header, with the length of one that nothing follows.
func (x *XA) Code(c *Codec) {
	ordered(c, new(int32(plainHeaderSize+16)), BigEndian)
	Word(c, &x.Result)
	Word(c, &x.Flags)
	Word(c, &x.Resource)
}
