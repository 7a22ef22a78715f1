package relay

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A Cutter relays to the active server, and cuts a connection once it has carried so many bytes.
type Cutter struct {
	Address     string
	failOverNow func()

	mu       sync.Mutex
	budgets  []int // for each cut to come, counted in both directions from the cut before
	failOver bool  // at each cut
	cuts     int
}

// NewCutter returns a Cutter that lasts until the test ends. It never calls active and failOver at the same time.
func NewCutter(t testing.TB, active func() string, failOver func()) *Cutter {
	l := listen(t)
	x := &Cutter{failOverNow: failOver, Address: l.Addr().String()}
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			x.mu.Lock()
			server, err := net.Dial("tcp", active())
			x.mu.Unlock()
			if err != nil {
				_ = conn.Close()
				continue
			}
			cut := new(bool)
			go x.pass(conn, server, cut)
			go x.pass(server, conn, cut)
		}
	}()
	return x
}

func (x *Cutter) pass(to, from net.Conn, cut *bool) {
	defer to.Close()
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		if err != nil || !x.forward(to, buf[:n], cut) {
			return
		}
	}
}

func (x *Cutter) forward(to io.Writer, data []byte, cut *bool) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if *cut {
		return false
	}
	if len(x.budgets) > 0 {
		if x.budgets[0] -= len(data); x.budgets[0] <= 0 {
			data, x.budgets, *cut = data[:len(data)+x.budgets[0]], x.budgets[1:], true
			x.cuts++
		}
	}
	_, err := to.Write(data)
	if *cut && x.failOver {
		x.failOverNow()
	}
	return err == nil && !*cut
}

// Plan sets the cuts to come, and returns how many there have been since the last plan.
func (x *Cutter) Plan(failOver bool, budgets ...int) (cuts int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	cuts, x.cuts, x.failOver, x.budgets = x.cuts, 0, failOver, budgets
	return cuts
}
