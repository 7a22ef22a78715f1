//go:build limits

package limits

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/tests/rig"
)

// stallingProxy returns an address that leads to another, until so many bytes have gone either way on a connection.
func (s *site) stallingProxy(to string, bytes int64, stalled *atomic.Int32) string {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	s.ok(err)
	s.Cleanup(func() { _ = port.Close() })
	go func() {
		for {
			near, err := port.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", to)
			if err != nil {
				_ = near.Close()
				continue
			}
			_ = far.(*net.TCPConn).SetReadBuffer(64 * kb) // or the kernel could take in a whole message
			context.AfterFunc(s.ctx, func() { _, _ = near.Close(), far.Close() })
			carry := func(to, from net.Conn) {
				if _, err := io.CopyN(to, from, bytes); err == nil {
					stalled.Add(1)
				}
			}
			go carry(near, far)
			go carry(far, near)
		}
	}()
	return port.Addr().String()
}

func (s *site) logs(text string) bool {
	log, _ := os.ReadFile(filepath.Join(s.Instances[0].Dir, "qmgrs/QM1/errors/AMQERR01.LOG"))
	return strings.Contains(string(log), text)
}

func TestStalledClientsAreClosedAndOthersServed(t *testing.T) {
	const clients = 40
	long := make([]byte, 4*mb-kb)
	viaMQ := func(use func(context.Context, *client.Queue)) func(context.Context, string) {
		return func(ctx context.Context, address string) {
			conn, err := client.Connect(ctx, "QM1",
				client.Options{ConnName: config.FormatAddress(address), Channel: rig.Channel, SilenceLimit: time.Hour})
			if err != nil {
				return
			}
			if q, err := conn.Open(ctx, "Q", everything); err == nil {
				use(ctx, q)
			}
		}
	}
	viaAMQP := func(use func(context.Context, *amqp.Session)) func(context.Context, string) {
		return func(ctx context.Context, address string) {
			conn, err := amqp.Dial(ctx, "amqp://"+address, &amqp.ConnOptions{IdleTimeout: -1})
			if err != nil {
				return
			}
			if session, err := conn.NewSession(ctx, nil); err == nil {
				use(ctx, session)
			}
		}
	}
	for name, c := range map[string]struct {
		after int64
		run   func(ctx context.Context, address string)
	}{
		"MQ senders": {3 * mb, viaMQ(func(ctx context.Context, q *client.Queue) {
			_, _ = q.Put(ctx, &client.Message{Body: long}, client.PutOptions{})
		})},
		"MQ readers": {64 * kb, viaMQ(func(ctx context.Context, q *client.Queue) {
			for range 5 {
				go q.Get(ctx, client.GetOptions{Browse: client.BrowseFirst}) //nolint:errcheck // It is never answered.
			}
		})},
		"AMQP senders": {3 * mb, viaAMQP(func(ctx context.Context, session *amqp.Session) {
			if sender, err := session.NewSender(ctx, "Q", nil); err == nil {
				_ = sender.Send(ctx, amqp.NewMessage(long), nil)
			}
		})},
		"AMQP readers": {64 * kb, viaAMQP(func(ctx context.Context, session *amqp.Session) {
			_, _ = session.NewReceiver(ctx, "Q", &amqp.ReceiverOptions{Credit: 3})
		})},
	} {
		t.Run(name, func(t *testing.T) {
			var running sync.WaitGroup
			t.Cleanup(running.Wait)
			s := start(t, 400*mb)
			q, to := s.open(s.conn, "Q"), s.Address()
			for range 2 * clients {
				s.ok(s.put(q, &client.Message{Body: long}))
			}
			if strings.HasPrefix(name, "MQ") {
				to = net.JoinHostPort("127.0.0.1", strings.Trim(strings.TrimPrefix(s.ConnName(), "127.0.0.1"), "()"))
			}
			var stalled atomic.Int32
			address := s.stallingProxy(to, c.after, &stalled)
			for range clients {
				running.Go(func() { c.run(s.ctx, address) })
			}
			rig.Eventually(t, "clients have stalled", func() bool { return stalled.Load() >= 4 })
			s.serves(kb)
			rig.Eventually(t, "one is closed", func() bool { return s.logs("other connections need that memory") })
			s.serves(4 * mb)
		})
	}
}
