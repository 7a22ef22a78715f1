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
func (m *QueueManager) dynamicName(pattern string) (string, error) {
	name, generic := strings.CutSuffix(pattern, "*")
	if generic {
		if len(name) > maxDynamicPrefix {
			return "", mq.Errorf(mq.DynamicQNameError, "%q has more than %d characters before its *", pattern, maxDynamicPrefix)
		}
		name += fmt.Sprintf("%0*X", uniqueLength, m.ids.counter.Add(1))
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
func (m *QueueManager) dated(o *catalog.Object, prefixes ...string) *catalog.Object {
	now, dates := m.opts.Clock.Now(), map[string]catalog.Value{}
	for _, prefix := range prefixes {
		dates[prefix+"DATE"], dates[prefix+"TIME"] = catalog.Value{now.Format(time.DateOnly)}, catalog.Value{now.Format("15.04.05")}
	}
	return o.WithAll(dates)
}

func (m *QueueManager) fromModel(model *catalog.Object, name string) *catalog.Object {
	values := map[string]catalog.Value{}
	for _, a := range catalog.QModel.Attrs() {
		if local, v := catalog.QLocal.Attr(a.Name), model.List(a.Name); local != nil && !local.IsDefault(v) {
			values[a.Name] = v
		}
	}
	return m.dated(catalog.New(catalog.QLocal, name).WithAll(values), "CR", "ALT")
}

// createDynamic makes a queue from a model. It is called with the lock held, and gives it up. A
// temporary queue is made after that, so that its creator opens it before anybody else can.
func (c *Conn) createDynamic(model *catalog.Object, name string) (_ *catalog.Object, err error) {
	m := c.m
	m.unlock()
	o := c.createdBy(m.fromModel(model, name))
	permanent := o.Text("DEFTYPE") == permanentDynamic
	if permanent {
		err = m.Define(context.Background(), o, false)
	}
	m.lock()
	switch err = cmp.Or(err, c.usable(false)); {
	case err != nil:
		return nil, err
	case permanent:
		return o, nil
	case m.store.Object(o.Key()) != nil || m.defining == o.Key():
		return nil, mq.Errorf(mq.ObjectAlreadyExists, "queue %q already exists", name)
	}
	m.store.DefineTemporary(o)
	return o, nil
}

// doom deletes a temporary queue as far as applications can tell.
func (m *QueueManager) doom(q *queue) {
	q.messages.FreeName()
	m.markDeleted(q)
	m.doomed = append(m.doomed, q)
}

func (m *QueueManager) markDeleted(q *queue) {
	q.deleted = true
	m.unenrol(q)
	q.rouse()
}

// buryDoomed frees the doomed queues that no unit of work refers to any more.
func (m *QueueManager) buryDoomed() {
	if len(m.doomed) == 0 {
		return
	}
	m.doomed = slices.DeleteFunc(m.doomed, func(q *queue) bool {
		if q.incoming+q.taken > 0 {
			return false
		}
		bury := func() {
			q.messages.DeleteTemporary()
			delete(m.queues, q.messages)
		}
		if m.pending.len() == 0 {
			bury()
		} else { // the completion of a backout may still name its messages
			m.afterAppended(bury)
		}
		return true
	})
}

// closeAndDelete deletes the handle's permanent dynamic queue, whoever else has it open.
func (h *Handle) closeAndDelete(purge bool) error {
	m, q := h.c.m, h.q
	return m.announce(h.key, m.empty(context.Background(), true, func() (*queue, error) {
		if err := cmp.Or(h.usable(false), h.current()); err != nil {
			return nil, err
		}
		h.unlockMessage()
		switch {
		case q.incoming+q.taken > 0:
			return nil, mq.Errorf(mq.QNotEmpty, "queue %q has uncommitted messages: wait for their units of work to end", q.name)
		case !purge && q.depth() > 0:
			return nil, mq.Errorf(mq.QNotEmpty, "queue %q holds %d messages: get them, or close with purge", q.name, q.depth())
		}
		m.markDeleted(q)
		h.close()
		return q, nil
	}))
}
