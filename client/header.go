package client

import (
	"maps"
	"time"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A DeadLetter is the header that a message has on a dead-letter queue.
type DeadLetter struct {
	Reason              Reason // why it is there
	Queue, QueueManager string // where it was meant to be

	// Who put it there, and when.
	PutAppType int
	PutAppName string
	PutTime    time.Time
}

// DeadLetter returns the header of a message whose Format is FormatDeadLetter, and the message
// without it. That one's Body is as it was put, so it can be put again as it is; ParseProperties
// makes it read like one that was got.
func (m *Message) DeadLetter() (DeadLetter, *Message, error) {
	var d mq.Descriptor
	m.describeBody(&d)
	h, data, err := header.TakeDeadLetter(&d, m.Body)
	if err != nil {
		return DeadLetter{}, nil, callError("read dead letter", "", fromInternal(err))
	}
	original := *m
	original.setBody(&d, data)
	return DeadLetter{Reason(h.Reason), h.DestQ, h.DestQMgr, int(h.PutApplType), h.PutApplName, h.PutTime}, &original, nil
}

// WithDeadLetter returns a copy of m with h in front of its properties and body, for a put to a
// dead-letter queue.
func (m *Message) WithDeadLetter(h DeadLetter) (*Message, error) {
	if max(len(h.Queue), len(h.QueueManager)) > mq.NameLength || len(h.PutAppName) > mq.ApplNameLength {
		return nil, callError("make dead letter", "",
			failure(Reason(mq.DLHError), "Queue and QueueManager hold 48 bytes, and PutAppName 28"))
	}
	var d mq.Descriptor
	m.describeBody(&d)
	data, err := header.AddProperties(&d, m.Properties, m.Body)
	if err != nil {
		return nil, callError("make dead letter", "", fromInternal(err))
	}
	data = header.AddDeadLetter(&d, header.DeadLetter{
		Reason: mq.Reason(h.Reason), DestQ: h.Queue, DestQMgr: h.QueueManager,
		PutApplType: int32(h.PutAppType), PutApplName: h.PutAppName, PutTime: h.PutTime,
	}, data)
	dead := *m
	dead.Properties = nil
	dead.setBody(&d, data)
	return &dead, nil
}

// ParseProperties moves the properties of a message whose Format is MQHRF2 from Body to Properties,
// as a get does unless the queue is open with RawHeaders. After an error m is as it was.
func (m *Message) ParseProperties() error {
	if m.Format != header.FormatRFH2 {
		return nil
	}
	var d mq.Descriptor
	m.describeBody(&d)
	properties, body, err := header.TakeProperties(&d, m.Body)
	if err != nil {
		return callError("read properties", "", fromInternal(err))
	}
	maps.Copy(properties, m.Properties)
	m.Properties = properties
	m.setBody(&d, body)
	return nil
}

// A Trigger is a trigger message: a queue needs serving, by the program that its process names.
type Trigger struct {
	Queue string
	Data  string // the queue's TRIGDATA
	Process
}

// A Process is a PROCESS object.
type Process struct {
	Name     string
	AppType  int    // APPLTYPE; UNIX is 6
	AppID    string // APPLICID
	EnvData  string // ENVRDATA
	UserData string // USERDATA
}

// Trigger reads a message whose Format is FormatTrigger.
func (m *Message) Trigger() (Trigger, error) {
	var d mq.Descriptor
	m.describeBody(&d)
	t, err := header.DecodeTrigger(&d, m.Body)
	return Trigger{t.Queue, t.TriggerData, Process{t.Process, int(t.ApplType), t.ApplID, t.EnvData, t.UserData}},
		callError("read trigger", "", fromInternal(err))
}

// Transmitted returns the message that one on a transmission queue carries, and where it is going.
// Its Body is as it was put, like that of the message which DeadLetter returns.
func (m *Message) Transmitted() (original *Message, queue, queueManager string, err error) {
	var d mq.Descriptor
	m.describeBody(&d)
	h, data, err := header.TakeTransmission(&d, m.Body)
	if err != nil {
		return nil, "", "", callError("read transmission header", "", fromInternal(err))
	}
	original = new(Message)
	original.fill(&h.Descriptor, data, new(int), true)
	return original, h.Queue, h.QMgr, nil
}

// Text returns Body as a string, read in the message's CCSID whatever its Format. It passes over
// an MQRFH2 that is still in Body. It fails with reason 2111 for a CCSID that it does not know, and
// with 2119 if the bytes are not text in that CCSID.
func (m *Message) Text() (string, error) {
	var d mq.Descriptor
	m.describeBody(&d)
	_, _, body := header.Split(&d, m.Body)
	text, err := ccsid.Of(&d).Decode(body)
	if err != nil {
		return "", callError("read text", "", fromInternal(err))
	}
	return string(text), nil
}

// Convert rewrites Body, with any headers in it, in another CCSID, as MQGMO_CONVERT does. encoding is
// as Message.Encoding, and also gives the byte order of UTF-16. After an error m is as it was.
func (m *Message) Convert(toCCSID, encoding int) error {
	var d, to mq.Descriptor
	m.describeBody(&d)
	(&Message{CCSID: toCCSID, Encoding: encoding}).describeBody(&to)
	body, err := header.Convert(&d, m.Body, ccsid.Of(&to))
	if err != nil {
		return callError("convert", "", fromInternal(err))
	}
	m.setBody(&d, body)
	return nil
}
