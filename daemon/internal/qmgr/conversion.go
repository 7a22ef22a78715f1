package qmgr

import (
	"cmp"
	"errors"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// wantedSet returns the character set and encoding that a get with mq.GetConvert asks for.
func (g *get) wantedSet() ccsid.Set {
	return ccsid.Set{CCSID: cmp.Or(g.CCSID, g.h.c.m.limits.Load().ccsid), Encoding: cmp.Or(g.Encoding, mq.EncodingNative)}
}

func (g *get) converts(md *mq.Descriptor) bool {
	return g.Options&mq.GetConvert != 0 && header.NeedsConversion(md, g.wantedSet())
}

// convert changes a whole message, and returns the warning for whatever it leaves as it is.
func (g *get) convert(msg *Message) error {
	md := msg.Descriptor
	body, warning := header.Convert(&md, msg.Body, g.wantedSet())
	if len(body) > g.MaxLength && msg.Length <= g.MaxLength && g.Options&mq.GetAcceptTruncated == 0 {
		return mq.Errorf(mq.ConvertedMsgTooBig,
			"the message is returned unconverted, since it would take %d bytes and the buffer has %d", len(body), g.MaxLength)
	}
	msg.Descriptor, msg.Body, msg.Length = md, body, len(body)
	return warning
}

// prepare makes a message fit for a channel, or leaves it as it is and says why it cannot be sent.
// Data of a format that has no conversion goes as it is, as it would without CONVERT.
func (r SendRules) prepare(t *Transfer) error {
	md, body := t.Descriptor, t.Body
	if r.ConvertTo != 0 && t.Queue != ClusterCommandQueue {
		var err error
		body, err = header.Convert(&md, body, ccsid.Set{CCSID: r.ConvertTo, Encoding: mq.EncodingNative})
		if err != nil && !errors.Is(err, mq.FormatError) {
			return err
		}
	}
	if len(body) > r.MaxLength {
		return mq.Errorf(mq.MsgTooBigForChannel, "the message has %d bytes and the channel's MAXMSGL is %d", len(body), r.MaxLength)
	}
	t.Descriptor, t.Body = md, body
	return nil
}
