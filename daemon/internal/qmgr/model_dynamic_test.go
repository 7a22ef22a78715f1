package qmgr

import (
	"fmt"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// Temporary and permanent dynamic queues. Any application may open them, and they may be deleted under it.

const modelDynamicQueues = 4 // at one time

func (x *model) addDynamicQueues() {
	depth := fmt.Sprint("MAXDEPTH=", modelUnlimited)
	x.defineObject(catalog.QModel, "TEMPDYN", "DEFTYPE=TEMPDYN", "SHARE=SHARE", depth)
	x.defineObject(catalog.QModel, "PERMDYN", "DEFTYPE=PERMDYN", "SHARE=SHARE", depth)
	x.addStep(8, x.openModelStep)
	x.addStep(6, x.closeAndDeleteStep)
}

func (q *modelQueue) dynamic() bool { return q.temporary && !q.managed || q.permanentDynamic }

func (x *model) openModelStep(app *modelApp) bool {
	count := 0
	for _, q := range x.queues {
		if q.dynamic() {
			count++
		}
	}
	if count >= modelDynamicQueues {
		return false
	}
	target := queueNamed(oneOf(x, "TEMPDYN", "TEMPDYN", "TEMPDYN", "PERMDYN"))
	target.DynamicName = target.Name + ".*"
	h, err := app.conn.Open(target, openAll)
	x.ok(err)
	x.note("%s makes %s", app.name, h.Name())
	temporary := target.Name == "TEMPDYN"
	q := x.track(modelQueue{name: h.Name(), temporary: temporary, permanentDynamic: !temporary})
	x.opened(&modelHandle{Handle: h, app: app, q: q, output: true, creator: temporary})
	return true
}

func (x *model) closeAndDeleteStep(app *modelApp) bool {
	h := oneWhere(x, app.handles, func(h *modelHandle) bool { return h.q.permanentDynamic })
	if h == nil {
		return false
	}
	opts, want := oneOf(x, mq.CloseDelete, mq.CloseDeletePurge), mq.None
	x.note("%s is closed with options %#x", h.name, opts)
	if q := h.q; !q.deleted && (q.uncommitted() > 0 || opts == mq.CloseDelete && q.depth() > 0) {
		want = mq.QNotEmpty
	}
	if x.expect(h.Close(opts), want) {
		x.forget(h.q)
		x.closed(h)
	}
	return true
}
