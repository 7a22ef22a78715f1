package mqi

import (
	"bytes"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

func TestMQSERVER(t *testing.T) {
	for server, want := range map[string]string{
		"APP/TCP/a(1),b":         "APP a:1 b:1414",
		" 'APP/tcp/a(1) , b(2)'": "APP a:1 b:2",
		"A/B/TCP/::1(3)":         "A/B [::1]:3",
		"":                       "set MQSERVER",
		"APP/a(1)":               "not of the form",
		"APP/LU62/a":             "not of the form",
		"/TCP/a":                 "not of the form",
		"APP/TCP/a(port)":        "MQSERVER",
	} {
		t.Setenv("MQSERVER", server)
		d, err := newDialer("", Options{})
		if err != nil && !strings.Contains(err.Error(), want) ||
			err == nil && d.directory.entry.Name+" "+strings.Join(d.directory.entry.Addresses, " ") != want {
			t.Errorf("%q gave %+v, %v; want %s", server, d, err, want)
		}
	}
}

func TestWhenASearchGivesUp(t *testing.T) {
	down, replica, other, refused := mq.HostNotAvailable, mq.StandbyQMgr, mq.QMgrNameError, mq.NotAuthorized
	unavailable, full := mq.QMgrNotAvailable, mq.ChannelNotAvailable
	for _, c := range []struct {
		errs                []error
		elapsed             time.Duration
		waitForActive, want bool
		reason              mq.Reason
	}{
		{errs: []error{down, down}, want: true, reason: down},
		{errs: []error{down, nil}, reason: down},
		{errs: []error{replica}, want: true, reason: replica},
		{errs: []error{down, replica, replica}, reason: replica},
		{errs: []error{down, replica, replica}, elapsed: electionWait, want: true, reason: replica},
		{errs: []error{replica, unavailable, replica}, elapsed: electionWait, want: true, reason: unavailable},
		{errs: []error{replica, full, replica}, want: true, reason: full},
		{errs: []error{replica, other, replica}, want: true, reason: other},
		{errs: []error{nil, refused}, waitForActive: true, want: true, reason: refused},
		{errs: []error{down, other}, waitForActive: true, elapsed: time.Hour, reason: other},
		{errs: []error{other, other}, waitForActive: true, want: true, reason: other},
	} {
		if got, reason := shouldGiveUp(c.errs, c.elapsed, c.waitForActive), summarize(c.errs).Reason; got != c.want ||
			reason != c.reason {
			t.Errorf("%+v: gives up %v with %v", c, got, reason)
		}
	}
}

// A script is a socket that says what it was given, and listens to nothing.
type script struct {
	net.Conn
	io.Reader
}

func (s script) Read(p []byte) (int, error) { return s.Reader.Read(p) }
func (script) Write(p []byte) (int, error)  { return len(p), nil }
func (script) Close() error                 { return nil }

// FuzzAnswers checks that whatever a server sends, each call under way ends with an outcome.
func FuzzAnswers(f *testing.F) {
	for _, kind := range []wire.Type{
		wire.TypePut.Reply(), wire.TypeResult, wire.TypeDetail, wire.TypeDeliver, wire.TypeSettled, wire.TypeEnded,
		wire.TypeLeave, wire.TypeStatus,
		wire.TypeOutcome, wire.TypeMove,
	} {
		f.Add(uint8(kind), uint8(1), append([]byte{1, 0, 0, 0}, make([]byte, 40)...))
	}
	f.Fuzz(func(t *testing.T, kind, sequence uint8, body []byte) {
		body = body[:min(len(body), 1000)]
		segment := append([]byte("TSH \x00\x00"), byte((28+len(body))>>8), byte(28+len(body)), 2, kind, 0x30, 0, sequence)
		segment = append(append(segment, make([]byte, 15)...), body...)
		l := newLink(script{Reader: bytes.NewReader(segment)}, "server")
		l.maxMessage = 1
		c := &Conn{dialer: &dialer{}, sessions: &sessionGroup{}, link: l,
			consumers: consumerSet{byID: map[wire.ConsumerID]*Consumer{}}}
		q := &Queue{conn: c}
		c.consumers.byID[1] = &Consumer{queue: q, id: 1, link: l,
			receive: func(*mq.Descriptor, []byte) *Delivery { return new(Delivery) }}
		confirm := new(Confirm)
		if err := q.PutAsync(t.Context(), &Put{}, confirm); err != nil {
			t.Fatal(err)
		}
		c.receive(l)
		c.endMove(l)
		c.lose(l)
		// The same segment then answers a Resume.
		result := append([]byte("TSH \x00\x00\x00\x30\x02"), byte(wire.TypeResult), 0x30)
		next := newLink(script{Reader: bytes.NewReader(append(append(segment, result...), make([]byte, 37)...))}, "server")
		defer next.abort(io.EOF)
		resumeReport, err := next.readResumeReport()
		if err != nil {
			resumeReport = emptyResumeReport(err)
		}
		c.resolve(l, nil, resumeReport)
		if !confirm.call.finished.Load() || errors.Is(confirm.call.err, errRetry) || c.window.puts != 0 {
			t.Fatalf("the put was left with %v", confirm.call.err)
		}
	})
}
