package qmgr

import (
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// Aliases, and MQSET on them and on queues.

func (x *model) addAliases() {
	x.defineObject(catalog.QAlias, "ALIAS.Q", "TARGET=Q")
	x.defineObject(catalog.QAlias, "ALIAS.R", "TARGET=R")
	x.onOpen = append(x.onOpen, func(_ *modelHandle, target *Target) {
		if (target.Name == "Q" || target.Name == "R") && x.oneIn(2) {
			target.Name = "ALIAS." + target.Name
		}
	})
	x.addStep(3, x.inhibitStep)
}

// inhibitStep sets PUT(DISABLED) on a queue or its alias, tries a put, and sets it back.
func (x *model) inhibitStep(app *modelApp) bool {
	h := oneWhere(x, app.handles, func(h *modelHandle) bool { return h.q.name == "Q" && !h.q.noPuts })
	if h == nil {
		return false
	}
	x.note("%s inhibits puts for a moment", h.name)
	x.ok(h.Set(x.Context(), []mq.Selector{mq.SelectInhibitPut}, []int32{1}, nil))
	x.fails(app.conn.Put1(x.Context(), queueNamed(h.Name()), descriptor(mq.Persistent), 0, nil), mq.PutInhibited)
	x.ok(h.Set(x.Context(), []mq.Selector{mq.SelectInhibitPut}, []int32{0}, nil))
	return true
}
