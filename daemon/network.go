package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/troika-mq/troika/daemon/internal/admin"
	"github.com/troika-mq/troika/daemon/internal/mca"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/svrconn"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
)

// ownListener is the name under which MQSC shows the instance's own port.
const ownListener = "SYSTEM.LISTENER.TCP.1"

// listenerRetry is how often a CONTROL(QMGR) listener tries a port that is taken. Where instances
// share a host, the one that was active before may hold it a little longer.
const listenerRetry = 100 * time.Millisecond

type openPort struct {
	net.Listener
	status admin.ListenerStatus
}

// listen opens a client port.
func (i *instance) listen(name, address string) (*openPort, error) {
	socket, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	i.accept(socket)
	host, _, _ := net.SplitHostPort(address) // Listen has checked it.
	port := socket.Addr().(*net.TCPAddr).Port
	i.logger.Info(fmt.Sprintf("AMQ5026I: The listener '%s' has started.", name), "address", socket.Addr())
	return &openPort{socket, admin.ListenerStatus{Name: name, Address: host, Port: port, Started: time.Now()}}, nil
}

// A network is one tenure's listeners and channels. It implements admin.Network.
type network struct {
	instance *instance
	qm       *qmgr.QueueManager

	mu      sync.Mutex
	running map[string]*openPort // nil once the tenure is over
	// pending holds the listeners that are to start with the queue manager and have not, and
	// whether the log has been told why.
	pending map[string]bool
}

func newNetwork(i *instance, qm *qmgr.QueueManager) *network {
	return &network{instance: i, qm: qm, running: map[string]*openPort{}, pending: map[string]bool{}}
}

// startControlled starts the listeners that the queue manager controls, as startPending does.
func (n *network) startControlled() <-chan time.Time {
	n.mu.Lock()
	for _, definition := range n.qm.Objects(catalog.Listener.Family()) {
		n.pending[definition.Name()] = false
	}
	n.mu.Unlock()
	return n.startPending()
}

// startPending starts the controlled listeners that have yet to start. If some cannot start, the
// result says when to try again.
func (n *network) startPending() <-chan time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	for name, logged := range n.pending {
		definition := n.qm.Object(catalog.Listener.Key(name))
		if definition == nil || definition.Text("CONTROL") == "MANUAL" {
			delete(n.pending, name)
			continue
		}
		err := n.start(definition)
		if err != nil && !logged {
			n.instance.logger.Error(fmt.Sprintf("AMQ9218E: The listener '%s' cannot start.", name), "cause", err)
		}
		n.pending[name] = true
		if !errors.Is(err, syscall.EADDRINUSE) && !errors.Is(err, syscall.EADDRNOTAVAIL) {
			delete(n.pending, name)
		}
	}
	if len(n.pending) == 0 {
		return nil
	}
	return time.After(listenerRetry)
}

func (n *network) StartListener(definition *catalog.Object) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.start(definition)
}

func (n *network) start(definition *catalog.Object) error {
	name, host, port := definition.Name(), definition.Text("IPADDR"), cmp.Or(definition.Int("PORT"), config.DefaultPort)
	own := n.instance.ownPort
	switch {
	case n.running == nil:
		return errors.New("this instance is no longer active")
	case n.running[name] != nil:
		return nil
	case own != nil && own.status.Port == port && (own.status.Address == "" || own.status.Address == host):
		return fmt.Errorf("port %d takes clients already: it is this instance's own, from crtmqm -p", port)
	}
	l, err := n.instance.listen(name, net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return err
	}
	n.running[name] = l
	delete(n.pending, name)
	return nil
}

func (n *network) StopListener(name string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	l := n.running[name]
	switch {
	case l == nil && name == ownListener && n.instance.ownPort != nil:
		return fmt.Errorf("it is this instance's own port: remove Port from %s and restart the instance",
			n.instance.paths.Ini())
	case l == nil:
		return errors.New("it is not running")
	}
	delete(n.running, name)
	n.instance.logger.Info(fmt.Sprintf("AMQ5027I: The listener '%s' has ended.", name))
	return l.Close()
}

func (n *network) Listeners() []admin.ListenerStatus {
	n.mu.Lock()
	defer n.mu.Unlock()
	var all []admin.ListenerStatus
	if own := n.instance.ownPort; own != nil {
		all = append(all, own.status)
	}
	for _, l := range n.running {
		all = append(all, l.status)
	}
	slices.SortStableFunc(all, func(a, b admin.ListenerStatus) int { return strings.Compare(a.Name, b.Name) })
	return all
}

func (n *network) Channels() []admin.ChannelStatus { return n.instance.server.Instances() }

func (n *network) EndChannel(name, address, mode string) {
	n.instance.server.EndChannel(name, address, svrconn.StopMode(mode))
}

func (n *network) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, l := range n.running {
		_ = l.Close() // The port is free whatever it says.
	}
	n.running = nil
}

// ownConnName is where other hosts are likeliest to reach this instance.
func (i *instance) ownConnName() string {
	host, _ := os.Hostname() // without one, the channel that dials it says what is wrong
	port := config.DefaultPort
	if own := i.ownPort; own != nil {
		port = own.status.Port
		if own.status.Address != "" {
			host = own.status.Address
		}
	}
	return fmt.Sprintf("%s(%d)", host, port)
}

// answerPartner serves another queue manager's call, unless its tenure is over.
func (i *instance) answerPartner(qm *qmgr.QueueManager, call mca.Call) {
	if t := i.active.Load(); t != nil && t.channels.Serves(qm) {
		t.channels.Answer(call)
	}
}
