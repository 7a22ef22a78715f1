package mqi

import (
	"cmp"
	"context"
	"strings"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/topic"
	"github.com/troika-mq/troika/internal/wire"
)

// A Target says what to open, and how.
type Target struct {
	Type                            mq.ObjectType
	Name, QueueManager, DynamicName string
	AlternateUser                   string
	Selector                        string
	TopicString                     string // follows that of the TOPIC object which Name names
	Options                         mq.OpenOptions
	Subscribe                       wire.Subscribe // with a Version, it makes the open of a topic a subscription
}

func (t *Target) descriptor() wire.OD {
	return wire.OD{
		Version: 4, Type: t.Type, Name: t.Name, QueueManager: t.QueueManager, AlternateUser: t.AlternateUser,
		Selection: t.Selector, ObjectString: t.TopicString,
	}
}

// displayName returns the name by which an error knows the object.
func (t *Target) displayName() string {
	if t.Type == mq.ObjectTopic {
		return cmp.Or(topic.Join(t.Name, t.TopicString), t.Subscribe.Name)
	}
	return t.Name
}

// check refuses what the wire would cut short.
func (t *Target) check() error {
	switch {
	case len(t.TopicString) > topic.MaxLength:
		return failure(mq.TopicStringError, "the topic string has %d bytes and the limit is %d",
			len(t.TopicString), topic.MaxLength)
	case len(t.Subscribe.Name) > topic.MaxLength:
		return failure(mq.SubNameError, "the name has %d bytes and the limit is %d", len(t.Subscribe.Name), topic.MaxLength)
	case len(t.Subscribe.Terms.UserData) > topic.MaxLength:
		return failure(mq.SubUserDataError, "the user data has more than %d bytes", topic.MaxLength)
	case len(t.AlternateUser) > mq.UserIDLength || !plainText(t.AlternateUser):
		return failure(mq.OptionsError, "%.60q is not a user of up to 12 characters", t.AlternateUser)
	case len(t.Selector) > mq.MaxSelectionLength:
		return failure(mq.SelectorSyntaxError, "the selector has %d bytes and the limit is %d: shorten it",
			len(t.Selector), mq.MaxSelectionLength)
	}
	for _, name := range [...]string{t.Name, t.QueueManager, t.DynamicName, t.Subscribe.Queue} {
		if len(name) > mq.NameLength || !plainText(name) {
			return failure(mq.ObjectNameError, "%.60q is not a name of up to 48 characters", name)
		}
	}
	return nil
}

// plainText reports whether s can travel in a field that a NUL would cut short.
func plainText(s string) bool {
	return !strings.ContainsFunc(s, func(c rune) bool { return c < ' ' || c == 0x7F })
}

// noteTopic tells a move that the application publishes or subscribes.
func (c *Conn) noteTopic(t *Target) {
	switch {
	case t.Subscribe.Version != 0:
		c.sessions.subscribed.Store(true)
	case t.Type == mq.ObjectTopic:
		c.sessions.published.Store(true)
	}
}

// Unsubscribe removes a durable subscription that nobody has open, with the messages on its managed queue.
func (c *Conn) Unsubscribe(ctx context.Context, name string) error {
	q := Queue{target: Target{Type: mq.ObjectTopic, Options: mq.OpenInputAsQueue | mq.OpenFailIfQuiescing,
		Subscribe: wire.Subscribe{Version: 1, Flags: wire.SubscribeRemove, Name: name}}}
	if err := q.target.check(); err != nil {
		return err
	}
	_, err := c.invoke(ctx, func(l *link, k *call) error {
		k.effect = notIdempotent
		q.codeOpen(c.beginAPI(l, k, wire.TypeOpen, 0), "", "", "")
		l.out.End(nil)
		return nil
	})
	return err
}
