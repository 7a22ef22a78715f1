package catalog

import "strings"

// These attributes are stored with subscriptions and their queues. MQSC does not set them.
const (
	topicAttr   = "topic"
	exceptAttr  = "except"
	managedAttr = "managed"
)

// ManagedPrefix starts the names of the queues that the queue manager makes for subscriptions.
const ManagedPrefix = "SYSTEM.MANAGED."

// BaseTopic is the topic object at the root of the tree.
const BaseTopic = "SYSTEM.BASE.TOPIC"

// FullTopic returns a subscription's whole topic string, as TOPICOBJ and TOPICSTR gave it when it was made.
func (o *Object) FullTopic() string { return o.Text(topicAttr) }

// WithFullTopic returns a copy of a subscription with that FullTopic.
func (o *Object) WithFullTopic(s string) *Object { return o.With(topicAttr, s) }

// Except returns the publisher from which a subscription receives nothing, or "".
func (o *Object) Except() string { return o.Text(exceptAttr) }

// WithExcept returns a copy of a subscription with that Except.
func (o *Object) WithExcept(publisher string) *Object { return o.With(exceptAttr, publisher) }

// Managed reports whether a queue was made for a subscription, and is deleted with it. A copy under
// another name is not managed.
func (o *Object) Managed() bool {
	return strings.HasPrefix(o.name, ManagedPrefix) && o.Text(managedAttr) == o.name
}

// AsManaged returns a copy of a queue that is Managed.
func (o *Object) AsManaged() *Object { return o.With(managedAttr, o.name) }
