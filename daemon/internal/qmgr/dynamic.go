package qmgr

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	permanentDynamic = "PERMDYN"
	// uniqueLength is how many characters take the place of a dynamic name's asterisk, if they fit.
	uniqueLength     = 16
	maxDynamicPrefix = 32
)

// dynamicName returns the name of the queue that is asked for by MQOD.DynamicQName.
func (c *core) dynamicName(pattern string) (string, error) {
	name, generic := strings.CutSuffix(pattern, "*")
	if generic {
		if len(name) > maxDynamicPrefix {
			return "", mq.Errorf(mq.DynamicQNameError, "%q has more than %d characters before its *", pattern, maxDynamicPrefix)
		}
		name += fmt.Sprintf("%0*X", uniqueLength, c.ids.counter.Add(1))
	}
	if name == "" {
		return "", mq.Errorf(mq.DynamicQNameError, "opening a model queue needs a name for the dynamic queue, such as AMQ.*")
	}
	if err := catalog.CheckName(name, mq.NameLength); err != nil {
		return "", mq.Errorf(mq.DynamicQNameError, "dynamic queue name %q: %v", pattern, err)
	}
	return name, nil
}

// dated returns a definition with the dates whose names start with these prefixes set to now.
func (c *core) dated(o *catalog.Object, prefixes ...string) *catalog.Object {
	now, dates := c.opts.Clock.Now(), map[string]catalog.Value{}
	for _, prefix := range prefixes {
		dates[prefix+"DATE"], dates[prefix+"TIME"] = catalog.Value{now.Format(time.DateOnly)}, catalog.Value{now.Format("15.04.05")}
	}
	return o.WithAll(dates)
}

func (c *core) fromModel(model *catalog.Object, name string) *catalog.Object {
	values := map[string]catalog.Value{}
	for _, a := range catalog.QModel.Attrs() {
		if local, v := catalog.QLocal.Attr(a.Name), model.List(a.Name); local != nil && !local.IsDefault(v) {
			values[a.Name] = v
		}
	}
	return c.dated(catalog.New(catalog.QLocal, name).WithAll(values), "CR", "ALT")
}

// createDynamicUnlocking makes a queue from a model. It is called with the lock held, and gives it up. A
// temporary queue is made after that, so that its creator opens it before anybody else can.
func (c *Conn) createDynamicUnlocking(model *catalog.Object, name string) (_ *catalog.Object, err error) {
	m := c.m
	m.unlock()
	o := c.createdBy(m.fromModel(model, name))
	permanent := o.Text("DEFTYPE") == permanentDynamic
	if permanent {
		err = m.Define(context.Background(), o, false)
	}
	m.lock()
	err = cmp.Or(err, c.usable(false))
	switch {
	case err != nil:
		return nil, err
	case permanent:
		return o, nil
	case m.store.Object(o.Key()) != nil || m.definitions.defining == o.Key():
		return nil, mq.Errorf(mq.ObjectAlreadyExists, "queue %q already exists", name)
	}
	m.store.DefineTemporary(o)
	return o, nil
}

// deleteTemporary deletes a temporary queue as far as applications can tell.
func (qt *queueTable) deleteTemporary(q *queue) {
	q.Messages.FreeName()
	qt.markDeleted(q)
	qt.deleted = append(qt.deleted, q)
}

func (qt *queueTable) markDeleted(q *queue) {
	q.deleted = true
	qt.triggers.unregister(q)
	q.wakeWaiters()
}

// freeDeleted frees the deleted temporary queues that no unit of work refers to any more.
func (qt *queueTable) freeDeleted() {
	if len(qt.deleted) == 0 {
		return
	}
	qt.deleted = slices.DeleteFunc(qt.deleted, func(q *queue) bool {
		if q.Uncommitted() > 0 {
			return false
		}
		qt.journal.AfterApplied(func() { // The completion of a backout may still name its messages.
			q.Messages.DeleteTemporary()
			delete(qt.byMessages, q.Messages)
		})
		return true
	})
}

// closeAndDelete deletes the handle's permanent dynamic queue, whoever else has it open.
func (h *Handle) closeAndDelete(purge bool) error {
	m, q := h.c.m, h.q
	return m.definitions.notify(h.key, m.definitions.empty(context.Background(), true, func() (*queue, error) {
		if err := h.valid(false); err != nil {
			return nil, err
		}
		h.unlockMessage()
		switch {
		case q.Uncommitted() > 0:
			return nil, mq.Errorf(mq.QNotEmpty, "queue %q has uncommitted messages: wait for their units of work to end", q.name)
		case !purge && q.depth() > 0:
			return nil, mq.Errorf(mq.QNotEmpty, "queue %q holds %d messages: get them, or close with purge", q.name, q.depth())
		}
		m.queues.markDeleted(q)
		h.close()
		return q, nil
	}))
}
