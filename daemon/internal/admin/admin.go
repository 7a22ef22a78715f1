// Package admin executes MQSC commands against the active queue manager.
//
// Invariants:
//   - A command that fails changes nothing, unless its message says that the outcome is unknown.
//   - Commands that change something run one at a time, each on the definitions that the one
//     before it left.
//   - A value that the attribute table refuses is never stored, and one without effect is never
//     stored without a warning.
//   - No authority short of an administrator's leads to a greater one, and each change is logged.
package admin

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/balance"
	"github.com/troika-mq/troika/daemon/internal/cluster"
	"github.com/troika-mq/troika/daemon/internal/mca"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// Network is the instance's side of listeners and channels. It must be safe for concurrent use.
type Network interface {
	// StartListener opens the port of a LISTENER definition (PORT, IPADDR) that is not running.
	// PORT(0) means 1414.
	StartListener(definition *catalog.Object) error
	// StopListener closes a running listener's port. Its connections stay.
	StopListener(name string) error
	// Listeners returns the running listeners.
	Listeners() []ListenerStatus
	// Channels returns the running channel instances.
	Channels() []ChannelStatus
	// EndChannel ends a channel's connections from an address, or from any if that is empty, as a
	// MODE of STOP CHANNEL says. New ones are kept out by whoever admits them, who must ask the
	// channel's definition whether it is Stopped.
	EndChannel(name, address, mode string)
}

// ListenerStatus describes a running listener.
type ListenerStatus struct {
	Name    string
	Address string // "" for every address
	Port    int
	Started time.Time
}

// ChannelStatus describes one running instance of a SVRCONN channel.
type ChannelStatus struct {
	Name     string
	ConnName string // the client's address
	ApplName string
	UserID   string
	Product  string // and its version, such as TRKA01000000
	Started  time.Time
	Stopping bool

	Heartbeat                       time.Duration
	MaxMessage                      int
	Conversations, MaxConversations int
	Calls, BytesSent, BytesReceived uint64
	SegmentsSent, SegmentsReceived  uint64
	LocalAddress                    string
	LastCall                        time.Time

	// These are empty without TLS. The names are those in the client's certificate.
	Protocol, CipherSpec, Subject, Issuer string
}

// An Executor executes commands for one tenure. It is safe for concurrent use.
type Executor struct {
	// Instance, if set before the first command, describes the instance for DISPLAY QMSTATUS.
	Instance func() InstanceStatus
	// Logger, likewise, is told of each change and of who made it.
	Logger *slog.Logger
	// AMQP, likewise, runs the channels of that type.
	AMQP AMQP
	// Balancer, likewise, knows the application instances.
	Balancer *balance.Balancer
	// RefreshKeys, likewise, has every instance read its key repositories again. It returns sentences
	// without their full stops.
	RefreshKeys func(context.Context) (failures, warnings []string)
	// Channels, likewise, are those between queue managers.
	Channels *mca.Channels
	// Cluster, likewise, carries out the commands about clusters.
	Cluster *cluster.Manager
	// Inserts, likewise, are the values of +QMNAME+ and the like in cluster definitions.
	Inserts map[string]string

	qm       *qmgr.QueueManager
	network  Network
	services Services
	now      func() time.Time
	started  time.Time
	// turn holds a token while a command that changes something runs.
	turn chan struct{}
}

// New returns the executor for qm, having defined the default objects that this release has and
// qm never had. Call it before admitting applications. It starts no listener or service.
func New(ctx context.Context, qm *qmgr.QueueManager, network Network, services Services) (*Executor, error) {
	e := &Executor{qm: qm, network: network, services: services, now: time.Now, started: time.Now(), turn: make(chan struct{}, 1)}
	if err := e.addDefaults(ctx); err != nil {
		return nil, fmt.Errorf("define the default objects: %w", err)
	}
	return e, nil
}

// addDefaults records the new edition last, so that a failover part of the way through repeats it.
func (e *Executor) addDefaults(ctx context.Context) error {
	self := e.self()
	upgraded, objects := catalog.Upgrade(self)
	if self.Text("CRDATE") == "" {
		upgraded = e.stamp(upgraded, nil)
	}
	if upgraded == self {
		return nil
	}
	for _, o := range objects {
		if e.qm.Object(o.Key()) != nil {
			continue
		}
		if err := e.qm.Define(ctx, e.stamp(o, nil), false); err != nil {
			return err
		}
	}
	return e.qm.Define(ctx, upgraded, true)
}

func (e *Executor) self() *catalog.Object { return e.qm.Object(catalog.QMgr.Key(e.qm.Name())) }

// Execute runs one command of the queue manager's own script, with every authority.
func (e *Executor) Execute(ctx context.Context, text string) *mqsc.Result {
	return e.ExecuteAs(ctx, access.Internal("AutoConfig"), text)
}

// ExecuteAs runs one command, whose continuation lines have been joined, if the caller may.
func (e *Executor) ExecuteAs(ctx context.Context, caller *access.Caller, text string) *mqsc.Result {
	if caller.IsAdministrator() { // A syntax error would show a variable's value to anyone else.
		text = mqsc.ExpandCluster(text, e.Inserts)
	}
	c, err := mqsc.Parse(text)
	if err != nil {
		return err.Result()
	}
	if !c.Supported() {
		return unsupported(c.Verb + " " + c.Object)
	}
	if refusals := c.Refusals(); len(refusals) > 0 {
		return badValues(refusals...)
	}
	if c.Verb != "DISPLAY" && c.Verb != "PING" {
		select {
		case e.turn <- struct{}{}:
			defer func() { <-e.turn }()
		case <-ctx.Done():
			return failure(ctx.Err(), c.Name)
		}
	}
	select {
	case <-e.qm.Done():
		return notAvailable()
	default:
	}
	var result *mqsc.Result
	if caller.IsAdministrator() {
		result = e.dispatch(ctx, c)
	} else {
		result = e.dispatchLimited(ctx, caller, c)
	}
	e.audit(caller, c, result)
	if result.Outcome == mqsc.Succeeded {
		result.Messages = append(result.Messages, c.Warnings()...)
	}
	return result
}

func (e *Executor) dispatch(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	if result := e.dispatchAMQP(ctx, c); result != nil {
		return result
	}
	if result := e.controlChannel(ctx, c); result != nil {
		return result
	}
	if result := e.clusterCommand(ctx, c); result != nil {
		return result
	}
	if result := e.topicCommand(ctx, c); result != nil {
		return result
	}
	switch c.Verb + " " + c.Object {
	case "DISPLAY ROUTE":
		return e.displayRoute(ctx, c)
	case "START SERVICE":
		return e.startService(c)
	case "STOP SERVICE":
		return e.stopService(c)
	case "DISPLAY SVSTATUS":
		return e.displayServiceStatus(c)
	case "DISPLAY APSTATUS":
		return e.displayApplications(c)
	case "DISPLAY CONN":
		return e.displayConnections(c)
	case "STOP CONN":
		return e.stopConnection(c)
	case "PING CHANNEL", "RESET CHANNEL", "RESOLVE CHANNEL":
		return e.notForClients(c)
	case "RESET QMGR", "REFRESH QMGR":
		return nudge(c)
	case "CLEAR QLOCAL":
		return e.clear(ctx, c)
	case "START LISTENER":
		return e.startListener(c)
	case "STOP LISTENER":
		return e.stopListener(c)
	case "START CHANNEL", "STOP CHANNEL":
		return e.switchChannel(ctx, c)
	case "PING QMGR":
		return mqsc.Success("AMQ8415I", "Ping Troika Queue Manager command complete.")
	case "REFRESH SECURITY":
		if c.Option("TYPE") == "SSL" {
			return e.refreshTLS(ctx)
		}
		return e.refreshSecurity(c)
	case "SET CHLAUTH":
		return e.setRule(ctx, c)
	case "SET AUTHREC":
		return e.setGrants(ctx, c)
	case "DELETE AUTHREC":
		return e.deleteGrants(ctx, c)
	case "DISPLAY CHLAUTH":
		return e.displayRules(c)
	case "DISPLAY ENTAUTH":
		return e.displayEntityAuthority(c)
	case "DISPLAY AUTHREC":
		return e.displayGrants(c)
	case "DISPLAY QMSTATUS":
		return e.displayQMgrStatus(c)
	case "DISPLAY QSTATUS":
		return e.displayQueueStatus(c)
	case "DISPLAY CHSTATUS":
		return e.displayChannelStatus(c)
	case "DISPLAY LSSTATUS":
		return e.displayListenerStatus(c)
	}
	switch {
	case len(c.Types) == 0:
	case c.Verb == "DEFINE":
		return e.define(ctx, c)
	case c.Verb == "ALTER":
		return e.alter(ctx, c)
	case c.Verb == "DELETE":
		return e.delete(ctx, c)
	case c.Verb == "DISPLAY":
		return e.display(c)
	}
	return unsupported(c.Verb + " " + c.Object)
}
