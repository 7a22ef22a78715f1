package svrconn

import (
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// subscribe is an MQOPEN with a Subscribe. One that removes a subscription returns no handle.
func (v *conversation) subscribe(od *wire.OD, s *wire.Subscribe) (*qmgr.Handle, error) {
	switch {
	case od.Type != mq.ObjectTopic:
		return nil, mq.Errorf(mq.ObjectTypeError, "only a topic can be subscribed to")
	case s.Flags&wire.SubscribeRemove != 0:
		return nil, v.conn.Unsubscribe(s.Name)
	}
	return v.conn.Subscribe(qmgr.Subscription{
		Object: od.Name, Topic: od.ObjectString, Selector: od.Selection, Name: s.Name, Queue: s.Queue,
		Durable: s.Flags&wire.SubscribeDurable != 0, Shared: s.Flags&wire.SubscribeShared != 0, Replace: s.Flags&wire.SubscribeReplace != 0,
	})
}
