// Package channels tests distributed queuing between real queue managers.
package channels

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// A site is a queue manager and an application's connection to it.
type site struct {
	*rig.Group
	t    testing.TB
	conn *client.Conn
}

func start(t testing.TB, name string) *site {
	return adopt(t, rig.Start(t, rig.Options{Name: name, Single: true, CreateFlags: []string{"-lf", "1024"}}))
}

func adopt(t testing.TB, g *rig.Group) *site {
	s := &site{Group: g, t: t}
	s.conn = s.connect()
	return s
}

func (s *site) connect() *client.Conn {
	s.t.Helper()
	conn, err := client.Connect(s.patient(), s.Name,
		client.Options{ConnName: s.ConnName(), Channel: rig.Channel, Reconnect: client.ReconnectSame})
	must(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (s *site) patient() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	s.t.Cleanup(cancel)
	return ctx
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// do runs commands, one a line, which must succeed.
func (s *site) do(format string, args ...any) {
	s.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(fmt.Sprintf(format, args...))) {
		_, err := s.conn.MQSC(s.patient(), strings.TrimSpace(line))
		must(s.t, err)
	}
}

// says returns what a command prints, whether or not it succeeds.
func (s *site) says(command string) string {
	result, _ := s.conn.MQSC(s.patient(), command) // the lines say why it has failed
	return strings.Join(result.Lines, "\n")
}

// await waits until a command prints every text.
func (s *site) await(command string, texts ...string) {
	s.t.Helper()
	var output string
	defer func() {
		if s.t.Failed() {
			s.t.Logf("%s on %s:\n%s", command, s.Name, output)
		}
	}()
	rig.Eventually(s.t, fmt.Sprintf("%s shows %q", command, texts), func() bool {
		output = s.says(command)
		for _, text := range texts {
			if !strings.Contains(output, text) {
				return false
			}
		}
		return true
	})
}

func (s *site) status(channel string, texts ...string) {
	s.t.Helper()
	s.await("DISPLAY CHSTATUS("+channel+") ALL", texts...)
}

func contains(t testing.TB, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("%q is missing from:\n%s", text, output)
		}
	}
}

func (s *site) send(queue, qmgr string, m *client.Message) client.ID {
	s.t.Helper()
	id, err := s.conn.Put1(s.patient(), queue, qmgr, m, client.PutOptions{})
	must(s.t, err)
	return id
}

func (s *site) put(queue string, bodies ...string) {
	s.t.Helper()
	for _, body := range bodies {
		s.send(queue, "", &client.Message{Body: []byte(body), Persistence: client.Persistent})
	}
}

func (s *site) get(queue string) *client.Message {
	s.t.Helper()
	q, err := s.conn.Open(s.patient(), queue, client.OpenOptions{Input: true})
	must(s.t, err)
	m, err := q.Get(context.Background(), client.GetOptions{Wait: rig.Patience})
	must(s.t, err)
	must(s.t, q.Close(s.patient()))
	return m
}

func (s *site) expect(queue string, bodies ...string) {
	s.t.Helper()
	for _, want := range bodies {
		if got := string(s.get(queue).Body); got != want {
			s.t.Fatalf("%s on %s has %.40q, want %.40q", queue, s.Name, got, want)
		}
	}
}

// link defines the channel FROM.TO by way of an address, and does not start it.
func link(from, to *site, address, attrs string) (channel string) {
	from.t.Helper()
	channel = from.Name + "." + to.Name
	to.do("DEFINE CHANNEL(%s) CHLTYPE(RCVR) MRRTY(0)", channel)
	from.do(`DEFINE QLOCAL(%[2]s) USAGE(XMITQ) MAXDEPTH(999999999)
		DEFINE CHANNEL(%[1]s) CHLTYPE(SDR) XMITQ(%[2]s) CONNAME('%[3]s') SHORTTMR(1) SHORTRTY(999) %[4]s`, channel, to.Name,
		address, attrs)
	return channel
}

// pair returns A, whose OUT leads to IN on B by the channel A.B, which has not been started.
func pair(t testing.TB, attrs string) (a, b *site) {
	a, b = start(t, "A"), start(t, "B")
	link(a, b, b.ConnName(), attrs)
	a.do("DEFINE QREMOTE(OUT) RNAME(IN) RQMNAME(B)")
	b.do("DEFINE QLOCAL(IN) MAXDEPTH(999999999)")
	return a, b
}
