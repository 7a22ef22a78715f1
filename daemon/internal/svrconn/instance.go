package svrconn

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/pki"
)

// An Instance is one running channel instance: a remote client's socket.
type Instance struct {
	Channel       string
	Address       string // the client's IP address
	User          string
	AppName       string
	Product       string // such as TRKA01000000
	Started       time.Time
	Heartbeat     time.Duration
	Conversations int
	Calls         uint64
	BytesSent     uint64
	BytesReceived uint64

	LocalAddress                   string // as host:port
	LastCall                       time.Time
	SegmentsSent, SegmentsReceived uint64

	MaxMessage, MaxConversations int // as agreed
	Stopping                     bool
	Security                     pki.Security
}

// Instances returns the running channel instances, by channel and then by age.
func (s *Server) Instances() []Instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	var instances []Instance
	for k := range s.sockets {
		if !k.running() {
			continue
		}
		instances = append(instances, Instance{
			Channel: k.channel.name, Address: k.conn.Address, Started: k.conn.Started, Security: k.conn.Security,
			User: k.connected[0].caller.User(), AppName: k.connected[0].appName, Product: k.channel.product,
			Heartbeat: k.channel.heartbeat, Conversations: len(k.connected), Calls: k.calls.Load(),
			BytesSent: k.out.Written(), BytesReceived: k.received.Load(),
			MaxMessage: k.channel.maxMessage, MaxConversations: k.channel.conversations, Stopping: k.stopping.Load(),
			LocalAddress: k.conn.Socket.LocalAddr().String(), LastCall: time.Unix(k.lastCall.Load(), 0),
			SegmentsSent: k.out.Segments(), SegmentsReceived: k.in.Segments(),
		})
	}
	slices.SortFunc(instances, func(a, b Instance) int {
		return cmp.Or(cmp.Compare(a.Channel, b.Channel), a.Started.Compare(b.Started))
	})
	return instances
}

// running reports whether the socket is a channel instance. It needs the Server's mu.
func (k *socket) running() bool { return !k.isLocal() && len(k.connected) > 0 }

// A StopMode is a MODE of STOP CHANNEL.
type StopMode string

// The modes. With the first two, a client has up to a second to finish its calls.
const (
	StopQuiesce   StopMode = "QUIESCE"   // once it has no unit of work open
	StopForce     StopMode = "FORCE"     // now
	StopTerminate StopMode = "TERMINATE" // by closing its socket
)

// EndChannel ends the running instances of a channel that come from address, or all if that is
// empty, and returns how many there were. It does not wait.
func (s *Server) EndChannel(name, address string, mode StopMode) int {
	var chosen []*socket
	s.mu.Lock()
	for k := range s.sockets {
		if k.running() && k.channel.name == name && (address == "" || address == k.conn.Address) {
			chosen = append(chosen, k)
		}
	}
	s.mu.Unlock()
	for _, k := range chosen {
		k.stopping.Store(true)
		if mode == StopTerminate {
			k.abort(nil)
		} else {
			k.leaveChannel(mode == StopForce)
		}
	}
	return len(chosen)
}

// leaveChannel dismisses the client of a stopping channel, unless it has a unit of work open and force
// is not set.
func (k *socket) leaveChannel(force bool) {
	var conns []*qmgr.Conn
	k.server.mu.Lock()
	for _, v := range k.connected {
		conns = append(conns, v.conn)
	}
	k.server.mu.Unlock()
	if !force && slices.ContainsFunc(conns, func(c *qmgr.Conn) bool { return c != nil && c.InUnit() }) {
		return
	}
	k.server.mu.Lock()
	defer k.server.mu.Unlock()
	if len(k.connected) > 0 {
		k.askToLeave(mq.ConnectionStopping, false)
	}
}

// instancesOf counts a channel's other instances, and those of them from k's address. It needs mu.
func (s *Server) instancesOf(k *socket) (all, sameAddress int) {
	for other := range s.sockets {
		if other != k && other.running() && other.channel.name == k.channel.name {
			all++
			if other.conn.Address == k.conn.Address {
				sameAddress++
			}
		}
	}
	return all, sameAddress
}

// Traffic is what a channel has carried for the clients that it admitted.
type Traffic struct{ Calls, BytesSent, BytesReceived uint64 }

// Traffic returns that of each channel since the Server began, closed sockets included.
func (s *Server) Traffic() map[string]Traffic {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := maps.Clone(s.pastTraffic)
	for k := range s.sockets {
		k.addTraffic(all)
	}
	return all
}

// addTraffic needs the Server's mu.
func (k *socket) addTraffic(to map[string]Traffic) {
	if name := k.admittedOn; name != "" && !k.isLocal() {
		t := to[name]
		to[name] = Traffic{t.Calls + k.calls.Load(), t.BytesSent + k.out.Written(), t.BytesReceived + k.received.Load()}
	}
}
