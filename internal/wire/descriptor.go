package wire

import (
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

// An MD is a message descriptor, MQMD: 324 bytes in version 1 and 364 in version 2.
//
//	0 "MD  "   4 version   8 report   12 type   16 expiry   20 feedback   24 encoding   28 CCSID
//	32 format (8)   40 priority   44 persistence   48 message id   72 correlation id   96 backout count
//	100 reply queue   148 reply queue manager   196 user (12)   208 accounting token (32)
//	240 identity data (32)   272 application type   276 application (28)   304 date (8)   312 time (8)
//	320 origin data (4)   [324 group id   348 sequence   352 offset   356 flags   360 original length]
type MD struct {
	Version int32
	mq.Descriptor
}

func (m *MD) Code(c *Codec) {
	c.versioned("MD  ", &m.Version, 2)
	Word(c, &m.Report)
	Word(c, &m.MsgType)
	Word(c, &m.Expiry)
	Word(c, &m.Feedback)
	Word(c, &m.Encoding)
	Word(c, &m.CCSID)
	c.text(&m.Format, mq.FormatLength)
	Word(c, &m.Priority)
	Word(c, &m.Persistence)
	c.raw(m.MsgID[:])
	c.raw(m.CorrelID[:])
	Word(c, &m.BackoutCount)
	c.text(&m.ReplyToQ, mq.NameLength)
	c.text(&m.ReplyToQMgr, mq.NameLength)
	c.text(&m.UserID, mq.UserIDLength)
	c.raw(m.AccountingToken[:])
	c.text(&m.ApplIdentityData, mq.ApplIdentityDataLength)
	Word(c, &m.PutApplType)
	c.text(&m.PutApplName, mq.ApplNameLength)
	c.dateAndTime(&m.PutTime)
	c.text(&m.ApplOriginData, mq.ApplOriginDataLength)
	if m.Version >= 2 {
		codeGroup(c, &m.Descriptor)
	} else if c.decoding {
		clearGroup(&m.Descriptor)
	}
}

func codeGroup(c *Codec, d *mq.Descriptor) {
	c.raw(d.GroupID[:])
	Word(c, &d.MsgSeqNumber)
	Word(c, &d.Offset)
	Word(c, &d.MsgFlags)
	Word(c, &d.OriginalLength)
}

func clearGroup(d *mq.Descriptor) {
	d.GroupID, d.MsgSeqNumber, d.Offset, d.MsgFlags, d.OriginalLength = mq.ID{}, 1, 0, 0, mq.LengthUndefined
}

// dateAndTime codes YYYYMMDDHHMMSSth in UTC. Anything else reads as no time.
func (c *Codec) dateAndTime(t *time.Time) {
	const layout = "20060102150405"
	if !c.decoding {
		if utc := t.UTC(); t.IsZero() || utc.Year() < 0 || utc.Year() > 9999 {
			c.buf = append(c.buf, blanks[:16]...)
		} else {
			hundredths := byte(utc.Nanosecond() / 1e7)
			c.buf = append(utc.AppendFormat(c.buf, layout), '0'+hundredths/10, '0'+hundredths%10)
		}
		return
	}
	*t = time.Time{}
	if b := c.take(16); b != nil && b[14]-'0' <= 9 && b[15]-'0' <= 9 {
		if parsed, err := time.Parse(layout, string(b[:14])); err == nil {
			*t = parsed.Add(time.Duration((b[14]-'0')*10+b[15]-'0') * 10 * time.Millisecond)
		}
	}
}

// The optional parts of a compact descriptor, in the order in which they follow.
const (
	hasMsgID uint16 = 1 << iota
	hasCorrelID
	hasControl
	hasReplyTo
	hasContext
	hasAppData
	hasGroup
	knownParts = hasGroup<<1 - 1
)

func partsOf(d *mq.Descriptor) (parts uint16) {
	for i, present := range [...]bool{
		!d.MsgID.IsZero(),
		!d.CorrelID.IsZero(),
		d.Report != 0 || d.MsgType != mq.MsgTypeDatagram || d.Expiry != mq.ExpiryUnlimited ||
			d.Feedback != 0 || d.BackoutCount != 0,
		d.ReplyToQ != "" || d.ReplyToQMgr != "",
		d.UserID != "" || d.PutApplType != 0 || d.PutApplName != "" || !d.PutTime.IsZero(),
		d.AccountingToken != [32]byte{} || d.ApplIdentityData != "" || d.ApplOriginData != "",
		!d.GroupID.IsZero() || d.MsgSeqNumber != 1 || d.Offset != 0 || d.MsgFlags != 0 ||
			d.OriginalLength != mq.LengthUndefined,
	} {
		if present {
			parts |= 1 << i
		}
	}
	return parts
}

// codeCompact codes a descriptor without the parts that have their initial values.
func codeCompact(c *Codec, d *mq.Descriptor) {
	var parts uint16
	if c.decoding {
		// The old texts stay for the moment, so that equal ones need no allocation.
		format, user, app := d.Format, d.UserID, d.PutApplName
		*d = mq.NewDescriptor()
		d.Format, d.UserID, d.PutApplName = format, user, app
	} else {
		parts = partsOf(d)
	}
	c.u16(&parts)
	if parts&^knownParts != 0 {
		c.fail("a descriptor with the unknown parts %#x", parts)
	}
	Word(c, &d.Priority)
	Word(c, &d.Persistence)
	Word(c, &d.Encoding)
	Word(c, &d.CCSID)
	c.short(&d.Format, mq.FormatLength)
	if parts&hasMsgID != 0 {
		c.raw(d.MsgID[:])
	}
	if parts&hasCorrelID != 0 {
		c.raw(d.CorrelID[:])
	}
	if parts&hasControl != 0 {
		Word(c, &d.Report)
		Word(c, &d.MsgType)
		Word(c, &d.Expiry)
		Word(c, &d.Feedback)
		Word(c, &d.BackoutCount)
	}
	if parts&hasReplyTo != 0 {
		c.short(&d.ReplyToQ, mq.NameLength)
		c.short(&d.ReplyToQMgr, mq.NameLength)
	}
	if parts&hasContext != 0 {
		codeContext(c, d)
	} else if c.decoding {
		d.UserID, d.PutApplName = "", ""
	}
	if parts&hasAppData != 0 {
		c.raw(d.AccountingToken[:])
		c.short(&d.ApplIdentityData, mq.ApplIdentityDataLength)
		c.short(&d.ApplOriginData, mq.ApplOriginDataLength)
	}
	if parts&hasGroup != 0 {
		codeGroup(c, d)
	}
}

func codeContext(c *Codec, d *mq.Descriptor) {
	c.short(&d.UserID, mq.UserIDLength)
	Word(c, &d.PutApplType)
	c.short(&d.PutApplName, mq.ApplNameLength)
	var millis uint64
	if !d.PutTime.IsZero() {
		millis = uint64(d.PutTime.UnixMilli())
	}
	c.u64(&millis)
	if c.decoding && millis != 0 {
		d.PutTime = time.UnixMilli(int64(millis)).UTC()
	}
}
