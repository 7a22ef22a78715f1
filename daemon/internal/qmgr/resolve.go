package qmgr

import (
	"strings"
	"sync/atomic"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// A queueTable finds the state of local queues and aliases by name.
type queueTable struct {
	*core
	triggers *triggers
	channels *ChannelStates

	byMessages map[*store.Queue]*queue
	aliases    map[string]*alias
	deleted    []*queue // temporary queues that units of work still refer to
}

// local returns the local queue with this name, or nil.
func (qt *queueTable) local(name string) *queue {
	if messages := qt.store.Queue(name); messages != nil {
		return qt.of(messages)
	}
	return nil
}

func (qt *queueTable) of(messages *store.Queue) *queue {
	q := qt.byMessages[messages]
	if q == nil {
		q = &queue{name: messages.Name(), table: qt}
		q.Queue = uow.NewQueue(qt.journal, messages, q)
		q.attrs.Store(attributesOf(qt.store.Object(catalog.QLocal.Key(q.name))))
		qt.byMessages[messages] = q
		qt.triggers.register(q)
	}
	return q
}

// deadLetterName returns the name of the local queue that DEADQ leads to.
func (qt *queueTable) deadLetterName() string {
	return qt.resolvedName(qt.limits.Load().deadLetterQueue)
}

// An alias is an alias queue's state while it is open.
type alias struct {
	attrs   atomic.Pointer[attributes]
	handles int
}

// refreshAlias takes the alias's new definition, or nil if it has been deleted.
func (qt *queueTable) refreshAlias(name string, o *catalog.Object) {
	a := qt.aliases[name]
	if a == nil {
		return
	}
	next := &attributes{}
	if o == nil {
		delete(qt.aliases, name)
	} else if o.Text("TARGTYPE") == "QUEUE" {
		next = attributesOf(o)
	}
	if q := qt.local(a.attrs.Swap(next).target); q != nil {
		q.wakeWaiters()
	}
}

func (qt *queueTable) openAlias(o *catalog.Object) *alias {
	a := qt.aliases[o.Name()]
	if a == nil {
		a = &alias{}
		a.attrs.Store(attributesOf(o))
		qt.aliases[o.Name()] = a
	}
	a.handles++
	return a
}

// ResolvedName returns the name of the queue behind an alias, and any other name as it is.
func (m *QueueManager) ResolvedName(queue string) string {
	m.lock()
	defer m.unlock()
	return m.queues.resolvedName(queue)
}

func (qt *queueTable) resolvedName(queue string) string {
	if o := qt.store.Object(catalog.QAlias.Key(queue)); o != nil && o.Type() == catalog.QAlias {
		return o.Text("TARGET")
	}
	return queue
}

var objectTypes = map[mq.ObjectType]catalog.Type{
	mq.ObjectQueue: catalog.QLocal, mq.ObjectQueueManager: catalog.QMgr,
	mq.ObjectNamelist: catalog.Namelist, mq.ObjectProcess: catalog.Process,
}

// lookUp returns the definition that a target names.
func (qt *queueTable) lookUp(t Target) (*catalog.Object, error) {
	typ, known := objectTypes[t.Type]
	switch local := t.QMgr == "" || t.QMgr == qt.opts.Name; {
	case !known:
		return nil, mq.Errorf(mq.ObjectTypeError, "objects of type %d cannot be opened", t.Type)
	case !local:
		return nil, mq.Errorf(mq.UnknownObjectQMgr, "this queue manager is not %q", t.QMgr)
	case t.Type == mq.ObjectQueueManager && t.Name == "":
		t.Name = qt.opts.Name
	}
	o := qt.store.Object(typ.Key(t.Name))
	if o == nil {
		return nil, mq.Errorf(mq.UnknownObjectName, "%s %q does not exist", strings.ToLower(string(typ.Family())), t.Name)
	}
	return o, nil
}

// base returns the local queue that holds the messages of a queue of any type.
func (qt *queueTable) base(o *catalog.Object) (*queue, error) {
	if o.Type() == catalog.QAlias {
		name, target := o.Name(), o.Text("TARGET")
		if o.Text("TARGTYPE") != "QUEUE" {
			return nil, mq.Errorf(mq.AliasBaseQTypeError, "alias %q is for a topic, so it holds no messages and can only be published to", name)
		}
		base := qt.store.Object(catalog.QLocal.Key(target))
		if err := checkAliasTarget(o, base); err != nil {
			return nil, err
		}
		o = base
	}
	switch o.Type() {
	case catalog.QLocal:
		return qt.local(o.Name()), nil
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
