package convert

import (
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// An Address names a queue or a topic.
type Address struct {
	Topic        bool
	Name         string
	QueueManager string // of a queue; empty for this one
}

// ParseAddress reads queue://QMGR/NAME, topic://STRING or a plain name, which is a topic's if the
// client has said so in another way.
func ParseAddress(text string, topic bool) Address {
	if name, ok := strings.CutPrefix(text, "topic://"); ok {
		return Address{Topic: true, Name: name}
	}
	path, ok := strings.CutPrefix(text, "queue://")
	if !ok {
		return Address{Topic: topic, Name: text}
	}
	path, _, _ = strings.Cut(path, "?")
	if queueManager, name, ok := strings.Cut(path, "/"); ok {
		return Address{Name: name, QueueManager: queueManager}
	}
	return Address{Name: path}
}

// uri is the form in which MQRFH2 holds an address.
func (a Address) uri() string {
	if a.Topic {
		return "topic://" + a.Name
	}
	return "queue://" + a.QueueManager + "/" + a.Name
}

// text is the form that an AMQP client is given.
func (a Address) text(local string) string {
	if a.QueueManager == "" || a.QueueManager == local {
		return a.Name
	}
	return a.uri()
}

func (a Address) fitsDescriptor() bool {
	return !a.Topic && a.Name != "" && catalog.CheckName(a.Name, mq.NameLength) == nil &&
		(a.QueueManager == "" || catalog.CheckName(a.QueueManager, mq.NameLength) == nil)
}
