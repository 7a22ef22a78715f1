package qmgr

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/troika-mq/troika/internal/mq"
)

func TestTheWindowHoldsDeliveriesBack(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.put(h, 0, "a", "b", "c", "d")
	r.fails(errorOf(h.Consume(ConsumeRequest{})), mq.OptionsError)
	k, err := h.Consume(ConsumeRequest{Window: 2})
	r.ok(err)
	r.fails(errorOf(h.Consume(ConsumeRequest{Window: 2})), mq.CallInProgress)
	r.ok(errorOf(k.Next(t.Context(), nil)))
	r.holds("c", "d")
	next := background(func() error { return errorOf(k.Next(t.Context(), nil)) })
	r.fails(k.Ack(2, 2), mq.NoMsgAvailable)
	r.fails(k.Nack(1, 3), mq.NoMsgAvailable)
	r.holds("c", "d")
	r.ok(k.Ack(2))
	r.ok(<-next)
	r.holds("d")
	k.Close()
	r.fails(errorOf(k.Next(t.Context(), nil)), mq.HObjError)
	r.holds("a", "c", "d")
}

func TestAnAckIsConfirmedOnlyOnceItIsApplied(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.put(h, 0, "a", "b")
	k, err := h.Consume(ConsumeRequest{Window: 2})
	r.ok(err)
	r.ok(errorOf(k.Next(t.Context(), nil)))
	r.log.holdBack()
	r.ok(k.AckConfirmed(t.Context(), 11, 1))
	r.ok(k.AckConfirmed(t.Context(), 12, 2))
	r.log.commit(1)
	r.failOver()
	if confirms, err := h.c.Confirms(t.Context(), nil); err != nil || len(confirms) != 1 || confirms[0].Tag != 11 {
		t.Fatalf("got %v, %v", confirms, err)
	}
	r.fails(errorOf(h.c.Confirms(t.Context(), nil)), mq.ConnectionBroken)
	r.holds("b")
}

func TestConcurrentApplicationsGetEachMessageOnce(t *testing.T) {
	const producers, each = 3, 1500
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	received := make(chan string, 2*producers*each)
	var group sync.WaitGroup
	run := func(app func(*Handle) error) {
		h := r.open()
		group.Go(func() {
			if err := app(h); err != nil && !errors.Is(err, context.Canceled) {
				t.Error(err)
				cancel()
			}
		})
	}
	for p := range producers {
		run(func(h *Handle) (err error) {
			for i := 0; i < each && err == nil; i++ {
				err = h.PutAsync(ctx, 0, descriptor(int32(i%3%2)), 0, fmt.Append(nil, p, i))
			}
			return err
		})
		run(func(h *Handle) error { return stream(ctx, h, received) })
		run(func(h *Handle) error { return getInUnits(ctx, h, received) })
	}
	seen := map[string]bool{}
	for len(seen) < producers*each && ctx.Err() == nil {
		select {
		case body := <-received:
			if seen[body] {
				t.Errorf("%q came twice", body)
			}
			seen[body] = true
		case <-ctx.Done():
		}
	}
	cancel()
	group.Wait()
	r.keepsOnlyDefinitions()
}

func stream(ctx context.Context, h *Handle, received chan<- string) error {
	k, err := h.Consume(ConsumeRequest{Window: 16})
	for err == nil {
		var batch []Delivery
		batch, err = k.Next(ctx, nil)
		for _, d := range batch {
			if d.Tag%7 == 0 {
				err = errors.Join(err, k.Nack(d.Tag))
				continue
			}
			err = errors.Join(err, k.Ack(d.Tag))
			received <- string(d.Body)
		}
	}
	return err
}

func getInUnits(ctx context.Context, h *Handle, received chan<- string) error {
	for i := 0; ; i++ {
		msg, err := h.Get(ctx, GetRequest{Options: mq.GetWait | mq.GetSyncpoint, Wait: -1, MaxLength: 100})
		if err != nil {
			return err
		}
		if i%5 == 0 {
			err = h.c.Backout(ctx)
		} else if err = h.c.Commit(ctx); err == nil {
			received <- string(msg.Body)
		}
		if err != nil {
			return err
		}
	}
}
