package header

import (
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// The formats of a transmission header, and of the descriptor extension that may follow it.
const (
	FormatTransmission = "MQXMIT"
	formatExtension    = "MQHMDE"
)

// TransmissionLength is the size of an MQXQH. An MQMDE follows it if the message is in a group.
//
//	MQXQH: 0 "XQH "  4 Version  8 RemoteQName c48  56 RemoteQMgrName c48  104 MQMD version 1
//	MQMDE: 0 "MDE "  4 Version  8 StrucLength  12 Encoding  16 CCSID  20 Format c8  28 Flags
//	       32 GroupId  56 MsgSeqNumber  60 Offset  64 MsgFlags  68 OriginalLength
const (
	TransmissionLength = 428
	extensionLength    = 72

	// MaxTransmissionLength is the most that AddTransmission adds.
	MaxTransmissionLength = TransmissionLength + extensionLength
)

// A Transmission is the MQXQH: where a message on a transmission queue is going, and its own descriptor.
type Transmission struct {
	Queue, QMgr string
	Descriptor  mq.Descriptor
}

// AddTransmission returns a copy of data with h in front, and makes md describe that.
func AddTransmission(md *mq.Descriptor, h Transmission, data []byte) []byte {
	own, inner := wire.MD{Version: 1, Descriptor: h.Descriptor}, contentOf(&h.Descriptor)
	extended := !own.GroupID.IsZero() || own.MsgSeqNumber != 1 || own.Offset != 0 || own.MsgFlags != 0 ||
		own.OriginalLength != mq.LengthUndefined || own.Format == formatExtension
	if extended {
		content{mq.EncodingNative, mq.CCSIDUTF8, formatExtension}.describe(&own.Descriptor)
	}
	w := writer{make([]byte, 0, MaxTransmissionLength+len(data)), orderOf(mq.EncodingNative)}
	w.text("XQH", 4)
	w.int(1)
	w.text(h.Queue, mq.NameLength)
	w.text(h.QMgr, mq.NameLength)
	codec := wire.Encoder(w.b, wire.LittleEndian)
	own.Code(&codec)
	w.b = codec.Bytes()
	if extended {
		w.text("MDE", 4)
		w.int(2)
		w.int(extensionLength)
		w.content(inner)
		w.int(0)
		w.b = append(w.b, own.GroupID[:]...)
		for _, n := range [...]int32{own.MsgSeqNumber, own.Offset, own.MsgFlags, own.OriginalLength} {
			w.int(n)
		}
	}
	content{mq.EncodingNative, mq.CCSIDUTF8, FormatTransmission}.describe(md)
	return append(w.b, data...)
}

var errNoTransmission = mq.Errorf(mq.XQHError, "the message does not start with a transmission header (format %s)",
	FormatTransmission)

// TakeTransmission returns the header at the start of the data that md describes, and the rest.
func TakeTransmission(md *mq.Descriptor, data []byte) (Transmission, []byte, error) {
	r := readerOf(contentOf(md), data)
	if md.Format != FormatTransmission || len(data) < TransmissionLength || r.text(4) != "XQH" || r.int() != 1 {
		return Transmission{}, nil, errNoTransmission
	}
	h := Transmission{Queue: r.text(mq.NameLength), QMgr: r.text(mq.NameLength)}
	order := wire.LittleEndian
	if mq.BigEndian(md.Encoding) {
		order = wire.BigEndian
	}
	var own wire.MD
	codec := wire.Decoder(r.b, order)
	own.Code(&codec)
	if codec.Err() != nil {
		return Transmission{}, nil, errNoTransmission
	}
	if r = readerOf(contentOf(&own.Descriptor), codec.Bytes()); own.Format == formatExtension {
		if len(r.b) < extensionLength || r.text(4) != "MDE" || r.int() != 2 || r.int() != extensionLength {
			return Transmission{}, nil, errNoTransmission
		}
		content{r.int(), r.int(), r.text(mq.FormatLength)}.describe(&own.Descriptor)
		r.take(4)
		own.GroupID = mq.ID(r.take(len(own.GroupID)))
		own.MsgSeqNumber, own.Offset, own.MsgFlags, own.OriginalLength = r.int(), r.int(), r.int(), r.int()
	}
	h.Descriptor = own.Descriptor
	return h, r.b, nil
}
