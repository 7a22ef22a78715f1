package qmgr

import (
	"fmt"
	"slices"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// CLEAR, DELETE, DEFINE and ALTER, while handles and units of work are open.

func (x *model) addAdministration() {
	x.addStep(8, x.emptyStep)
	x.addStep(10, x.defineAgainStep)
	x.addStep(6, x.restrictStep)
	x.addStep(12, x.relaxStep)
}

func (x *model) change(key catalog.Key, attrs ...string) {
	x.note("ALTER %s %v", key.Name, attrs)
	x.ok(x.m.Update(x.Context(), key, func(o *catalog.Object) (*catalog.Object, error) { return with(o, attrs...), nil }))
}

func (x *model) alter(q *modelQueue, attrs ...string) { x.change(catalog.QLocal.Key(q.name), attrs...) }

// closeAll closes the applications' handles on a queue, and leaves their units open. It reports whether there were any.
func (x *model) closeAll(q *modelQueue) (found bool) {
	for _, app := range x.apps {
		for _, h := range slices.Clone(app.handles) {
			if h.q == q {
				x.close(h)
				x.settle()
				found = true
			}
		}
	}
	return found
}

func (x *model) someAdministered() *modelQueue {
	return oneWhere(x, x.queues, func(q *modelQueue) bool { return q.use != unmodelled && !q.deleted && !q.orphan })
}

func (x *model) emptyStep(*modelApp) bool {
	q := x.someAdministered()
	if q == nil {
		return false
	}
	if !q.temporary && !x.oneIn(4) {
		x.closeAll(q)
	}
	command, want := oneOf(x, "CLEAR", "CLEAR", "DELETE", "DELETE PURGE"), mq.None
	x.note("%s %s", command, q.name)
	switch {
	case q.handles > 0 || q.uncommitted() > 0 || q.managed && command != "CLEAR":
		want = mq.ObjectInUse
	case command == "DELETE" && q.depth() > 0:
		want = mq.QNotEmpty
	}
	answered, err := x.attempt(func() error {
		if command == "CLEAR" {
			return x.m.Clear(x.Context(), q.name)
		}
		return x.m.Delete(x.Context(), catalog.QLocal.Key(q.name), command == "DELETE PURGE")
	})
	switch {
	case !answered || !x.expect(err, want):
	case command == "CLEAR":
		q.clear()
	default:
		x.forget(q)
	}
	return true
}

func (x *model) defineAgainStep(*modelApp) bool {
	q := oneWhere(x, x.queues, func(q *modelQueue) bool { return q.deleted })
	if q == nil {
		return false
	}
	x.note("DEFINE %s", q.name)
	x.queues = without(x.queues, q)
	q.recreate()
	return true
}

// restrictStep changes one attribute of a queue from its usual value.
func (x *model) restrictStep(*modelApp) bool {
	q := x.someAdministered()
	if q == nil {
		return false
	}
	switch attr := oneOf(x, "PUT", "GET", "MAXDEPTH", "MAXMSGL", "MSGDLVSQ", "CAPEXPRY", "BOTHRESH"); {
	case attr == "PUT":
		q.noPuts = true
		x.alter(q, "PUT=DISABLED")
	case attr == "GET" && q.use != forNotices:
		q.noGets = true
		x.alter(q, "GET=DISABLED")
	case attr == "MAXDEPTH":
		if q.maxDepth = 0; q.fills {
			q.maxDepth = x.rand.IntN(modelDepth)
		}
		x.alter(q, fmt.Sprint("MAXDEPTH=", q.maxDepth))
	case attr == "MAXMSGL":
		q.maxLength = modelShort
		x.alter(q, fmt.Sprint("MAXMSGL=", modelShort))
	case attr == "MSGDLVSQ":
		q.fifo = true
		x.alter(q, "MSGDLVSQ=FIFO")
	case attr == "CAPEXPRY":
		q.capExpiry = 1 + x.rand.Int32N(30)
		x.alter(q, fmt.Sprint("CAPEXPRY=", q.capExpiry))
	case attr == "BOTHRESH" && q.backoutThreshold > 0:
		q.backoutThreshold = 1 + x.rand.Int32N(3)
		x.alter(q, fmt.Sprint("BOTHRESH=", q.backoutThreshold))
	default:
		return false
	}
	return true
}

// relaxStep undoes what restrictStep has done to a queue.
func (x *model) relaxStep(*modelApp) bool {
	q := x.someAdministered()
	if q == nil {
		return false
	}
	before := q.modelAttributes
	q.noPuts, q.noGets, q.maxDepth, q.maxLength, q.fifo, q.capExpiry = false, false, q.usualDepth(),
		modelMaxLength, false, 0
	if q.modelAttributes == before {
		return false
	}
	x.alter(q, "PUT=ENABLED", "GET=ENABLED", fmt.Sprint("MAXDEPTH=", q.maxDepth), fmt.Sprint("MAXMSGL=", q.maxLength),
		"MSGDLVSQ=PRIORITY", "CAPEXPRY=NOLIMIT")
	if before.noGets {
		x.triggerIfDue(q)
	}
	return true
}
