package control

import "time"

// ListTransactions writes the XA branches as a JSON array of Transaction. Resolve carries out a Resolution.
const (
	ListTransactions Task = "transactions"
	Resolve          Task = "resolve"
)

// A TransactionState says how far an XA branch has come.
type TransactionState string

// The states. A Resolution names one of the last three.
const (
	NotPrepared TransactionState = "not-prepared"
	InDoubt     TransactionState = "in-doubt"
	Committed   TransactionState = "committed"
	BackedOut   TransactionState = "backed-out"
	Forgotten   TransactionState = "forgotten"
)

// A Transaction is an XA branch. It has a Number and the time Prepared only once it is prepared.
type Transaction struct {
	Number      uint64           `json:"number,omitempty"`
	State       TransactionState `json:"state"`
	FormatID    int32            `json:"formatId"`
	Global      []byte           `json:"gtrid"`
	Branch      []byte           `json:"bqual"`
	User        string           `json:"user"`
	Application string           `json:"application"`
	Began       time.Time        `json:"began"`
	Prepared    time.Time        `json:"prepared,omitzero"`
	// Messages counts its puts and gets on each queue.
	Messages map[string]int `json:"messages,omitempty"`
}

// A Resolution is an administrator's decision on a Transaction.
type Resolution struct {
	Number uint64           `json:"number"`
	State  TransactionState `json:"state"`
}
