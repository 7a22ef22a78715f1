package client

import (
	"context"

	"github.com/troika-mq/troika/internal/mqi"
)

// A Conn is a connection to a queue manager. It outlives the sockets that carry it: while it is
// reconnecting, calls wait.
type Conn struct {
	raw *mqi.Conn
}

// Connect connects to the named queue manager. The names "" and "*" accept whichever answers, and
// with Options.Local they mean the host's default one. The context bounds this call only.
func Connect(ctx context.Context, queueManager string, opts Options) (*Conn, error) {
	raw, err := mqi.Connect(ctx, queueManager, opts.raw())
	if err != nil {
		return nil, callError("connect", queueManager, err)
	}
	return wrapperOf(raw), nil
}

func wrapperOf(raw *mqi.Conn) *Conn {
	c, _ := raw.Wrapper().(*Conn)
	return c
}

func (o Options) raw() mqi.Options {
	b := o.Balancing
	raw := mqi.Options{
		ConnName: o.ConnName, Channel: o.Channel, CCDTURL: o.CCDTURL, Local: o.Local, DataPath: o.DataPath,
		TLS: o.TLS, KeyRepository: mqi.KeyRepository(o.KeyRepository),
		User: o.User, Password: o.Password, PlainPassword: o.PlainPassword, AppName: o.AppName,
		WaitForActive: o.WaitForActive, Reconnect: mqi.ReconnectMode(o.Reconnect), ReconnectTimeout: o.ReconnectTimeout,
		SilenceLimit: o.SilenceLimit,
		Balancing: mqi.Balancing{
			Type: mqi.BalanceType(b.Type), Timeout: b.Timeout, Transactions: mqi.TransactionRule(b.Transactions), Stay: b.Stay,
		},
		Wrap: func(raw *mqi.Conn) any { return &Conn{raw} },
	}
	if o.OnEvent != nil {
		raw.OnEvent = func(e mqi.Event) {
			o.OnEvent(Event{
				Kind: EventKind(e.Kind), Conn: wrapperOf(e.Conn), Err: callError("reconnect", e.From, e.Err),
				Attempt: e.Attempt, Delay: e.Delay, Address: e.Address, MovingTo: e.MovingTo,
			})
		}
	}
	return raw
}

// Session makes another connection with the same options and connection tag. It has its own socket,
// queues and unit of work, and is always on the same queue manager as c and c's other sessions.
// Closing the connection that Connect returned closes its sessions. The context bounds this call only.
func (c *Conn) Session(ctx context.Context) (*Conn, error) {
	raw, err := c.raw.Session(ctx)
	if err != nil {
		return nil, callError("session", c.QueueManager(), err)
	}
	return wrapperOf(raw), nil
}

// QueueManager returns the name of the queue manager that the connection last reached.
func (c *Conn) QueueManager() string { return c.raw.QueueManager() }

// Address returns the instance that the connection last reached: "host(port)", or a socket's path.
func (c *Conn) Address() string { return c.raw.Address() }

// Close backs out an open unit of work and ends the connection, with the sessions of one that Connect
// returned. It first waits, for up to 10 seconds and through a reconnection, for the outcome of the
// calls under way, and returns ErrCallInterrupted if one stays unknown. It may be called again.
func (c *Conn) Close() error {
	err := c.raw.Close()
	return callError("close", c.QueueManager(), err)
}

// Commit makes the puts and gets of the unit of work permanent. ErrBackedOut means that none of
// them is, and ErrCallInterrupted, where the outcome cannot be learned, that all or none are. In
// each case a new unit begins. An error that wraps only the context's leaves the unit open: call
// Commit again, or Backout.
//
// There is no need to wait for the confirms of the unit's PutAsync calls: if one was refused, the
// whole unit is backed out.
func (c *Conn) Commit(ctx context.Context) error { return callError("commit", "", c.raw.Commit(ctx)) }

// Backout undoes the puts and gets of the unit of work. After a put or get returns ErrBackedOut,
// the connection takes no more work in a unit until Backout or Commit is called.
//
// The context bounds only the wait for the queue manager's answer: the unit is backed out even if
// the context has ended already, or the connection is being made again.
func (c *Conn) Backout(ctx context.Context) error {
	return callError("backout", "", c.raw.Backout(ctx))
}
