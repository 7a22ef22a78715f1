package traffic

import (
	"context"
	"errors"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/tests/rig"
)

// A Keeper is an application that works only when the test says so, on a queue of parked messages.
// They are in the ledger too.
type Keeper struct {
	*application
	// certain holds the messages that must be on the queue.
	certain map[ledger.Message]bool
}

// Keeper returns the traffic's one Keeper.
func (tr *Traffic) Keeper() *Keeper {
	tr.t.Helper()
	if tr.keeper == nil {
		tr.keeper = &Keeper{tr.newApplication(client.OpenOptions{Input: true, Output: true, Browse: true}),
			map[ledger.Message]bool{}}
	}
	return tr.keeper
}

// persist repeats attempt until it is done. An error that the faults do not explain fails the test.
func (k *Keeper) persist(attempt func(context.Context) (done bool, err error)) {
	t := k.traffic.t
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	for {
		done, err := attempt(ctx)
		if err := errors.Join(k.traffic.Unexpected(err), ctx.Err()); err != nil {
			t.Fatalf("the keeper of parked messages: %v", err)
		}
		if done {
			return
		}
	}
}

// Park puts a message, and reports whether it was confirmed rather than refused with ErrNoSpace.
func (k *Keeper) Park(size int) (confirmed bool) {
	k.traffic.t.Helper()
	k.persist(func(ctx context.Context) (bool, error) {
		k.number++
		m := ledger.Message{Queue: parked, Number: k.number}
		_, err := k.queues[parked].Put(ctx, &client.Message{Body: m.Body(size), Persistence: client.Persistent},
			client.PutOptions{})
		k.ledger.Put(m, outcome(err))
		if confirmed = err == nil; confirmed {
			k.certain[m] = true
		}
		return confirmed || errors.Is(err, ErrNoSpace), err
	})
	return confirmed
}

// Unpark gets the oldest message and commits.
func (k *Keeper) Unpark() {
	k.traffic.t.Helper()
	k.persist(func(ctx context.Context) (bool, error) {
		got, err := k.get(ctx, parked, 1)
		if len(got) == 0 {
			return false, errors.Join(k.traffic.Unexpected(err), k.traffic.Unexpected(k.conn.Backout(ctx)))
		}
		err = k.conn.Commit(ctx)
		k.ledger.Unit(got, nil, outcome(err))
		delete(k.certain, got[0])
		return err == nil, err
	})
}

// Trim gets the oldest messages until about n are left.
func (k *Keeper) Trim(n int) {
	k.traffic.t.Helper()
	for len(k.certain) > n {
		k.Unpark()
	}
}

// Browse has the active instance read every parked message, and fails the test if one is missing or
// altered.
func (k *Keeper) Browse() {
	t := k.traffic.t
	t.Helper()
	seen, mode := map[ledger.Message]bool{}, client.BrowseFirst
	k.persist(func(ctx context.Context) (bool, error) {
		message, err := k.queues[parked].Get(ctx, client.GetOptions{Browse: mode})
		if errors.Is(err, client.ErrNoMessage) {
			return true, nil
		} else if err != nil {
			return false, err
		}
		m, err := ledger.Parse(message.Body)
		seen[m], mode = true, client.BrowseNext
		return false, err
	})
	for m := range k.certain {
		if !seen[m] {
			t.Fatalf("the parked message %q is missing; %d others are there", m, len(seen))
		}
	}
}

// MQSC runs a command that must succeed, and is safe to repeat.
func (k *Keeper) MQSC(command string) {
	k.traffic.t.Helper()
	k.persist(func(ctx context.Context) (bool, error) {
		_, err := k.conn.MQSC(ctx, command)
		if errors.Is(err, client.ErrCallInterrupted) { // the outcome of a command is not remembered
			return false, nil
		}
		return err == nil, err
	})
}
