package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/troika-mq/troika/daemon/internal/admin"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/service"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/control"
)

// handOverTimeout bounds an ending instance's attempt to pass its role on. After it the replicas
// hold an election instead.
const handOverTimeout = 5 * time.Second

// serveTenures is the active queue manager whenever the log says so, until a stop or a failure.
func (i *instance) serveTenures(node *ha.Node) error {
	if i.name != "" {
		i.logger.Info(fmt.Sprintf("AMQ3200I: Native HA instance '%s' has started as a replica.", i.name))
		if err := i.started(); err != nil {
			return err
		}
	}
	i.tasks.Go(func() { i.noticeActive(node) })
	stopping := i.stop.reached(control.Controlled)
	for stopping.Err() == nil {
		writer, err := node.Await(stopping)
		if err == nil {
			err = i.serveTenure(node, writer)
		}
		if closed(node.Done()) {
			return node.Err()
		}
		if err != nil && stopping.Err() == nil {
			return err
		}
	}
	i.handOver(node)
	return nil
}

func (i *instance) serveTenure(node *ha.Node, writer *ha.Writer) error {
	stopping := i.stop.reached(control.Controlled)
	i.clock.catchUp(node)
	qm, err := qmgr.New(stopping, i.store, writer, qmgr.Options{
		Name: i.paths.Name, DataRoot: string(i.paths.Root), ID: node.Status().ID,
		Initial: i.initial, Clock: &i.clock, Logger: i.logger,
	})
	if err != nil {
		return unlessOver(writer, err)
	}
	channels, end := i.newChannels(qm)
	defer end()
	clusters, leaveClusters, err := i.joinClusters(qm, channels)
	if err != nil {
		return unlessOver(writer, err)
	}
	defer leaveClusters()
	balancer, endBalancing := i.newBalancer(qm, clusters, channels)
	defer endBalancing()
	defer i.saveMessages(qm)
	defer i.holdFloatingIP(writer)()
	network := newNetwork(i, qm)
	defer network.close()
	services := service.New(i.paths, i.settings.AutoConfig.Inserts, i.logger)
	defer services.Close()
	executor, err := admin.New(stopping, qm, network, services)
	if err != nil {
		return unlessOver(writer, err)
	}
	executor.RefreshKeys, executor.Inserts = i.refreshGroup, i.settings.AutoConfig.Inserts
	executor.Logger, executor.Channels = i.logger, channels
	amqp := i.newAMQP(qm, balancer.Registry)
	defer amqp.Close()
	executor.AMQP = amqp
	executor.Cluster, executor.Balancer = clusters, balancer
	configured := i.applyAutoConfig(stopping, executor)
	if stopping.Err() != nil || closed(writer.Done()) {
		return nil
	}
	executor.Instance = i.instanceStatus
	defer i.beginTenure(qm)()
	defer i.showWork(qm, executor)()
	defer i.measure(qm, executor)()
	i.openChannelKeys()
	i.server.Activate(qm, executor.ExecuteAs)
	defer i.serveWeb(qm, executor)()
	amqp.Open()
	channels.Open()
	retry := network.startControlled()
	i.joinUniform(stopping, qm, executor, configured)
	balancer.Open()
	i.serving.Store(true)
	defer i.serving.Store(false)
	i.logger.Info(fmt.Sprintf("AMQ8003I: Troika queue manager '%s' started: this instance is active.", i.paths.Name))
	if err := i.started(); err != nil {
		return err
	}
	for {
		select {
		case <-configured:
			configured, retry = nil, network.startControlled()
			i.openServices(services, qm)
		case <-i.released:
			i.openServices(services, qm)
		case <-retry:
			retry = network.startPending()
		case request := <-i.switches:
			i.dismissServices(services, qm)
			amqp.Leave(context.Background())
			i.switchOver(node, qm, request)
			return nil
		case <-qm.Done():
			i.logger.Warn("This instance is no longer active, and has dropped its applications.")
			return unlessOver(writer, errors.New("the queue manager has stopped while the log goes on"))
		case <-stopping.Done():
			i.giveInstancesAway(balancer)
			i.dismissServices(services, qm)
			amqp.Leave(i.stop.reached(control.Preemptive))
			i.dismissApplications(qm)
			return nil
		}
	}
}

// saveMessages leaves the non-persistent messages of queues with NPMCLASS(HIGH) to the next tenure, unless
// the stop is pre-emptive. It may stop the queue manager.
func (i *instance) saveMessages(qm *qmgr.QueueManager) {
	preemptive := i.stop.reached(control.Preemptive)
	if preemptive.Err() != nil {
		return
	}
	switch saved, err := qm.SaveMessages(preemptive); {
	case err != nil:
		i.logger.Warn("Not all non-persistent messages of queues with NPMCLASS(HIGH) have been saved.", "cause", err)
	case saved > 0:
		i.logger.Info("The non-persistent messages of queues with NPMCLASS(HIGH) have been saved.", "messages", saved)
	}
}

// unlessOver drops an error that the end of the tenure explains.
func unlessOver(writer *ha.Writer, err error) error {
	if closed(writer.Done()) {
		return nil
	}
	return err
}

// dismissApplications waits for applications as long as the urgency of the stop allows.
func (i *instance) dismissApplications(qm *qmgr.QueueManager) {
	immediate, preemptive := i.stop.reached(control.Immediate), i.stop.reached(control.Preemptive)
	reconnect := closed(i.stop.reconnect.Done())
	i.server.Quiesce(preemptive, reconnect)
	left := qm.Quiesce()
	i.logger.Info("The queue manager is ending.", "applications", qm.Connections(), "reconnect", reconnect)
	select {
	case <-left:
	case <-qm.Done():
	case <-immediate.Done():
	}
	if !reconnect && closed(i.stop.reconnect.Done()) {
		i.server.Quiesce(preemptive, true)
	}
	// A call in progress may wait for a majority that never comes, so a pre-emptive stop cuts it.
	defer context.AfterFunc(preemptive, qm.Stop)()
	i.server.Stop()
}

// handOver spares the group an election timeout when its active instance ends.
func (i *instance) handOver(node *ha.Node) {
	status := node.Status()
	hurried := closed(i.stop.reached(control.Preemptive).Done()) && !closed(i.stop.switchOver.Done())
	if i.name == "" || status.Role != ha.Active || hurried {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), handOverTimeout)
	defer cancel()
	if err := node.HandOver(ctx, ""); err != nil {
		i.logger.Warn("No replica has taken over from this instance.", "cause", err)
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
