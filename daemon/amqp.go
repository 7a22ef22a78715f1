package daemon

import (
	"github.com/troika-mq/troika/daemon/internal/amqp"
	"github.com/troika-mq/troika/daemon/internal/balance"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
)

// newAMQP returns one tenure's AMQP server. The caller opens and closes it.
func (i *instance) newAMQP(qm *qmgr.QueueManager, registry *balance.Registry) *amqp.Server {
	server := amqp.New(qm, amqp.Config{Logger: i.logger, Settings: i.settings, Acceptor: i.acceptor, Balance: registry})
	i.tasks.Go(server.Wait)
	return server
}
