package qmgr

import "github.com/troika-mq/troika/internal/mq"

// A binding keeps the messages for one name on the instance that a cluster has chosen.
type binding struct {
	bind  string // as DEFBIND; "" binds nothing
	bound map[Destination]Route
	group mq.ID // for which they are bound, under GROUP
}

func newBinding(bind string) binding { return binding{bind: bind, bound: map[Destination]Route{}} }

func (b *binding) binds(md *mq.Descriptor) bool {
	return md != nil && (b.bind == "OPEN" || b.bind == "GROUP" && md.MsgFlags&groupFlags != 0)
}

// resolveUnlocking is the queue manager's, and asks only for what is not bound yet.
func (b *binding) resolveUnlocking(rt *router, d Destination, md *mq.Descriptor, ask chooser) (path, error) {
	if b.bind == "GROUP" && b.binds(md) && md.GroupID != b.group {
		clear(b.bound)
	}
	way, err := rt.resolveUnlocking(d, func(d Destination) (Route, error) {
		if route, ok := b.bound[d]; ok && b.binds(md) {
			return route, nil
		}
		route, err := ask(d)
		if err == nil && b.binds(md) {
			b.bound[d], b.group = route, md.GroupID
		}
		return route, err
	})
	way.bound = b.binds(md)
	return way, err
}
