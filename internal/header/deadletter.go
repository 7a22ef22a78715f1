package header

import (
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

// DeadLetterLength is the size of an MQDLH:
//
//	0 "DLH "  4 Version  8 Reason  12 DestQName c48  60 DestQMgrName c48  108 Encoding  112 CCSID
//	116 Format c8  124 PutApplType  128 PutApplName c28  156 PutDate c8  164 PutTime c8
const DeadLetterLength = 172

// A DeadLetter is the MQDLH: why a message is on the dead-letter queue, and who put it there.
type DeadLetter struct {
	Reason      mq.Reason // a reason or feedback code
	DestQ       string
	DestQMgr    string
	PutApplType int32
	PutApplName string
	PutTime     time.Time
}

// AddDeadLetter returns a copy of data with h in front.
func AddDeadLetter(md *mq.Descriptor, h DeadLetter, data []byte) []byte {
	inner := contentOf(md)
	w := writer{make([]byte, 0, DeadLetterLength+len(data)), orderOf(inner.encoding)}
	w.text("DLH", 4)
	w.int(1)
	w.int(int32(h.Reason))
	w.text(h.DestQ, mq.NameLength)
	w.text(h.DestQMgr, mq.NameLength)
	w.content(inner)
	w.int(h.PutApplType)
	w.text(h.PutApplName, mq.ApplNameLength)
	w.stamp(h.PutTime)
	inner.wrapper(FormatDeadLetter).describe(md)
	return append(w.b, data...)
}

// TakeDeadLetter returns the header at the start of data, and the rest of data.
func TakeDeadLetter(md *mq.Descriptor, data []byte) (DeadLetter, []byte, error) {
	if md.Format != FormatDeadLetter {
		return DeadLetter{}, nil, mq.Errorf(mq.DLHError,
			"the message has no dead-letter header: its format is %q, not %s", md.Format, FormatDeadLetter)
	}
	r := readerOf(contentOf(md), data)
	if len(data) < DeadLetterLength || r.text(4) != "DLH" || r.int() != 1 {
		return DeadLetter{}, nil, mq.Errorf(mq.DLHError,
			"the message's format is %s, but its data does not start with a dead-letter header", FormatDeadLetter)
	}
	h := DeadLetter{Reason: mq.Reason(r.int()), DestQ: r.text(mq.NameLength), DestQMgr: r.text(mq.NameLength)}
	r.content(contentOf(md)).describe(md)
	h.PutApplType, h.PutApplName, h.PutTime = r.int(), r.text(mq.ApplNameLength), r.stamp()
	return h, r.b, nil
}
