package qmgr

import (
	"cmp"
	"context"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// Object returns a definition, or nil. The queue manager's own is catalog.QMgr.Key(m.Name()).
func (m *QueueManager) Object(key catalog.Key) *catalog.Object {
	m.lock()
	defer m.unlock()
	return m.shown(m.store.Object(key))
}

// Objects returns a family's definitions in order of name.
func (m *QueueManager) Objects(family catalog.Family) []*catalog.Object {
	m.lock()
	objects := m.store.UnsortedObjects(family)
	for i, o := range objects {
		objects[i] = m.shown(o)
	}
	m.unlock()
	return store.ByName(objects)
}

// Define stores a definition. It fails with mq.ObjectAlreadyExists without replace, and with
// mq.ObjectTypeError if the name belongs to an object of another type.
func (m *QueueManager) Define(ctx context.Context, o *catalog.Object, replace bool) error {
	return m.Update(ctx, o.Key(), func(old *catalog.Object) (*catalog.Object, error) {
		if old != nil && !replace {
			return nil, mq.Errorf(mq.ObjectAlreadyExists, "%s %q already exists", old.Type(), old.Name())
		}
		return o, nil
	})
}

// Update stores what change makes of the present definition (nil if none), with no other change in
// between. It returns change's error as it is.
func (m *QueueManager) Update(ctx context.Context, key catalog.Key, change func(old *catalog.Object) (*catalog.Object, error)) error {
	return m.announce(key, m.update(ctx, key, change))
}

func (m *QueueManager) announce(key catalog.Key, err error) error {
	if err == nil {
		m.guard.Changed(key)
		if w, ok := m.resolver().(watcher); ok {
			w.DefinitionChanged(key)
		}
	}
	if err == nil && m.opts.DefinitionsChanged != nil {
		m.opts.DefinitionsChanged(key)
	}
	return err
}

func (m *QueueManager) update(ctx context.Context, key catalog.Key, change func(*catalog.Object) (*catalog.Object, error)) error {
	m.admin.Lock()
	defer m.admin.Unlock()
	m.lock()
	stored := m.store.Object(key)
	old := m.shown(stored)
	m.unlock()
	o, err := change(old)
	switch {
	case err != nil:
		return err
	case o.Key() != key || o.Type() == catalog.QMgr && old == nil:
		return mq.Errorf(mq.ObjectNameError, "%s %q cannot be stored under that name", o.Type(), o.Name())
	case old != nil && old.Type() != o.Type():
		return mq.Errorf(mq.ObjectTypeError, "%q is a %s: delete it before defining a %s", key.Name, old.Type(), o.Type())
	case o.Type() == catalog.QLocal && old != nil && o.Text("DEFTYPE") != old.Text("DEFTYPE"):
		o = o.With("DEFTYPE", old.Text("DEFTYPE"))
	}
	if o, err = m.completeDefinition(ctx, old, o); err != nil {
		return err
	}
	if o.Type() == catalog.Sub { // its queue has been made
		ctx = context.WithoutCancel(ctx)
	}
	return m.replace(ctx, stored, o, func() {
		if old != stored {
			m.settleDisarmed(m.queue(key.Name))
		}
		m.refresh(key)
	})
}

// replace stores o in the place of old, and then runs a completion.
func (m *QueueManager) replace(ctx context.Context, old, o *catalog.Object, then func()) error {
	m.lock()
	record, err := store.AppendDefine(nil, m.queueIDFor(o), o), error(nil)
	if len(record) > m.maxRecord {
		err = mq.Errorf(mq.ResourceProblem, "the definition of %q takes %d bytes and a log record holds %d", o.Name(), len(record), m.maxRecord)
	}
	if m.store.Object(o.Key()) != old {
		err = mq.Errorf(mq.ObjectInUse, "temporary queue %q has just been made or deleted: try again", o.Name())
	}
	if err = cmp.Or(m.stopped, ctx.Err(), err); err != nil {
		m.unlock()
		return err
	}
	if q := m.store.Queue(o.Name()); o.Type() == catalog.QLocal && q != nil && q.Temporary() {
		m.store.DefineTemporary(o)
		then()
		m.unlock()
		return nil
	}
	m.append(record, nil)
	m.defining = o.Key()
	return m.unlockAndAwait(func() {
		m.defining = catalog.Key{}
		then()
	})
}

func (m *QueueManager) queueIDFor(o *catalog.Object) uint64 {
	if o.Type() != catalog.QLocal {
		return 0
	}
	if q := m.store.Queue(o.Name()); q != nil {
		return q.ID()
	}
	return m.store.NextQueueID()
}

// Delete removes a definition. It fails with mq.UnknownObjectName, mq.ObjectInUse, or mq.QNotEmpty
// without purge.
func (m *QueueManager) Delete(ctx context.Context, key catalog.Key, purge bool) error {
	if o := m.Object(key); o == nil || o.Type() != catalog.QLocal {
		return m.announce(key, m.delete(ctx, key))
	}
	return m.announce(key, m.empty(ctx, true, func() (*queue, error) {
		q, err := m.unusedQueue(key.Name)
		if _, orphan := m.orphans[key.Name]; err == nil && q.attrs.Load().managed && !orphan {
			err = mq.Errorf(mq.ObjectInUse, "queue %q belongs to a subscription, and is deleted with it", q.name)
		}
		if err == nil && !purge && q.depth() > 0 {
			err = mq.Errorf(mq.QNotEmpty, "queue %q holds %d messages: get them or use PURGE", q.name, q.depth())
		}
		return q, err
	}))
}

// delete removes an object that holds no messages.
func (m *QueueManager) delete(ctx context.Context, key catalog.Key) error {
	m.admin.Lock()
	defer m.admin.Unlock()
	m.lock()
	if err := cmp.Or(m.stopped, ctx.Err(), m.deletable(key)); err != nil {
		m.unlock()
		return err
	}
	m.append(store.AppendDelete(nil, key), nil)
	return m.unlockAndAwait(func() { m.refresh(key) })
}

func (m *QueueManager) deletable(key catalog.Key) error {
	if s := m.subscribed[key.Name]; key.Family == catalog.Sub.Family() && s != nil && len(s.handles) > 0 {
		return s.inUse()
	}
	switch o, a := m.store.Object(key), m.aliases[key.Name]; {
	case o == nil || o.Type() == catalog.QLocal: // which was not there a moment ago
		return mq.Errorf(mq.UnknownObjectName, "%s %q does not exist", key.Family, key.Name)
	case o.Type() == catalog.QMgr:
		return mq.Errorf(mq.ObjectTypeError, "a queue manager is deleted with dltmqm")
	case o.Type() == catalog.QAlias && a != nil && a.handles > 0:
		return mq.Errorf(mq.ObjectInUse, "queue %q is open: end the applications that use it", key.Name)
	default:
		return nil
	}
}
