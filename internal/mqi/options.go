package mqi

import (
	"crypto/tls"
	"net"
	"time"

	"github.com/troika-mq/troika/internal/ccdt"
	"github.com/troika-mq/troika/internal/config"
)

// Options say where a queue manager is and how to stay connected to it. A field without a comment is as in
// client.Options.
type Options struct {
	// Process has the environment, the working directory and the program's name.
	Process config.Process

	ConnName, Channel, CCDTURL string
	// Entry is a channel that the program has defined itself, as with an MQCD. It takes the place of a table.
	Entry *ccdt.Channel
	// MaxMessage, unless 0, lowers the channel's MAXMSGL.
	MaxMessage int

	TLS           *tls.Config
	KeyRepository KeyRepository
	// KeysOnDemand keeps KeyRepository for the entries that have a CipherSpec, if there is a table or an Entry.
	KeysOnDemand bool

	User, Password string
	PlainPassword  bool

	Local    bool
	DataPath string

	AppName string

	WaitForActive bool
	Reconnect     ReconnectMode
	// ReconnectFallback applies if neither Reconnect nor any setting says. The default is ReconnectAny.
	ReconnectFallback ReconnectMode
	ReconnectTimeout  time.Duration
	SilenceLimit      time.Duration
	Balancing         Balancing
	OnEvent           func(Event)

	// WrapSocket, if set, is given each new socket, and returns what is used in its place.
	WrapSocket func(net.Conn) net.Conn
	// Wrap, if set, makes what Conn.Wrapper returns, for the connection and each of its sessions.
	Wrap func(*Conn) any
}

// A ReconnectMode says whether, and to what, a lost connection is made again.
type ReconnectMode uint8

// The reconnection modes.
const (
	ReconnectDefault ReconnectMode = iota // as mqclient.ini or the channel table says
	ReconnectAny                          // to any queue manager that Connect would accept
	ReconnectSame                         // only to the queue manager that Connect found
	ReconnectOff                          // never
)

// An EventKind is a step of a reconnection.
type EventKind uint8

// The kinds of event.
const (
	Reconnecting    EventKind = iota + 1 // an attempt begins
	Reconnected                          // queues and consumers are open again, at Address
	ReconnectFailed                      // the connection has ended for good
)

// An Event reports a step of a reconnection.
type Event struct {
	Kind     EventKind
	Conn     *Conn
	From     string        // the queue manager that was lost
	Err      error         // why the connection was lost, or why the last attempt failed
	Attempt  int           // counts from 1 in each reconnection
	Delay    time.Duration // for Reconnecting: the time to the next attempt, if this one fails
	Address  string        // for Reconnected
	MovingTo string        // for the first Reconnecting of a move
}
