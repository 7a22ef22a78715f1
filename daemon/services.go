package daemon

import (
	"context"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/service"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/control"
)

// serviceGrace is how long services may hold up an orderly end of a tenure.
const serviceGrace = 2 * time.Second

// openServices lets programs start, unless the queue manager is held after a restore: they would act
// on its old messages.
func (i *instance) openServices(services *service.Supervisor, qm *qmgr.QueueManager) {
	if !i.restoration().Held {
		services.Open(qm.Objects(catalog.Service.Family()))
	}
}

// dismissServices comes before applications are turned away, since a STOPCMD may be one. It leaves
// no program running, so that none overlaps with its successor on the next active instance.
func (i *instance) dismissServices(services *service.Supervisor, qm *qmgr.QueueManager) {
	ctx, cancel := context.WithTimeout(i.stop.reached(control.Preemptive), serviceGrace)
	defer cancel()
	services.Dismiss(ctx, qm.Objects(catalog.Service.Family()))
	services.Close()
}
