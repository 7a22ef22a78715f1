package qmgr

import (
	"strconv"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// On a transmission queue a message has a second descriptor, its envelope. That has the message's
// own id, priority, persistence and expiry. Its ApplIdentityData counts the channels that the
// message has crossed, and its ApplOriginData says what Reroute may choose anew.
const (
	anyMember  = "ANYM" // any instance of the queue
	anyChannel = "ANYC" // any way to the queue manager in its header
)

// A Transfer is a message between queue managers.
type Transfer struct {
	Destination
	Hops       uint32 // the channels that it has crossed so far
	Descriptor mq.Descriptor
	Body       []byte
}

// ChannelID returns the correlation id of the messages that wait for a cluster sender.
func ChannelID(channel string) (id mq.ID) {
	copy(id[copy(id[:], channel):], "                        ")
	return id
}

// wrap turns md into the envelope of a message that leaves, and returns the body to go with that.
func (p *path) wrap(md *mq.Descriptor, body []byte, hops uint32) []byte {
	own := *md
	*md = mq.NewDescriptor()
	md.MsgID, md.CorrelID, md.Priority, md.Persistence, md.Expiry = own.MsgID, own.MsgID, own.Priority, own.Persistence, own.Expiry
	md.Report, md.ReplyToQ, md.ReplyToQMgr = own.Report&mq.ReportExpiration, own.ReplyToQ, own.ReplyToQMgr
	md.UserID, md.PutApplType, md.PutTime = own.UserID, mq.ApplTypeQMgr, own.PutTime
	if hops > 0 {
		md.ApplIdentityData = strconv.FormatUint(uint64(hops), 10)
	}
	if p.channel != "" {
		md.CorrelID = ChannelID(p.channel)
		switch {
		case p.asked.QMgr == "" && !p.bound:
			md.ApplOriginData = anyMember
		case p.asked.QMgr == "" || !p.bound: // a bound one must not pass to another member with that alias
			md.ApplOriginData = anyChannel
		}
	}
	return header.AddTransmission(md, header.Transmission{Queue: p.to.Queue, QMgr: p.to.QMgr, Descriptor: own}, body)
}

// unwrap opens the envelope of a message from a transmission queue.
func unwrap(msg *Message) (Transfer, error) {
	h, body, err := header.TakeTransmission(&msg.Descriptor, msg.Body)
	if err != nil {
		return Transfer{}, err
	}
	hops, _ := strconv.ParseUint(msg.Descriptor.ApplIdentityData, 10, 16) // an application's envelope has none
	h.Descriptor.Expiry = msg.Descriptor.Expiry
	return Transfer{Destination{h.Queue, h.QMgr}, uint32(hops), h.Descriptor, body}, nil
}

// unwrapped returns the message inside an envelope, and any other as it is.
func unwrapped(q *queue, msg *Message) *Message {
	t, err := unwrap(msg)
	if err != nil || !q.attrs.Load().transmission {
		return msg
	}
	return &Message{Descriptor: t.Descriptor, Body: t.Body, Length: len(t.Body), expires: msg.expires}
}

func (c *core) messageOf(t *Transfer) *Message {
	return &Message{Descriptor: t.Descriptor, Body: t.Body, Length: len(t.Body), expires: c.expiry.expiresAfter(t.Descriptor.Expiry)}
}
