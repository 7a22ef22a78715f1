package client

import "time"

// Balancing says how a uniform cluster may move a connection, with its sessions, to another member.
// A field that is zero takes its value from mqclient.ini.
type Balancing struct {
	// Type says what a move waits for. The default is BalanceSimple.
	Type BalanceType
	// Timeout is how long a move waits before it interrupts the work in hand: a time, MoveImmediately
	// or NeverInterrupt. The default is 10 seconds.
	Timeout time.Duration
	// Transactions says whether a move waits for them. The default is AwaitTransactions.
	Transactions TransactionRule
	// Stay keeps the connection from being moved, as for a pool of consumers that serves one member.
	// It still reconnects as Reconnect says.
	Stay bool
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
