package budget

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

const mb = 1 << 20

// A client is a connection that frees its memory when it is aborted.
type client struct {
	Client
	moved   atomic.Uint64
	aborted atomic.Bool
}

func inBubble(t *testing.T, test func(t *testing.T, open func() *client)) {
	synctest.Test(t, func(t *testing.T) {
		b := New(Limits{Incoming: 8 * mb, Outgoing: 8 * mb, State: 8 * mb})
		var all []*client
		test(t, func() *client {
			c := &client{}
			ctx, cancel := context.WithCancel(t.Context())
			progress := func() (uint64, bool) { return c.moved.Load(), true }
			c.Client = b.Open(ctx, Peer{Receiving: progress, Sending: progress, Abort: func(error) {
				c.aborted.Store(true)
				cancel()
				c.Close()
			}})
			all = append(all, c)
			return c
		})
		for _, c := range all {
			c.Close()
			c.Out.Give(mb) // as a writer that outlives its connection does
		}
		time.Sleep(2 * time.Second)
		if in, out, state := b.Used(); in != 0 || out != 0 || state != 0 {
			t.Errorf("%d, %d and %d bytes are left", in, out, state)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func TestAConnectionWaitsForItsOwnShareAndHoldsUpNoOther(t *testing.T) {
	inBubble(t, func(t *testing.T, open func() *client) {
		greedy, granted := open(), atomic.Int32{}
		for range 5 {
			go func() { must(t, greedy.Out.Wait(mb)); granted.Add(1) }()
			synctest.Wait()
		}
		if granted.Load() != 2 || !open().Out.Try(100*mb) {
			t.Errorf("%d were granted, or another connection was refused", granted.Load())
		}
		for range 3 {
			greedy.Out.Give(mb)
			greedy.moved.Add(mb)
			time.Sleep(time.Minute)
		}
		if granted.Load() != 5 {
			t.Errorf("%d were granted in the end", granted.Load())
		}
	})
}

func TestOnlyAStalledClientIsClosedAndOnlyWhenItsMemoryIsWanted(t *testing.T) {
	inBubble(t, func(t *testing.T, open func() *client) {
		slow, stalled := open(), open()
		must(t, stalled.Out.Wait(100*mb))
		go func() {
			for range 100 {
				slow.moved.Add(leastProgress)
				time.Sleep(time.Second)
			}
		}()
		time.Sleep(time.Minute)
		must(t, slow.Out.Wait(100*mb))
		must(t, open().Out.Wait(short))
		if stalled.aborted.Load() {
			t.Error("it was closed though there was room")
		}
		must(t, open().Out.Wait(mb))
		if !stalled.aborted.Load() || slow.aborted.Load() {
			t.Errorf("closed: the stalled %v, the slow %v", stalled.aborted.Load(), slow.aborted.Load())
		}
		time.Sleep(time.Minute)
	})
}

func TestMessagesThatTogetherExceedThePartAllArrive(t *testing.T) {
	inBubble(t, func(t *testing.T, open func() *client) {
		var senders sync.WaitGroup
		var held atomic.Int32
		for range 30 {
			c := open()
			senders.Go(func() {
				for range 6 {
					must(t, c.In.Grow(mb))
					if now := held.Add(1); now > 8+6+4 {
						t.Errorf("%d MB are held", now)
					}
					time.Sleep(time.Millisecond)
				}
				held.Add(-6)
				c.In.Give(6 * mb)
			})
			synctest.Wait()
		}
		senders.Wait()
	})
}

func TestGreedyConnectionsLeaveRoomForModestOnes(t *testing.T) {
	inBubble(t, func(t *testing.T, open func() *client) {
		fill := func(c *client) (held int) {
			for c.State.Claim(1024) == nil {
				held += 1024
			}
			return held
		}
		for i, want := range []int{2 * mb, 2 * mb, 2 * mb, modest, modest, modest, modest, 0} {
			if held := fill(open()); held != want {
				t.Errorf("connection %d holds %d bytes, want %d", i, held, want)
			}
		}
		administrator := open()
		if err := administrator.State.Claim(1); !errors.Is(err, mq.StorageNotAvailable) {
			t.Errorf("got %v", err)
		}
		administrator.State.Exempt()
		if held := fill(administrator); held != modest {
			t.Errorf("an administrator holds %d bytes", held)
		}
	})
}
