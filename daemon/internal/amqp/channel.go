package amqp

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/listener"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/pki"
)

// portRetry is how often a started channel tries a port that is taken. Where instances share a host,
// the one that was active before may hold it a little longer.
const portRetry = 100 * time.Millisecond

// A port is a started channel. The Server's mu guards it.
type port struct {
	channel   string
	host      string
	number    int
	started   time.Time
	listener  net.Listener // nil while it cannot be opened
	instances int
}

func (s *Server) newPort(definition *catalog.Object) *port {
	host, _, _ := strings.Cut(definition.Text("LOCLADDR"), "(")
	number := cmp.Or(s.Settings.AMQPChannel(definition.Name()).Port, definition.Int("PORT"))
	return &port{channel: definition.Name(), host: strings.TrimSpace(host), number: number}
}

func (s *Server) listen(p *port) error {
	l, err := net.Listen("tcp", net.JoinHostPort(p.host, strconv.Itoa(p.number)))
	if err != nil {
		return err
	}
	p.listener, p.started = l, time.Now()
	s.advertise(p)
	s.Logger.Info(fmt.Sprintf("AMQ9002I: The AMQP channel '%s' has started.", p.channel), "address", l.Addr())
	s.goroutines.Go(func() { s.Acceptor.Serve(l, func(conn *listener.Conn) { s.start(p, conn) }) })
	return nil
}

// Open opens the ports of the channels that are Started.
func (s *Server) Open() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = true
	for _, definition := range s.qm.Objects(catalog.Channels) {
		if definition.Type() != catalog.AMQP || !definition.Started() || s.ending {
			continue
		}
		p := s.newPort(definition)
		s.ports[p.channel] = p
		if err := s.listen(p); err != nil {
			s.goroutines.Go(func() { s.retry(p) })
		}
	}
}

func (s *Server) retry(p *port) {
	for logged := false; ; logged = true {
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(portRetry):
		}
		var err error
		s.mu.Lock()
		if s.ports[p.channel] == p {
			err = s.listen(p)
		}
		s.mu.Unlock()
		if err == nil {
			return
		}
		if !logged {
			s.Logger.Error("AMQ9218E: The AMQP channel '"+p.channel+"' cannot open its port, and keeps trying.", "cause", err)
		}
	}
}

func (s *Server) closeWithTenure() {
	select {
	case <-s.qm.Done():
		s.Close()
	case <-s.ctx.Done():
	}
}

func (s *Server) closePort(p *port) {
	delete(s.ports, p.channel)
	s.Balance.Advertise(endpointKey(p.channel), "")
	if p.listener != nil {
		_ = p.listener.Close() // the port is free whatever it says
	}
}

func (s *Server) closePorts() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ending = true
	for _, p := range s.ports {
		s.closePort(p)
	}
}

// StartChannel opens the port of a channel that is Started, unless it is open or Open has yet to.
func (s *Server) StartChannel(definition *catalog.Object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch old := s.ports[definition.Name()]; {
	case s.ending:
		return errors.New("this instance is no longer active")
	case !s.opened || old != nil && old.listener != nil:
		return nil
	}
	p := s.newPort(definition)
	if err := s.listen(p); err != nil {
		return fmt.Errorf("%w: end the program that has the port, or change PORT or LOCLADDR", err)
	}
	s.ports[p.channel] = p
	return nil
}

// StopChannel closes a channel's port, and ends its connections: at once with force.
func (s *Server) StopChannel(name string, force bool) {
	s.mu.Lock()
	if p := s.ports[name]; p != nil {
		s.closePort(p)
		s.Logger.Info(fmt.Sprintf("AMQ9001I: The AMQP channel '%s' has ended.", name))
	}
	s.mu.Unlock()
	s.EndClients(name, func(Client) bool { return true }, force)
}

// EndClients ends the chosen connections of a channel, and returns how many there were.
func (s *Server) EndClients(channel string, chosen func(Client) bool, force bool) (count int) {
	grace := s.leaveTimeout
	if force {
		grace = 0
	}
	for _, c := range s.clients() {
		if c.port.channel == channel && chosen(c.describe()) {
			c.quiesce(forced(mq.ConnectionStopping, "an administrator has ended the connection"), grace)
			count++
		}
	}
	return count
}

// A Channel is a started channel.
type Channel struct {
	Name      string
	Port      int
	Listening bool
	Started   time.Time
	Clients   []Client
}

// A Client is one connection.
type Client struct {
	ID, Address, User, Application string
	Started                        time.Time
	IdleTimeout                    time.Duration
	Received, Sent                 uint64 // messages
	pki.Security
}

// Channels returns the started channels by name, and their clients by age.
func (s *Server) Channels() (channels []Channel) {
	clients := s.clients()
	slices.SortFunc(clients, func(a, b *connection) int { return a.accepted.Started.Compare(b.accepted.Started) })
	byChannel := map[string][]Client{}
	for _, c := range clients {
		byChannel[c.port.channel] = append(byChannel[c.port.channel], c.describe())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, p := range s.ports {
		channels = append(channels, Channel{name, p.number, p.listener != nil, p.started, byChannel[name]})
	}
	slices.SortFunc(channels, func(a, b Channel) int { return strings.Compare(a.Name, b.Name) })
	return channels
}

func (c *connection) describe() Client {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Client{
		ID: strings.Map(printable, c.container), Address: c.accepted.Address, User: c.caller.User(),
		Application: c.application, Started: c.accepted.Started, IdleTimeout: c.idleTimeout,
		Received: c.received, Sent: c.sent, Security: c.accepted.Security,
	}
}
