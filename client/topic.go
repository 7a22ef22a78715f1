package client

import (
	"cmp"
	"context"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
	"github.com/troika-mq/troika/internal/topic"
	"github.com/troika-mq/troika/internal/wire"
)

// The reasons that concern topics and subscriptions.
const (
	ErrTopicString        Reason = 2425
	ErrNoSubscription     Reason = 2428
	ErrSubscriptionInUse  Reason = 2429
	ErrSubscriptionExists Reason = 2432 // with another topic, selector, queue or durability
	ErrPublicationFailed  Reason = 2502 // one subscriber cannot have it, so none has
)

// TopicOptions say how a topic is opened for publishing.
type TopicOptions struct {
	// Object names a TOPIC object, whose string goes in front of the one that is given.
	Object string
	// Context and AlternateUser are as in OpenOptions.
	Context       ContextMode
	AlternateUser string
}

// SubscribeOptions say what kind of subscription is wanted. The zero value is one that ends when it is closed.
type SubscribeOptions struct {
	// Object names a TOPIC object, whose string goes in front of the one that is given.
	Object string
	// Selector limits the subscription to the publications for which it is true.
	Selector string
	// Name is needed to be Durable or Shared. A subscription that has it already is resumed.
	Name string
	// Durable keeps the subscription, and its persistent messages, until Unsubscribe.
	Durable bool
	// Shared lets others that say so have it open too. Each message goes to one of them.
	Shared bool
	// Replace deletes, with its messages, an unused subscription that has this name and other terms.
	Replace bool
	// Queue is a local queue to take the publications. Without one the queue manager manages one.
	Queue string
	// NewOnly keeps a new subscription from being sent the retained publications.
	NewOnly bool
	// RawHeaders is as in OpenOptions.
	RawHeaders bool
}

// OpenTopic opens a topic, such as "prices/fruit". What is put on the result is published: it reaches
// all the durable subscriptions that match or, after an error other than ErrCallInterrupted, none.
// After OpenTopic, a uniform cluster moves the connection only if every member has the same subscriptions.
func (c *Conn) OpenTopic(ctx context.Context, topicString string, opts TopicOptions) (*Queue, error) {
	return c.openTopic(ctx, opts.Object, topicString, wire.Subscribe{},
		OpenOptions{Output: true, Context: opts.Context, AlternateUser: opts.AlternateUser})
}

// Subscribe makes or resumes a subscription, and returns the queue from which to Get or Consume. In
// topicString a level that is + stands for any one level, and # for any number. With a Name and no
// topic, it only resumes.
//
// A reconnection subscribes again. A subscription that is not durable then starts empty, and lacks
// what was published in between. After Subscribe, a uniform cluster no longer moves the connection.
func (c *Conn) Subscribe(ctx context.Context, topicString string, opts SubscribeOptions) (*Queue, error) {
	flags := when(opts.Durable, wire.SubscribeDurable) | when(opts.Shared, wire.SubscribeShared) |
		when(opts.Replace, wire.SubscribeReplace) | when(opts.NewOnly, wire.SubscribeNewOnly)
	subscribe := wire.Subscribe{Version: 1, Flags: flags, Queue: opts.Queue, Name: opts.Name}
	return c.openTopic(ctx, opts.Object, topicString, subscribe,
		OpenOptions{Input: true, Selector: opts.Selector, RawHeaders: opts.RawHeaders})
}

// Unsubscribe removes a durable subscription that nobody has open, with the messages on its managed queue.
func (c *Conn) Unsubscribe(ctx context.Context, name string) error {
	err := c.raw.Unsubscribe(ctx, name)
	return callError("unsubscribe", nameUnlessFaulty(name, err), err)
}

func (c *Conn) openTopic(ctx context.Context, object, text string, s wire.Subscribe, opts OpenOptions) (*Queue, error) {
	t := mqi.Target{Type: mq.ObjectTopic, Name: object, TopicString: text, Subscribe: s}
	return c.open(ctx, t, cmp.Or(topic.Join(object, text), s.Name), opts)
}

// Topic returns the topic string that a message was published to, or "" if it does not say.
func (m *Message) Topic() string {
	s, _ := m.Properties[header.TopicString].(string)
	return s
}

// Retained reports whether the message was published before its subscription began, and retained.
func (m *Message) Retained() bool { return m.Properties[header.Retained] == true }
