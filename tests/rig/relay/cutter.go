package relay

import (
	"bufio"
	"encoding/binary"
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
	inSteps  bool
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
			inSteps := x.inSteps
			x.mu.Unlock()
			if err != nil {
				_ = conn.Close()
				continue
			}
			cut, pass := new(bool), x.pass
			if inSteps {
				pass = x.passSteps
			}
			go pass(conn, server, cut)
			go pass(server, conn, cut)
		}
	}()
	return x
}

// CountSteps makes the budgets of later connections count halves of the MQ channel protocol's segments, heartbeats
// apart, and not bytes. So the budgets from 1 upwards cut within and after each segment in turn.
func (x *Cutter) CountSteps() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.inSteps = true
}

func (x *Cutter) pass(to, from net.Conn, cut *bool) {
	defer to.Close()
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		if err != nil || !x.forward(to, buf[:n], n, cut) {
			return
		}
	}
}

func (x *Cutter) passSteps(to, from net.Conn, cut *bool) {
	const lengthAt, typeAt, heartbeat = 4, 9, 9
	defer to.Close()
	for in := bufio.NewReader(from); ; {
		head, err := in.Peek(typeAt + 1)
		if err != nil {
			return
		}
		segment, cost := make([]byte, binary.BigEndian.Uint32(head[lengthAt:])), 1
		if head[typeAt] == heartbeat {
			cost = 0
		}
		_, err = io.ReadFull(in, segment)
		half := len(segment) / 2
		if err != nil || !x.forward(to, segment[:half], cost, cut) || !x.forward(to, segment[half:], cost, cut) {
			return
		}
	}
}

// forward passes data on, less as many bytes as its cost exceeds the budget by.
func (x *Cutter) forward(to io.Writer, data []byte, cost int, cut *bool) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if *cut {
		return false
	}
	if len(x.budgets) > 0 {
		if x.budgets[0] -= cost; x.budgets[0] <= 0 {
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
