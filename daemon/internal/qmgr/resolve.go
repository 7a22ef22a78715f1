package qmgr

import (
	"strings"
	"sync/atomic"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// An alias is an alias queue's state while it is open.
type alias struct {
	attrs   atomic.Pointer[attributes]
	handles int
}

// refreshAlias takes the alias's new definition, or nil if it has been deleted.
func (m *QueueManager) refreshAlias(name string, o *catalog.Object) {
	a := m.aliases[name]
	if a == nil {
		return
	}
	next := &attributes{}
	if o == nil {
		delete(m.aliases, name)
	} else if o.Text("TARGTYPE") == "QUEUE" {
		next = attributesOf(o)
	}
	if q := m.queue(a.attrs.Swap(next).target); q != nil {
		q.rouse()
	}
}

func (m *QueueManager) openAlias(o *catalog.Object) *alias {
	a := m.aliases[o.Name()]
	if a == nil {
		a = &alias{}
		a.attrs.Store(attributesOf(o))
		m.aliases[o.Name()] = a
	}
	a.handles++
	return a
}

// ResolvedName returns the name of the queue behind an alias, and any other name as it is.
func (m *QueueManager) ResolvedName(queue string) string {
	m.lock()
	defer m.unlock()
	return m.resolvedName(queue)
}

func (m *QueueManager) resolvedName(queue string) string {
	if o := m.store.Object(catalog.QAlias.Key(queue)); o != nil && o.Type() == catalog.QAlias {
		return o.Text("TARGET")
	}
	return queue
}

var objectTypes = map[mq.ObjectType]catalog.Type{
	mq.ObjectQueue: catalog.QLocal, mq.ObjectQueueManager: catalog.QMgr,
	mq.ObjectNamelist: catalog.Namelist, mq.ObjectProcess: catalog.Process,
}

// lookUp returns the definition that a target names.
func (m *QueueManager) lookUp(t Target) (*catalog.Object, error) {
	typ, known := objectTypes[t.Type]
	switch local := t.QMgr == "" || t.QMgr == m.opts.Name; {
	case !known:
		return nil, mq.Errorf(mq.ObjectTypeError, "objects of type %d cannot be opened", t.Type)
	case !local:
		return nil, mq.Errorf(mq.UnknownObjectQMgr, "this queue manager is not %q", t.QMgr)
	case t.Type == mq.ObjectQueueManager && t.Name == "":
		t.Name = m.opts.Name
	}
	o := m.store.Object(typ.Key(t.Name))
	if o == nil {
		return nil, mq.Errorf(mq.UnknownObjectName, "%s %q does not exist", strings.ToLower(string(typ.Family())), t.Name)
	}
	return o, nil
}

// base returns the local queue that holds the messages of a queue of any type.
func (m *QueueManager) base(o *catalog.Object) (*queue, error) {
	if o.Type() == catalog.QAlias {
		name, target := o.Name(), o.Text("TARGET")
		if o.Text("TARGTYPE") != "QUEUE" {
			return nil, mq.Errorf(mq.AliasBaseQTypeError, "alias %q is for a topic, so it holds no messages and can only be published to", name)
		}
		base := m.store.Object(catalog.QLocal.Key(target))
		if err := checkAliasTarget(o, base); err != nil {
			return nil, err
		}
		o = base
	}
	switch o.Type() {
	case catalog.QLocal:
		return m.queue(o.Name()), nil
	case catalog.QModel:
		return nil, mq.Errorf(mq.QTypeError, "%q is a model queue, which holds no messages", o.Name())
	default:
		return nil, mq.Errorf(mq.OptionNotValidForType, "%q is a remote queue, which cannot be read", o.Name())
	}
}

// checkAliasTarget checks the definition that an alias names, which is nil if there is none.
func checkAliasTarget(alias, base *catalog.Object) error {
	switch name, target := alias.Name(), alias.Text("TARGET"); {
	case base == nil:
		return mq.Errorf(mq.UnknownAliasBaseQ, "alias %q has TARGET(%q), which does not exist", name, target)
	case base.Type() == catalog.QAlias || base.Type() == catalog.QModel:
		return mq.Errorf(mq.AliasBaseQTypeError, "alias %q has TARGET(%q), which is a %s", name, target, base.Type())
	default:
		return nil
	}
}
