package amqp

import (
	"cmp"
	"crypto/rand"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/version"
)

const (
	// autoIdleTimeout is that of AMQPKA(AUTO).
	autoIdleTimeout = time.Minute
	// minIdleTimeout bounds how often a client can have heartbeats sent.
	minIdleTimeout = 100 * time.Millisecond
	// maxName bounds a container id or a link's name, which are kept.
	maxName = 1024

	soleConnection codec.Symbol = "sole-connection-for-container"
	qpidJMS        string       = "QpidJMS"
)

// open answers the open frame. It does so also for a refusal, which only a close frame can carry.
func (c *connection) open() error {
	hostname, err := c.readOpen()
	properties := codec.Map{
		codec.Symbol("product"), "Troika", codec.Symbol("version"), version.Number,
	}
	if err != nil {
		properties = append(properties, codec.Symbol("amqp:connection-establishment-failed"), true)
	} else if servers := c.failoverServers(hostname); servers != nil {
		properties = append(properties, codec.Symbol("failover-server-list"), servers)
	}
	// The peer is told half of the timeout, so that one late heartbeat does no harm.
	c.send(0, codec.Composite(codec.Open, c.server.qm.Name(), nil, uint32(maxFrameSize), uint16(maxSessions-1),
		codec.Optional(uint32(c.idleTimeout.Milliseconds()/2)), nil, nil,
		codec.Symbols{soleConnection, "ANONYMOUS-RELAY", "SHARED-SUBS", "DELAYED_DELIVERY"}, nil, properties))
	return err
}

// readOpen admits the client, and returns the name by which it has reached this host.
func (c *connection) readOpen() (hostname string, err error) {
	var f codec.Frame
	for f.Descriptor == codec.Unknown {
		if f, err = c.readFrame(); err != nil {
			return "", err
		}
	}
	if f.Descriptor != codec.Open {
		return "", codec.Errorf(codec.IllegalState, "the first frame is not an open")
	}
	if f.Channel != 0 {
		return "", codec.Errorf(codec.FramingError, "the open frame is on channel %d, and not on channel 0", f.Channel)
	}
	in := &f.Fields
	c.container, hostname = in.Mandatory("container-id").Text("container-id"), in.Text("hostname")
	frameSize := in.Uint("max-frame-size", maxFrameSize)
	in.Skip(1)
	idle := time.Duration(in.Uint("idle-time-out", 0)) * time.Millisecond
	in.Skip(3)
	sole, properties := in.Next().Has(soleConnection), in.Next()
	switch {
	case in.Err() != nil:
		return "", in.Err()
	case len(c.container) > maxName:
		return "", codec.Errorf(codec.InvalidField, "the container id has more than %d bytes", maxName)
	case frameSize < codec.MinFrameSize:
		return "", codec.Errorf(codec.InvalidField,
			"max-frame-size is %d, and the least is %d", frameSize, codec.MinFrameSize)
	case idle > 0 && idle < minIdleTimeout:
		return "", codec.Errorf(codec.InvalidField, "idle-time-out is %v, and the least is %v", idle, minIdleTimeout)
	}
	c.frameSize, c.heartbeat = int(min(frameSize, maxFrameSize)), idle/2
	c.maxMessage = cmp.Or(c.definition.Int("MAXMSGL"), mq.MaxMessageLength)
	// It postpones what it may not buffer, which leaves that to other consumers.
	c.memory.Out.SetShare(2 * c.bufferLimit())
	c.idleTimeout = autoIdleTimeout
	if c.definition.Text("AMQPKA") != "AUTO" {
		c.idleTimeout = time.Duration(c.definition.Int("AMQPKA")) * time.Millisecond
	}
	c.product = properties.Get("product").Text()
	c.application = applicationName(properties.Get("application-name").Text(), c.container, c.product)
	if err = c.admit(sole); err == nil {
		c.joinBalancing(properties)
	}
	return hostname, err
}

// applicationName is what the client has asked for, or else its jms.clientIDPrefix, which by default is
// ID, or else its container id up to the first colon.
func applicationName(asked, container, product string) string {
	prefix, _, _ := strings.Cut(container, ":")
	if id := prefixedID.FindStringSubmatch(container); id != nil {
		prefix = id[1]
	}
	if prefix == "ID" {
		prefix = ""
	}
	name := cmp.Or(asked, prefix, product, "AMQP")
	return strings.ToValidUTF8(strings.Map(printable, name[:min(len(name), mq.ApplNameLength)]), "")
}

func printable(r rune) rune {
	if !strconv.IsPrint(r) {
		return '?'
	}
	return r
}

func (c *connection) admit(sole bool) (err error) {
	if c.caller == nil { // it has left SASL out
		if err := c.unlocked(func() error { return c.authorize(access.Credentials{}) }); err != nil {
			return err
		}
	}
	if err := c.accepted.CheckAvailable("channel", c.port.channel, "application", c.application); err != nil {
		return err
	}
	_, _ = rand.Read(c.tag[:]) // it never fails
	if c.own, err = c.connect(); err != nil {
		return err
	}
	return c.server.register(c, sole)
}

// connect makes one of the queue manager connections that together are this application instance.
func (c *connection) connect() (*qmgr.Conn, error) {
	id := qmgr.Identity{
		Caller: c.caller, UserID: c.caller.User(), ApplName: c.application, Tag: c.tag,
		Channel: c.port.channel, Address: c.accepted.Address, Opening: c.usage.Opening, Memory: c.memory,
		Stop: func() { go c.quiesce(forced(mq.ConnectionBroken, "an administrator has ended the connection"), 0) },
	}
	if c.product == qpidJMS {
		id.ApplType = mq.ApplTypeJava
	}
	return c.server.qm.Connect(id)
}

// failoverServers returns the other instances, or nil if it is not known how this client would reach
// them. Qpid JMS replaces its own list with this one, so a guess could strand it.
func (c *connection) failoverServers(hostname string) (servers codec.List) {
	for _, address := range c.server.Settings.AMQPFailoverServers(c.port.channel, c.port.number, hostname) {
		servers = append(servers, c.redirection(address))
	}
	return servers
}

func (c *connection) redirection(address string) codec.Map {
	host, port, _ := net.SplitHostPort(address) // its source has checked it
	number, _ := strconv.ParseUint(port, 10, 16)
	scheme := "amqp"
	if c.socket != c.tcp {
		scheme = "amqps"
	}
	return codec.Map{
		codec.Symbol("network-host"), host, codec.Symbol("port"), int32(number), codec.Symbol("scheme"), scheme,
		codec.Symbol("hostname"), host,
	}
}
