package amqp

import (
	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/amqp/convert"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/topic"
)

// checkNodeProperties checks the types of the dynamic-node-properties that AMQP defines.
func checkNodeProperties(properties codec.Value) error {
	policy, modes := properties.Get("lifetime-policy"), properties.Get("supported-dist-modes")
	switch kind, _ := policy.Described(); {
	case !properties.IsNull() && !properties.IsMap():
		return codec.Errorf(codec.DecodeError, "field dynamic-node-properties is not a map")
	case !policy.IsNull() && (kind < codec.DeleteOnClose || kind > codec.DeleteOnNoLinksOrMessages):
		return codec.Errorf(codec.InvalidField, "the node property lifetime-policy is not a lifetime policy")
	case !modes.IsNull() && !modes.IsSymbols():
		return codec.Errorf(codec.InvalidField, "the node property supported-dist-modes is not one or more symbols")
	}
	return nil
}

// nameDynamicNode completes the terminus of a node that the link has made. The node goes when the link
// is detached, so the client is told that expiry policy, unless it has asked for a durable subscription.
func (l *link) nameDynamicNode(t *terminus, address string) {
	t.address = address
	if !t.destination().Topic || !t.isDurable() {
		t.expiry = codec.Append(nil, codec.Symbol("link-detach"))
	}
	var onlyReceiver *connection
	if t.capabilities.Has("temporary-queue") || t.capabilities.Has("temporary-topic") {
		onlyReceiver = l.connection // as JMS requires
	}
	l.node = t.destination()
	l.server.nodes.Store(l.node, onlyReceiver)
}

// nameTemporaryTopic is all that making one takes.
func (l *link) nameTemporaryTopic(t *terminus) {
	l.nameDynamicNode(t, topic.NewTemporary(l.caller.User()))
}

// checkDynamicNode refuses a receiver for another connection's JMS temporary destination, and for a temporary
// topic that has gone. Qpid JMS is spared the second, since a refused link would block its reconnection.
func (l *outgoing) checkDynamicNode(t *terminus) error {
	a := t.destination()
	value, exists := l.server.nodes.Load(convert.Address{Topic: a.Topic, Name: a.Name})
	switch onlyReceiver, _ := value.(*connection); {
	case onlyReceiver != nil && onlyReceiver != l.connection:
		return mq.Errorf(mq.ObjectInUse, "%s is temporary, and only the connection that made it can receive from it", a.Name)
	case !exists && a.IsTemporaryTopic() && l.product != qpidJMS && !t.isDurable():
		return mq.Errorf(mq.UnknownObjectName, "the temporary topic %s has ended with the link that made it", a.Name)
	}
	return nil
}
