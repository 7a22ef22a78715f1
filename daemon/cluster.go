package daemon

import (
	"fmt"
	"os"

	"github.com/troika-mq/troika/daemon/internal/cluster"
	"github.com/troika-mq/troika/daemon/internal/mca"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/config"
)

// joinClusters makes a tenure a member of its clusters. leave also stops the queue manager.
func (i *instance) joinClusters(qm *qmgr.QueueManager, channels *mca.Channels) (_ *cluster.Manager, leave func(), err error) {
	clusters, err := cluster.Start(qm, cluster.Options{Logger: i.logger, Channels: channels, ConnName: i.ownConnName()})
	return clusters, func() {
		qm.Stop()
		clusters.Close()
	}, err
}

// ownConnName is where other hosts are likeliest to reach this instance.
func (i *instance) ownConnName() string {
	host, _ := os.Hostname() // without one, the channel that dials it says what is wrong
	port := config.DefaultPort
	if own := i.ownPort; own != nil {
		if port = own.status.Port; own.status.Address != "" {
			host = own.status.Address
		}
	}
	return fmt.Sprintf("%s(%d)", host, port)
}
