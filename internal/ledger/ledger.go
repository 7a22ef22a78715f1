// Package ledger keeps the applications' own account of what they put and got, and checks a queue
// manager against it: a confirmed message arrives once and in its producer's order, a refused or
// backed-out one never, and one whose outcome is unknown at most once.
//
// The check is exact if the callers keep to four rules. No Message is put twice: a retry takes a
// new number. Gets are made under syncpoint or with acknowledgements, so that no message leaves a
// queue unseen. A queue's receipts are recorded in the order in which they happened, which one
// consumer per queue ensures. The queues are drained before Check.
package ledger

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// An Outcome is what an application was told of a call or a unit of work.
type Outcome int

// The outcomes.
const (
	// Unknown work may or may not have taken effect.
	Unknown Outcome = iota
	// Confirmed work was confirmed or committed.
	Confirmed
	// Undone work was refused or backed out.
	Undone
)

// A Message is one numbered message on one queue. A producer's numbers rise in the order of its puts.
type Message struct {
	Queue    string
	Producer int
	Number   int
}

func (m Message) String() string { return fmt.Sprintf("%s %d %d", m.Queue, m.Producer, m.Number) }

// Body returns a body that names m, padded to size with bytes that depend on m.
func (m Message) Body(size int) []byte {
	line := m.String() + "\n"
	size = max(size, len(line))
	return []byte(strings.Repeat(line, size/len(line)+1))[:size]
}

// Parse returns the Message whose Body is body, and fails if any byte differs.
func Parse(body []byte) (Message, error) {
	line, _, _ := strings.Cut(string(body), "\n")
	if fields := strings.Split(line, " "); len(fields) == 3 {
		producer, producerErr := strconv.Atoi(fields[1])
		number, numberErr := strconv.Atoi(fields[2])
		m := Message{fields[0], producer, number}
		if producerErr == nil && numberErr == nil && slices.Equal(body, m.Body(len(body))) {
			return m, nil
		}
	}
	return Message{}, fmt.Errorf("the message of %d bytes that starts %.40q is damaged or not a numbered message",
		len(body), body)
}

// A unit is work that takes effect wholly or not at all.
type unit struct {
	outcome  Outcome
	got, put []Message
}

// A Ledger is safe for concurrent use. The zero value is empty and ready.
type Ledger struct {
	mu    sync.Mutex
	units []unit
}

// Put records a put made by itself.
func (l *Ledger) Put(m Message, outcome Outcome) { l.Unit(nil, []Message{m}, outcome) }

// Got records a receipt, and the outcome of its commit or acknowledgement.
func (l *Ledger) Got(m Message, outcome Outcome) { l.Unit([]Message{m}, nil, outcome) }

// Unit records a unit of work that received got and tried to put put.
func (l *Ledger) Unit(got, put []Message, outcome Outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.units = append(l.units, unit{outcome, slices.Clone(got), slices.Clone(put)})
}
