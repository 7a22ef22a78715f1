package convert

import (
	"regexp"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// An Address names a queue or a topic.
type Address struct {
	Topic        bool
	Name         string
	QueueManager string // of a queue; empty for this one
	Options      string // what follows the question mark of a URI
}

// temporaryTopic matches what topic.NewTemporary returns, in any release.
var temporaryTopic = regexp.MustCompile(`^TEMP/[A-Z2-7]{26,}$`)

// IsTemporaryTopic reports whether topic.NewTemporary has made the address.
func (a Address) IsTemporaryTopic() bool { return a.Topic && temporaryTopic.MatchString(a.Name) }

// ParseAddress reads queue://QMGR/NAME, topic://STRING or a plain name, which is a topic's if the
// client has said so in another way, or if it is that of a temporary topic.
func ParseAddress(text string, topic bool) Address {
	if name, ok := strings.CutPrefix(text, "topic://"); ok {
		// A question mark can also be part of a topic string.
		if before, options, _ := strings.Cut(name, "?"); startsWithOption(options) {
			return Address{Topic: true, Name: before, Options: options}
		}
		return Address{Topic: true, Name: name}
	}
	path, ok := strings.CutPrefix(text, "queue://")
	if !ok {
		return Address{Topic: topic || temporaryTopic.MatchString(text), Name: text}
	}
	path, options, _ := strings.Cut(path, "?")
	if queueManager, name, ok := strings.Cut(path, "/"); ok {
		return Address{Name: name, QueueManager: queueManager, Options: options}
	}
	return Address{Name: path, Options: options}
}

// uri is the form in which MQRFH2 holds an address.
func (a Address) uri() string {
	uri := "queue://" + a.QueueManager + "/" + a.Name
	if a.Topic {
		uri = "topic://" + a.Name
	}
	if a.Options != "" {
		uri += "?" + a.Options
	}
	return uri
}

// text is the form that an AMQP client is given.
func (a Address) text(local string) string {
	if a.Options == "" && (a.QueueManager == "" || a.QueueManager == local) {
		return a.Name
	}
	return a.uri()
}

func (a Address) fitsDescriptor() bool {
	return !a.Topic && a.Name != "" && catalog.CheckName(a.Name, mq.NameLength) == nil &&
		(a.QueueManager == "" || catalog.CheckName(a.QueueManager, mq.NameLength) == nil)
}
