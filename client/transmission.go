package client

import (
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// Transmitted returns the message that one on a transmission queue carries, and where it is going.
// Its Body is as it was put, like that of the message which DeadLetter returns.
func (m *Message) Transmitted() (original *Message, queue, queueManager string, err error) {
	var d mq.Descriptor
	m.describeBody(&d)
	h, data, err := header.TakeTransmission(&d, m.Body)
	if err != nil {
		return nil, "", "", named("read transmission header", "", adopted(err))
	}
	original = new(Message)
	original.fill(&h.Descriptor, data, new(int), true)
	return original, h.Queue, h.QMgr, nil
}
