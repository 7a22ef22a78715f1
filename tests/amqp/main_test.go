// Package amqp uses real queue managers through Azure/go-amqp.
package amqp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/Azure/go-amqp"
	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// A site is a queue manager with an AMQP channel and the persistent queue Q. Any failure fails the test.
type site struct {
	*testing.T
	*rig.AMQPGroup
	ctx context.Context
}

func start(t *testing.T, script string) *site { return startWith(t, rig.Options{Single: true}, script) }

func startWith(t *testing.T, options rig.Options, script string) *site {
	t.Parallel()
	options.CreateFlags = []string{"-lf", "256", "-ls", "60"}
	ctx, cancel := context.WithTimeout(t.Context(), 3*rig.Patience)
	t.Cleanup(cancel)
	s := &site{t, rig.StartAMQP(t, options), ctx}
	s.MQSC("DEFINE QLOCAL(Q) DEFPSIST(YES) MAXDEPTH(99999)\n" + script)
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) equal(got, want any) {
	s.Helper()
	if g, w := fmt.Sprint(got), fmt.Sprint(want); g != w {
		s.Fatalf("got %.300s, want %.300s", g, w)
	}
}

func (s *site) names(got any, texts ...string) {
	s.Helper()
	for _, text := range texts {
		if !strings.Contains(fmt.Sprint(got), text) {
			s.Fatalf("%q is missing from %v", text, got)
		}
	}
}

func (s *site) dial(options *amqp.ConnOptions) (*amqp.Conn, error) {
	scheme := "amqp://"
	if options != nil && options.TLSConfig != nil {
		scheme = "amqps://"
	}
	conn, err := amqp.Dial(s.ctx, scheme+s.Address(), options)
	if err != nil {
		return nil, err
	}
	s.Cleanup(func() { _ = conn.Close() })
	_, err = conn.NewSession(s.ctx, nil) // a refusal follows the open frame
	return conn, err
}

func (s *site) session(options *amqp.ConnOptions) *amqp.Session {
	s.Helper()
	conn, err := s.dial(options)
	s.check(err)
	return must(conn.NewSession(s.ctx, nil))
}

func (s *site) send(session *amqp.Session, queue string, bodies ...string) {
	s.Helper()
	sender := must(session.NewSender(s.ctx, queue, nil))
	for _, body := range bodies {
		s.check(sender.Send(s.ctx, &amqp.Message{Value: body}, nil))
	}
	s.check(sender.Close(s.ctx))
}

func (s *site) receive(r *amqp.Receiver, body string) *amqp.Message {
	s.Helper()
	m, err := r.Receive(s.ctx, nil)
	s.check(err)
	s.equal(m.Value, body)
	return m
}

// take empties a queue through the channel protocol, and returns the bodies.
func (s *site) take(queue string) (bodies []string) {
	s.Helper()
	conn := must(client.Connect(s.ctx, s.AMQPGroup.Name, client.Options{ConnName: s.ConnName(), Channel: rig.Channel}))
	defer conn.Close()
	q := must(conn.Open(s.ctx, queue, client.OpenOptions{Input: true}))
	for {
		m, err := q.Get(s.ctx, client.GetOptions{})
		if errors.Is(err, client.ErrNoMessage) {
			return bodies
		}
		s.check(err)
		bodies = append(bodies, string(m.Body))
	}
}

func (s *site) shows(command, text string) {
	s.Helper()
	rig.Eventually(s.T, command+" shows "+text, func() bool {
		output, _ := s.AMQPGroup.Group.Group.MQSC(s.ctx, command)
		return strings.Contains(output, text)
	})
}

func (s *site) logs(text string) {
	s.Helper()
	file := s.Active().OutputFile()
	rig.Eventually(s.T, "the log has "+text,
		func() bool { return strings.Contains(string(must(os.ReadFile(file))), text) })
}
