// Package topics tests publish and subscribe on real queue managers, through the Go client and MQSC.
package topics

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// A site is a queue manager with the queue Q, whose publications are persistent.
type site struct {
	*testing.T
	*rig.Group
	ctx context.Context
}

func start(t *testing.T, script string) *site { return startWith(t, rig.Options{Single: true}, script) }

func startWith(t *testing.T, options rig.Options, script string) *site {
	t.Parallel()
	options.CreateFlags = []string{"-lf", "256", "-ls", "60"}
	ctx, cancel := context.WithTimeout(t.Context(), 10*rig.Patience)
	t.Cleanup(cancel)
	s := &site{t, rig.Start(t, options), ctx}
	s.MQSC("DEFINE QLOCAL(Q)\nALTER TOPIC(SYSTEM.BASE.TOPIC) DEFPSIST(YES)\n" + script)
	return s
}

func (s *site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// errorOf drops what a call returns beside its error.
func errorOf[T any](_ T, err error) error { return err }

func (s *site) fails(err error, want client.Reason) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got %v, want %v", err, want)
	}
}

func (s *site) contains(output string, texts ...string) {
	s.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			s.Fatalf("%q is missing from:\n%s", text, output)
		}
	}
}

// says returns the output of MQSC that may fail.
func (s *site) says(script string) string {
	output, _ := s.Active().Instance.Run(s.ctx, script, "runmqsc", s.Group.Name)
	return output
}

func (s *site) shows(command, text string) {
	s.Helper()
	rig.Eventually(s.T, command+" shows "+text, func() bool { return strings.Contains(s.says(command), text) })
}

type app struct {
	*site
	conn *client.Conn
}

func (s *site) connect() *app {
	s.Helper()
	return s.connectWith(client.Options{Channel: rig.Channel})
}

func (s *site) connectWith(options client.Options) *app {
	s.Helper()
	options.ConnName, options.SilenceLimit, options.WaitForActive = s.ConnName(), rig.Patience, true
	conn, err := client.Connect(s.ctx, s.Group.Name, options)
	s.ok(err)
	s.Cleanup(func() { _ = conn.Close() })
	return &app{s, conn}
}

func (a *app) topic(topic string) *client.Queue {
	a.Helper()
	q, err := a.conn.OpenTopic(a.ctx, topic, client.TopicOptions{})
	a.ok(err)
	return q
}

func (a *app) try(topic string, m *client.Message) error {
	q, err := a.conn.OpenTopic(a.ctx, topic, client.TopicOptions{})
	if err != nil {
		return err
	}
	return errors.Join(errorOf(q.Put(a.ctx, m, client.PutOptions{})), q.Close(a.ctx))
}

func text(body string) *client.Message {
	return &client.Message{Body: []byte(body), Format: client.FormatString}
}

// publish sends each topic its own string.
func (a *app) publish(topics ...string) {
	a.Helper()
	for _, topic := range topics {
		a.ok(a.try(topic, text(topic)))
	}
}

func (a *app) subscribe(topic string, options client.SubscribeOptions) *client.Queue {
	a.Helper()
	q, err := a.conn.Subscribe(a.ctx, topic, options)
	a.ok(err)
	return q
}

func (a *app) refused(topic string, options client.SubscribeOptions, want client.Reason) {
	a.Helper()
	a.fails(errorOf(a.conn.Subscribe(a.ctx, topic, options)), want)
}

func (a *app) queue(name string) *client.Queue {
	a.Helper()
	q, err := a.conn.Open(a.ctx, name, client.OpenOptions{Input: true})
	a.ok(err)
	return q
}

// holds empties a queue, and checks what was on it.
func (s *site) holds(q *client.Queue, want ...string) (messages []*client.Message) {
	s.Helper()
	var got []string
	for {
		m, err := q.Get(s.ctx, client.GetOptions{})
		if errors.Is(err, client.ErrNoMessage) {
			break
		}
		s.ok(err)
		got, messages = append(got, string(m.Body)), append(messages, m)
	}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		s.Fatalf("%s held %.100q, want %.100q", q.Name(), got, want)
	}
	return messages
}

var passing = client.SubscribeOptions{}

func durable(name string) client.SubscribeOptions {
	return client.SubscribeOptions{Name: name, Durable: true}
}
