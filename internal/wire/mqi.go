package wire

import (
	"cmp"

	"github.com/troika-mq/troika/internal/mq"
)

// A Handle names an open object within one conversation.
type Handle int32

// NoHandle is the handle in the reply to a failed MQOPEN and to a good MQCLOSE.
const NoHandle Handle = -1

// An API header opens every call and reply. Writer.End fills in the length.
//
//	0 length, BE   4 completion code   8 reason   12 handle
type API struct {
	Reason mq.Reason
	Handle Handle
}

// Code codes the API header.
func (a *API) Code(c *Codec) {
	c.zeros(4)
	if a.Reason == TooFewIntegers || a.Reason == TooLittleText {
		c.fixed(mq.CompletionWarning)
	} else {
		c.fixed(a.Reason.Completion())
	}
	Word(c, &a.Reason)
	Word(c, &a.Handle)
}

// An OD is an object descriptor, MQOD: 168, 200, 336 or 400 bytes by version.
//
//	0 "OD  "   4 version   8 type   12 name   60 queue manager   108 dynamic name   156 alternate user (12)
//	168 records   172 known destinations   240 resolved name   288 resolved queue manager
//	336 object string   356 selection string   376 resolved string   396 resolved type
//	400 the texts of the object and selection strings, each padded to a multiple of 4
//
// Each string is a pointer, an offset from the OD, a buffer size, a length and a CCSID.
type OD struct {
	Version                            int32
	Type                               mq.ObjectType
	Name, QueueManager, DynamicName    string
	AlternateUser                      string
	Records, KnownDestinations         int32
	ResolvedName, ResolvedQueueManager string
	Selection                          string
	ObjectString                       string   // a topic string
	ObjectStringLength                 int32    // decoded only
	StringRoom                         [3]int32 // the client's buffer sizes
}

func (o *OD) Code(c *Codec) {
	start := c.buf
	c.versioned("OD  ", &o.Version, 4)
	Word(c, &o.Type)
	c.text(&o.Name, mq.NameLength)
	c.text(&o.QueueManager, mq.NameLength)
	c.text(&o.DynamicName, mq.NameLength)
	c.text(&o.AlternateUser, mq.UserIDLength)
	if o.Version >= 2 {
		c.decodedOnly(&o.Records)
		Word(c, &o.KnownDestinations)
		c.zeros(24)
	}
	if o.Version >= 3 {
		c.zeros(40)
		c.text(&o.ResolvedName, mq.NameLength)
		c.text(&o.ResolvedQueueManager, mq.NameLength)
	}
	if o.Version >= 4 {
		o.codeStrings(c, start)
	}
}

const odLength4 = 400

func (o *OD) codeStrings(c *Codec, start []byte) {
	objectOffset, objectLength := int32(odLength4), int32(len(o.ObjectString))
	offset, length := odLength4+objectLength+(-objectLength&3), int32(len(o.Selection))
	codeStringPlace(c, &objectOffset, &o.StringRoom[0], &objectLength)
	codeStringPlace(c, &offset, &o.StringRoom[1], &length)
	codeStringPlace(c, new(int32(odLength4)), &o.StringRoom[2], new(int32(0)))
	c.fixed(int32(o.Type))
	if c.decoding {
		o.ObjectString, o.Selection = "", ""
		o.ObjectStringLength = objectLength
		if o.HasExtras() {
			return
		}
	}
	codeStringText(c, start, &o.ObjectString, objectOffset, objectLength)
	codeStringText(c, start, &o.Selection, offset, length)
}

func codeStringPlace(c *Codec, offset, room, length *int32) {
	c.zeros(4)
	Word(c, offset)
	Word(c, room)
	Word(c, length)
	c.fixed(mq.CCSIDUTF8)
}

func codeStringText(c *Codec, start []byte, text *string, offset, length int32) {
	switch padding := int(-length & 3); {
	case !c.decoding:
		c.buf = append(c.buf, *text...)
		c.zeros(padding)
	case length == 0:
	case length < 0 || offset < odLength4 || int(offset)+int(length) > len(start):
		c.fail("an OD's string of %d bytes at offset %d", length, offset)
	default:
		// Text that lies further on, behind the rest of the call, is read where it is.
		*text = string(start[offset:][:length])
		if int(offset) == len(start)-len(c.buf) {
			c.take(int(length) + padding)
		}
	}
}

// HasExtras reports whether records follow the OD, or an object string that is not a topic's.
func (o *OD) HasExtras() bool {
	return o.Records != 0 || o.ObjectStringLength != 0 && o.Type != mq.ObjectTopic
}

func (c *Codec) decodedOnly(v *int32) {
	if c.decoding {
		Word(c, v)
	} else {
		c.zeros(4)
	}
}

// Defaults are what an open returns of a queue's DEFPSIST, DEFPRESP, DEFREADA and PROPCTL.
type Defaults struct{ Persistence, PutResponse, ReadAhead, PropertyControl int32 }

// NoDefaults are those of what is not a queue, or is not open.
var NoDefaults = Defaults{-1, -1, -1, -1}

// SynchronousPuts is the PutResponse by which a client waits for each put's reply.
const SynchronousPuts = 1

func (d *Defaults) code(c *Codec) {
	Word(c, &d.Persistence)
	Word(c, &d.PutResponse)
	Word(c, &d.ReadAhead)
	Word(c, &d.PropertyControl)
}

// A FOPA follows the options of an MQOPEN from level 9 on, and returns the queue's defaults.
//
//	0 "FOPA"   4 version   8 length   12 persistence   16 put response   20 read-ahead   24 property control
//	[28 blanks (48)   76 and 80 extra data: version 2]
type FOPA struct {
	Version int32 // 0 if the call has none
	Defaults
}

// Code codes the FOPA, if there is one.
func (f *FOPA) Code(c *Codec) {
	if c.decoding && (len(c.buf) < 28 || string(c.buf[:4]) != "FOPA") || !c.decoding && f.Version == 0 {
		return
	}
	c.versioned("FOPA", &f.Version, 2)
	c.fixed(28 + 56*(f.Version-1))
	f.code(c)
	if f.Version == 2 {
		c.text(new(""), mq.NameLength)
		c.fixed(84)
		c.zeros(4)
	}
}

// A PMO holds put options, MQPMO: 128, 152 or 176 bytes by version.
//
//	0 "PMO "   4 version   8 options   12 timeout   16 context   20 known destinations
//	32 resolved name   80 resolved queue manager   128 records   168 action   172 level
type PMO struct {
	Version                            int32
	Options                            mq.PutOptions
	Timeout                            int32  // it has no effect
	Context                            Handle // whose saved context the put passes on
	KnownDestinations, Records         int32
	ResolvedName, ResolvedQueueManager string
}

func (p *PMO) Code(c *Codec) {
	c.versioned("PMO ", &p.Version, 3)
	Word(c, &p.Options)
	Word(c, &p.Timeout)
	Word(c, &p.Context)
	Word(c, &p.KnownDestinations)
	c.zeros(8)
	c.text(&p.ResolvedName, mq.NameLength)
	c.text(&p.ResolvedQueueManager, mq.NameLength)
	if p.Version >= 2 {
		c.decodedOnly(&p.Records)
		c.zeros(20)
	}
	if p.Version >= 3 {
		c.zeros(20)
		c.fixed(9)
	}
}

// A GMO holds get options, MQGMO: 72, 80, 100 or 112 bytes by version.
//
//	0 "GMO "   4 version   8 options   12 wait, ms   24 resolved name   72 match options
//	76 group, segment and segmentation status   80 token (16)   96 returned length
type GMO struct {
	Version        int32
	Options        mq.GetOptions
	WaitMillis     int32
	ResolvedName   string
	Match          mq.MatchOptions
	GroupStatus    uint8 // 'G' in a group, 'L' at its end, and otherwise blank or 0
	Token          mq.Token
	ReturnedLength int32
}

// Code codes the GMO. Version 1 matches on both identifiers.
func (g *GMO) Code(c *Codec) {
	c.versioned("GMO ", &g.Version, 4)
	Word(c, &g.Options)
	Word(c, &g.WaitMillis)
	c.zeros(8)
	c.text(&g.ResolvedName, mq.NameLength)
	if g.Version >= 2 {
		Word(c, &g.Match)
		status := cmp.Or(g.GroupStatus, ' ')
		c.u8(&status)
		if c.decoding && status != ' ' {
			g.GroupStatus = status
		}
		c.text(new(""), 3)
	} else if c.decoding {
		g.Match = mq.MatchMsgID | mq.MatchCorrelID
	}
	if g.Version >= 3 {
		c.raw(g.Token[:])
		Word(c, &g.ReturnedLength)
	}
	if g.Version >= 4 {
		c.zeros(12)
	}
}

// Matching returns the match options for the identifiers that are not zero.
func Matching(msgID, correlID, groupID mq.ID) (match mq.MatchOptions) {
	if !msgID.IsZero() {
		match |= mq.MatchMsgID
	}
	if !correlID.IsZero() {
		match |= mq.MatchCorrelID
	}
	if !groupID.IsZero() {
		match |= mq.MatchGroupID
	}
	return match
}

// A Put is MQPUT after the API header, and MQPUT1 after the OD. In a request the data follows.
type Put struct {
	MD     MD
	PMO    PMO
	Length int32
}

func (p *Put) Code(c *Codec) {
	p.MD.Code(c)
	p.PMO.Code(c)
	Word(c, &p.Length)
}

// A Get is MQGET after the API header. Length is the buffer's in a request. In a reply it is the
// message's, and as much data as fits follows.
type Get struct {
	MD     MD
	GMO    GMO
	Length int32
}

func (g *Get) Code(c *Codec) {
	g.MD.Code(c)
	g.GMO.Code(c)
	Word(c, &g.Length)
}

// Data returns the length bytes of data that end a call. Padding after them is ignored.
func (c *Codec) Data(length int32) []byte { return c.take(int(length)) }

// The warnings of an MQINQ that left too little room for its answer.
const (
	TooLittleText  mq.Reason = 2008
	TooFewIntegers mq.Reason = 2022
)

// MaxSelectors bounds one MQINQ.
const MaxSelectors = 256

// An Inquire is MQINQ after the API header. A request stops after the selectors, and its counts say
// how much room there is. An MQSET request has the form of the reply.
//
//	0 selector count   4 integer count   8 text length   12 selectors   [integers   text]
type Inquire struct {
	Selectors                []mq.Selector
	IntegerCount, TextLength int32
	Integers                 []int32
}

// Code codes a request, or a reply up to its text.
func (q *Inquire) Code(c *Codec, reply bool) {
	count := int32(len(q.Selectors))
	Word(c, &count)
	Word(c, &q.IntegerCount)
	Word(c, &q.TextLength)
	words(c, &q.Selectors, count, MaxSelectors)
	if reply {
		words(c, &q.Integers, q.IntegerCount, MaxSelectors)
	}
}

func words[T ~int32](c *Codec, list *[]T, count, limit int32) {
	if c.decoding {
		if count < 0 || count > limit || int(count)*4 > len(c.buf) {
			c.fail("a list of %d numbers", count)
			return
		}
		*list = make([]T, count)
	}
	for i := range *list {
		Word(c, &(*list)[i])
	}
}
