package mix

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/tests/rig"
)

// commonID is the CorrelID of every message that needs no other. So a get by it which looks beyond
// its own queue finds something.
var commonID = client.ID{'c', 'o', 'm', 'm', 'o', 'n'}

// longestWait is how long a message that is on its way may take before it counts as lost.
const longestWait = rig.Patience / 2

// An application has one connection, which reconnects by itself.
type application struct {
	mix    *Mix
	conn   *client.Conn
	random *rand.Rand
	// number is that of the last message it made.
	number int
	// breaks counts the events of its connection.
	breaks atomic.Int64
}

// must is for the start of an exercise.
func (a *application) must(queue *client.Queue, err error) *client.Queue {
	a.mix.t.Helper()
	if err != nil {
		a.mix.t.Fatal(err)
	}
	return queue
}

var readWrite = client.OpenOptions{Input: true, Output: true, Inquire: true}

func (a *application) open(name string, options client.OpenOptions) *client.Queue {
	a.mix.t.Helper()
	return a.must(a.conn.Open(a.mix.t.Context(), name, options))
}

// newMessage makes a persistent message whose body names it. The label has no blanks.
func (a *application) newMessage(label string) (ledger.Message, *client.Message) {
	a.number++
	m := ledger.Message{Queue: label, Number: a.number}
	return m, &client.Message{Body: m.Body(a.random.IntN(600)), Persistence: client.Persistent, CorrelID: commonID}
}

// idOf returns an identifier that is a message's own.
func idOf(m ledger.Message) (id client.ID) {
	copy(id[:], fmt.Sprint(m.Number, " ", m.Queue))
	return id
}

// transact runs work in a unit and commits it, after holding it open for a moment. Now and then it
// backs the unit out and runs work again. If it returns nil, the last run has taken effect, and
// otherwise none.
func (a *application) transact(ctx context.Context, work func() error) error {
	for {
		if err := work(); err != nil {
			_ = a.conn.Backout(ctx) // The unit ends whatever the answer.
			return err
		}
		time.Sleep(time.Duration(a.random.IntN(8000)) * time.Microsecond)
		if a.random.IntN(10) > 0 {
			return a.conn.Commit(ctx)
		}
		if err := a.conn.Backout(ctx); err != nil {
			return err
		}
	}
}

// send puts a new message, which shape may change, in a unit of work or by itself.
func (a *application) send(
	ctx context.Context, to *client.Queue, label string, shape func(ledger.Message, *client.Message),
) (m ledger.Message, err error) {
	options := client.PutOptions{Syncpoint: a.random.IntN(2) == 0}
	put := func() error {
		var message *client.Message
		m, message = a.newMessage(label)
		if shape != nil {
			shape(m, message)
		}
		_, err := to.Put(ctx, message, options)
		return err
	}
	if options.Syncpoint {
		err = a.transact(ctx, put)
	} else {
		err = put()
	}
	return m, err
}

// expect gets a message in the unit of work, and fails unless that is the one wanted.
func expect(ctx context.Context, from *client.Queue, options client.GetOptions,
	want ledger.Message) (*client.Message, error) {
	options.Syncpoint = true
	message, err := from.Get(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("getting %q: %w", want, err)
	}
	if got, err := ledger.Parse(message.Body); err != nil || got != want {
		return nil, fmt.Errorf("%s gave %.40q in place of %q", from.Name(), message.Body, want)
	}
	return message, nil
}

// take is expect in a unit of its own.
func (a *application) take(ctx context.Context, from *client.Queue, options client.GetOptions,
	want ledger.Message) error {
	return a.transact(ctx, func() error {
		_, err := expect(ctx, from, options, want)
		return err
	})
}

// expectNone fails if a get finds a message.
func expectNone(ctx context.Context, from *client.Queue, options client.GetOptions) error {
	message, err := from.Get(ctx, options)
	if err == nil {
		return fmt.Errorf("%s gave %.40q, though nothing was due", from.Name(), message.Body)
	}
	return except(err, client.ErrNoMessage)
}

// except returns err unless it is the one allowed.
func except(err, allowed error) error {
	if errors.Is(err, allowed) {
		return nil
	}
	return err
}

// mqsc runs a command that is safe to repeat, until its outcome is known.
func (a *application) mqsc(ctx context.Context, command string) error {
	for {
		if _, err := a.conn.MQSC(ctx, command); !errors.Is(err, client.ErrCallInterrupted) || ctx.Err() != nil {
			return err
		}
	}
}

// toLeave returns how many messages a call of consume leaves on a queue.
func (a *application) toLeave(all bool) int {
	if all {
		return 0
	}
	return a.random.IntN(4)
}

// A backlog is the messages that gets on one handle must return, in order.
type backlog struct {
	*application
	queue *client.Queue
	due   []ledger.Message
}

// add sends a message to the backlog's own queue.
func (b *backlog) add(ctx context.Context, label string, shape func(ledger.Message, *client.Message)) error {
	m, err := b.send(ctx, b.queue, label, shape)
	if err == nil {
		b.due = append(b.due, m)
	}
	return err
}

func (b *backlog) consume(ctx context.Context, all bool) error {
	for leave := b.toLeave(all); len(b.due) > leave; b.due = b.due[1:] {
		if err := b.take(ctx, b.queue, client.GetOptions{}, b.due[0]); err != nil {
			return err
		}
	}
	if len(b.due) > 0 {
		return nil
	}
	return expectNone(ctx, b.queue, client.GetOptions{})
}

// consumeArrived is consume for messages that the queue manager delivers in its own time. match gives
// the options that find one.
func (b *backlog) consumeArrived(ctx context.Context, all bool, match func(ledger.Message) client.GetOptions) error {
	for ; len(b.due) > 0; b.due = b.due[1:] {
		options := match(b.due[0])
		if all {
			options.Wait = longestWait
		}
		err := b.take(ctx, b.queue, options, b.due[0])
		if errors.Is(err, client.ErrNoMessage) && !all {
			return nil
		} else if err != nil {
			return err
		}
	}
	return expectNone(ctx, b.queue, client.GetOptions{})
}
