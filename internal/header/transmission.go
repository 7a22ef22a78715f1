package header

import (
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// The formats of a transmission header, and of the descriptor extension that may follow it.
const (
	FormatTransmission = "MQXMIT"
	FormatExtension    = "MQHMDE"
)

// TransmissionLength is the size of an MQXQH. An MQMDE follows it if the message is in a group.
//
//	MQXQH: 0 "XQH "  4 Version  8 RemoteQName c48  56 RemoteQMgrName c48  104 MQMD version 1
//	MQMDE: 0 "MDE "  4 Version  8 StrucLength  12 Encoding  16 CCSID  20 Format c8  28 Flags
//	       32 GroupId  56 MsgSeqNumber  60 Offset  64 MsgFlags  68 OriginalLength
const (
	TransmissionLength = 428
	ExtensionLength    = 72

	// MaxTransmissionLength is the most that AddTransmission adds.
	MaxTransmissionLength = TransmissionLength + ExtensionLength
)

// A Transmission is the MQXQH: where a message on a transmission queue is going, and its own descriptor.
type Transmission struct {
	Queue, QMgr string
	Descriptor  mq.Descriptor
}

// AddTransmission returns a copy of data with h in front, and makes md describe that.
func AddTransmission(md *mq.Descriptor, h Transmission, data []byte) []byte {
	own := wire.MD{Version: 1, Descriptor: h.Descriptor}
	var extension []byte
	if NeedsExtension(&own.Descriptor) {
		extension = AddExtension(&own.Descriptor, nil)
	}
	w := writer{make([]byte, 0, MaxTransmissionLength+len(data)), orderOf(mq.EncodingNative)}
	w.text("XQH", 4)
	w.int(1)
	w.text(h.Queue, mq.NameLength)
	w.text(h.QMgr, mq.NameLength)
	codec := wire.Encoder(w.b, wire.LittleEndian)
	own.Code(&codec)
	w.b = append(codec.Bytes(), extension...)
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
	rest, err := TakeExtension(&own.Descriptor, codec.Bytes())
	if err != nil {
		return Transmission{}, nil, errNoTransmission
	}
	h.Descriptor = own.Descriptor
	return h, rest, nil
}

// NeedsExtension reports whether a descriptor of version 1 would lose something of md without an MQMDE.
func NeedsExtension(md *mq.Descriptor) bool {
	return !md.GroupID.IsZero() || md.MsgSeqNumber != 1 || md.Offset != 0 || md.MsgFlags != 0 ||
		md.OriginalLength != mq.LengthUndefined || md.Format == FormatExtension
}

// AddExtension returns a copy of data with an MQMDE in front, which holds the fields of md's second version.
func AddExtension(md *mq.Descriptor, data []byte) []byte {
	w := writer{make([]byte, 0, ExtensionLength+len(data)), orderOf(mq.EncodingNative)}
	w.text("MDE", 4)
	w.int(2)
	w.int(ExtensionLength)
	w.content(contentOf(md))
	w.int(0)
	w.b = append(w.b, md.GroupID[:]...)
	for _, n := range [...]int32{md.MsgSeqNumber, md.Offset, md.MsgFlags, md.OriginalLength} {
		w.int(n)
	}
	content{mq.EncodingNative, mq.CCSIDUTF8, FormatExtension}.describe(md)
	return append(w.b, data...)
}

// TakeExtension moves an MQMDE at the start of data, if there is one, to md, and returns the rest of data.
func TakeExtension(md *mq.Descriptor, data []byte) ([]byte, error) {
	if md.Format != FormatExtension {
		return data, nil
	}
	r := readerOf(contentOf(md), data)
	if len(data) < ExtensionLength || r.text(4) != "MDE" || r.int() != 2 || r.int() != ExtensionLength {
		return nil, mq.Errorf(mq.MDEError, "the message's format is %s, but its data does not start with an MQMDE", md.Format)
	}
	content{r.int(), r.int(), r.text(mq.FormatLength)}.describe(md)
	r.take(4)
	md.GroupID = mq.ID(r.take(len(md.GroupID)))
	md.MsgSeqNumber, md.Offset, md.MsgFlags, md.OriginalLength = r.int(), r.int(), r.int(), r.int()
	return r.b, nil
}
