package mqi

import (
	"cmp"
	"strconv"
	"time"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// Balancing says how a uniform cluster may move a connection. Its fields are as in client.Balancing.
type Balancing struct {
	Type         BalanceType
	Timeout      time.Duration
	Transactions TransactionRule
	Stay         bool
}

// A BalanceType is a pattern of messaging.
type BalanceType uint8

// The types.
const (
	BalanceSimple BalanceType = iota + 1 // a move waits only for work in hand
	// and until each message put with a ReplyToQueue has its reply, or has expired
	BalanceRequestReply
)

// A TransactionRule says whether a move waits for units of work and unacknowledged deliveries.
type TransactionRule uint8

// The rules.
const (
	AwaitTransactions  TransactionRule = iota + 1
	IgnoreTransactions                 // a move backs them out
)

// Special values of Balancing.Timeout.
const (
	MoveImmediately time.Duration = -1
	NeverInterrupt  time.Duration = -2
)

const defaultBalanceTimeout = 10 * time.Second

// applyBalancingDefaults fills in what the program has left open.
func (d *dialer) applyBalancingDefaults() error {
	b, ini := &d.Balancing, d.ini.Balancing(d.AppName)
	if b.Type > BalanceRequestReply || b.Transactions > IgnoreTransactions || b.Timeout < NeverInterrupt {
		return failure(mq.OptionsError, "Balancing has a Type, Timeout or Transactions that is out of range")
	}
	b.Type = cmp.Or(b.Type, when(ini.Type == "REQREP", BalanceRequestReply), BalanceSimple)
	b.Transactions = cmp.Or(b.Transactions, when(ini.Options == "IGNTRANS", IgnoreTransactions), AwaitTransactions)
	seconds, notANumber := strconv.Atoi(ini.Timeout)
	switch {
	case b.Timeout != 0:
	case ini.Timeout == "NEVER":
		b.Timeout = NeverInterrupt
	case seconds != 0:
		b.Timeout = time.Duration(seconds) * time.Second
	case ini.Timeout == "IMMEDIATE" || notANumber == nil:
		b.Timeout = MoveImmediately
	default:
		b.Timeout = defaultBalanceTimeout
	}
	return nil
}

// balancing returns what a Hello says of moves. A connection stays if it has named one queue manager, or
// knows only one address.
func (d *dialer) balancing() wire.Balancing {
	b := d.Balancing
	stays := b.Stay || d.queueManager != "" || d.directory.cache == nil && len(d.directory.entry.Addresses) < 2
	millis := max(b.Timeout, 0).Milliseconds()
	if b.Timeout == NeverInterrupt {
		millis = -1
	}
	return wire.Balancing{
		TimeoutMillis: millis,
		Flags: when[uint32](b.Type == BalanceRequestReply, wire.BalanceRequestReply) | when[uint32](stays, wire.BalanceStay) |
			when[uint32](b.Transactions == IgnoreTransactions, wire.BalanceIgnoreTransactions),
	}
}
