package channels

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/troika-mq/troika/internal/wire"
)

// A step is a point in a batch, as seen between the two ends.
type step struct {
	name    string
	segment wire.Type
	// passes says that the segment is passed on before the fault. Otherwise it never arrives.
	passes bool
}

var (
	beforeCommit = step{"the sender is in doubt", wire.TypeConfirm, false}
	afterCommit  = step{"the receiver has committed", wire.TypePosition, false}
	steps        = []step{
		{"a message is on its way", wire.TypeTransfer, true},
		{"the sender asks what the receiver has put", wire.TypePrepare, true},
		beforeCommit,
		{"the receiver is committing", wire.TypeConfirm, true},
		afterCommit,
		{"the sender is removing the messages", wire.TypePosition, true},
	}
)

type trap struct {
	step
	fault  func()
	sprung chan struct{}
}

// A tap passes a channel's segments on, and at a chosen step causes a fault and cuts the connection.
type tap struct {
	connName string
	trap     atomic.Pointer[trap]
	closed   atomic.Bool // to new connections
	running  sync.WaitGroup
}

func newTap(t testing.TB, to *site) *tap {
	p := new(tap)
	t.Cleanup(p.running.Wait)
	var names []string
	for _, instance := range to.Instances {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		names = append(names, fmt.Sprintf("127.0.0.1(%d)", listener.Addr().(*net.TCPAddr).Port))
		p.running.Go(func() {
			for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
				far, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", instance.Port))
				if err != nil {
					_ = near.Close()
					continue
				}
				defer near.Close()
				inBatch := new(atomic.Bool)
				p.running.Go(func() { p.relay(near, far, inBatch) })
				p.running.Go(func() { p.relay(far, near, inBatch) })
			}
		})
	}
	p.connName = strings.Join(names, ",")
	return p
}

func (p *tap) at(s step, fault func()) <-chan struct{} {
	armed := &trap{s, fault, make(chan struct{})}
	p.trap.Store(armed)
	return armed.sprung
}

func (p *tap) relay(from, to net.Conn, inBatch *atomic.Bool) {
	defer from.Close()
	defer to.Close()
	in := bufio.NewReader(from)
	for !p.closed.Load() {
		head, err := in.Peek(10)
		if err != nil {
			return
		}
		typ, segment := wire.Type(head[9]), make([]byte, binary.BigEndian.Uint32(head[4:]))
		if _, err := io.ReadFull(in, segment); err != nil {
			return
		}
		if typ == wire.TypeTransfer {
			inBatch.Store(true)
		}
		armed := p.trap.Load()
		springs := armed != nil && armed.segment == typ && inBatch.Load() && p.trap.CompareAndSwap(armed, nil)
		if !springs || armed.passes {
			_, _ = to.Write(segment) // the other direction notices a failure
		}
		if springs {
			armed.fault()
			close(armed.sprung)
			return
		}
	}
}
