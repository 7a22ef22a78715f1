package qmgr

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// ClusterTransmitQueue holds the messages for all cluster-sender channels, each with its channel's
// name as correlation id.
const ClusterTransmitQueue = "SYSTEM.CLUSTER.TRANSMIT.QUEUE"

// A Cluster finds the queues and queue managers that no local definition leads to. It is also asked
// about a local queue or alias that has CLUSTER or CLUSNL and is opened for output alone.
type Cluster interface {
	// Resolve is called at an open, without the lock, and may wait for a full repository. It fails
	// with mq.UnknownObjectName or mq.UnknownRemoteQMgr if the cluster has no such destination.
	Resolve(ctx context.Context, d Destination) (Advertised, error)
	// Choose picks an instance from what is known, and fails like Resolve. It may be called under
	// the queue manager's lock, so it must not wait, call the queue manager, or take a lock that
	// is held during such a call.
	Choose(Choice) (Route, error)
}

// A watcher is a Cluster that is told of each change of a definition, with no lock held, before the
// change returns.
type watcher interface{ DefinitionChanged(catalog.Key) }

// UnresolvedChannel never runs. Messages wait for it while the repositories are asked where their
// queue manager is. If none knows, Reroute sends them by DEFXMITQ or to the dead-letter queue. Steered
// messages that have arrived wait for it too, while their queue cannot take them.
const UnresolvedChannel = "SYSTEM.UNRESOLVED"

// ErrObsolete is how Choose has Reroute discard one of the cluster's own messages.
var ErrObsolete = errors.New("the message is for a repository that has left the cluster")

// A Destination is a queue in a cluster. With QMgr it is any queue on that member, or behind the
// queue manager alias that some member advertises under that name.
type Destination struct{ Queue, QMgr string }

// Advertised is what a cluster's queue supplies as the defaults of a put.
type Advertised struct {
	Bind       string // DEFBIND: OPEN, NOTFIXED or GROUP
	Persistent bool
	Priority   int32
}

// A Choice asks for one instance of a destination.
type Choice struct {
	Destination
	// Descriptor and Body are the message's. Descriptor is nil if the choice is made at an open.
	Descriptor *mq.Descriptor
	Body       []byte
	// FromCluster says that the message came over a cluster channel, so a local instance takes it.
	FromCluster bool
	// Unasked says that no Resolve came before, as for a report. If the destination is not yet
	// known, Choose may name UnresolvedChannel, and call Reroute for it when it is.
	Unasked bool
	// Leaving is the channel for which the message has waited so far, during Reroute.
	Leaving string
	// Bound is the member that an earlier open chose. It comes before all rules.
	Bound string
	// Trace asks for Route.Why, and for a choice that changes no counter.
	Trace bool
}

// A Route is the instance that was chosen.
type Route struct {
	// Channel is the cluster sender to use, or "" for the local instance.
	Channel string
	// QMgr goes into the transmission header: the member, or the Destination's own QMgr if it has one.
	QMgr string
	// Why has a line for each instance, also when Choose fails, if the Choice asked for it.
	Why []string
}

// SetCluster names the resolver. It is called once, before applications connect.
func (m *QueueManager) SetCluster(c Cluster) { m.router.cluster.Store(&c) }

// definition returns the queue as a local definition would describe it.
func (a Advertised) definition(name string) *catalog.Object {
	return catalog.New(catalog.QRemote, name).WithAll(map[string]catalog.Value{
		"DEFBIND": {cmp.Or(a.Bind, "OPEN")}, "DEFPSIST": {[...]string{"NO", "YES"}[oneIf(a.Persistent)]}, "DEFPRTY": {strconv.Itoa(int(a.Priority))},
	})
}
