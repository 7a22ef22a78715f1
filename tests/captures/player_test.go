//go:build samples

package captures

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

// A player sends what the client of a capture sent, to a Troika that is set up like the recorded server.
type player struct {
	*testing.T
	*rig.Group
	name     string
	sockets  map[uint16]net.Conn
	tags     map[string][]byte // the generated tags: ours by the recorded ones
	dynamic  string            // the last dynamic queue
	puts     [][]byte          // the data that the client has put
	compared int
}

// The recorded passwords are scrambled, so they are not checked, and MCAUSER gives the user.
const setup = `
ALTER QMGR CHLAUTH(DISABLED) CONNAUTH(' ') CCSID(819) DEADQ(DEV.DEAD.LETTER.QUEUE)
DEFINE CHANNEL(APP.SVRCONN) CHLTYPE(SVRCONN) MCAUSER('%s') REPLACE
DEFINE CHANNEL(ADMIN) CHLTYPE(SVRCONN) MCAUSER('mqm')
DEFINE QLOCAL(UNIFORM.QUEUE)
STOP CMDSERV
SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(CONNECT,INQ)
SET AUTHREC OBJTYPE(QUEUE) PROFILE('**') PRINCIPAL('app') AUTHADD(PUT,GET,INQ,DSP)
`

func newPlayer(t *testing.T, name, user string) *player {
	p := &player{T: t, Group: rig.Start(t, rig.Options{Single: true, Name: name}), name: name,
		sockets: map[uint16]net.Conn{}, tags: map[string][]byte{}}
	p.MQSC(fmt.Sprintf(setup, user))
	return p
}

func (p *player) ok(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *player) socket(port uint16) net.Conn {
	if p.sockets[port] == nil {
		conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", p.Instances[0].Port))
		p.ok(err)
		p.Cleanup(func() { conn.Close() })
		p.sockets[port] = conn
	}
	p.ok(p.sockets[port].SetDeadline(time.Now().Add(time.Minute)))
	return p.sockets[port]
}

func (p *player) play(steps []step) {
	p.Helper()
	for _, s := range steps {
		if s.fromServer {
			p.expect(s)
		} else {
			p.send(s)
		}
	}
}

// send changes nothing but a tag that the server has generated.
func (p *player) send(s step) {
	data := segment(bytes.Clone(s.segment))
	switch body := data.body(); s.kind() {
	case typeConnect:
		ours := p.tags[string(body[276:404])]
		copy(body[148:], ours)
		copy(body[276:], ours)
	case typePut:
		length := 16 + 324 + 40*(s.word(20)-1) + 152
		p.puts = append(p.puts, body[length+4:][:s.word(length)])
	}
	conn := p.socket(s.port)
	_, err := conn.Write(data)
	p.ok(err)
	if closesChannel := data[data.start()-18]&0x08 != 0; closesChannel {
		if rest, err := io.ReadAll(conn); err != nil || len(rest) > 0 {
			p.Fatalf("frame %d closes the channel, and then came % x, %v", s.frame, rest, err)
		}
	}
}

func (p *player) expect(s step) {
	p.Helper()
	if s.kind() == typeAsyncMessage {
		p.reply(s.segment)
	}
	conn, ours := p.socket(s.port), make(segment, 8)
	_, err := io.ReadFull(conn, ours)
	if err == nil {
		ours = slices.Concat(ours, make(segment, be.Uint32(ours[4:])-8))
		_, err = io.ReadFull(conn, ours[8:])
	}
	if err == nil {
		err = difference(ours, s.segment)
	}
	if err != nil {
		p.Fatalf("frame %d: %v", s.frame, err)
	}
	if name := madeQueue(ours); name != "" {
		p.dynamic = name
	}
	if s.kind() == typeConnected {
		recorded, tag := string(s.body()[276:404]), ours.body()[276:404]
		if before := p.tags[recorded]; before != nil && !bytes.Equal(before, tag) {
			p.Fatalf("frame %d: the tag %q came back as %q", s.frame, before, tag)
		}
		p.tags[recorded] = tag
	}
	p.compared++
}

func (p *player) open(queue string, options client.OpenOptions) (*client.Conn, *client.Queue) {
	conn, err := client.Connect(p.Context(), p.name, client.Options{
		ConnName: fmt.Sprintf("127.0.0.1(%d)", p.Instances[0].Port), Channel: "ADMIN", SilenceLimit: time.Minute,
	})
	p.ok(err)
	q, err := conn.Open(p.Context(), queue, options)
	p.ok(err)
	return conn, q
}

// reply stands in for the command server, whose own replies would differ: it puts the message that was recorded.
func (p *player) reply(s segment) {
	at := (55 + int(s.body()[54]) + 3) &^ 3
	md := s.body()[at:]
	text := func(offset, size int) string { return strings.TrimRight(string(md[offset:][:size]), " \x00") }
	when, err := time.Parse("20060102150405.00", text(304, 14)+"."+text(318, 2))
	p.ok(err)
	conn, q := p.open(p.dynamic, client.OpenOptions{Output: true, Context: client.SetAllContext})
	defer conn.Close()
	_, err = q.Put(p.Context(), &client.Message{
		Body: md[364:], Type: client.MessageType(s.word(at + 12)), Encoding: s.word(at + 24), CCSID: s.word(at + 28),
		Format: text(32, 8),
		ID:     client.ID(md[48:]), CorrelID: client.ID(md[72:]), ReplyToQueueManager: text(148, 48), UserID: text(196, 12),
		PutAppType: s.word(at + 272), PutAppName: text(276, 28), PutTime: when,
	}, client.PutOptions{Context: client.SetAllContext})
	p.ok(err)
}

// holdsThePuts checks that the queue has what the client put, and nothing else.
func (p *player) holdsThePuts(queue string, count int) {
	p.Helper()
	conn, q := p.open(queue, client.OpenOptions{Input: true, RawHeaders: true})
	defer conn.Close()
	for i, want := range p.puts {
		m, err := q.Get(p.Context(), client.GetOptions{})
		if err != nil || !bytes.Equal(m.Body, want) {
			p.Fatalf("put %d: %+v, %v", i, m, err)
		}
	}
	if m, err := q.Get(p.Context(), client.GetOptions{}); err == nil || len(p.puts) != count {
		p.Fatalf("%d puts, want %d; after them came %+v", len(p.puts), count, m)
	}
}

func (p *player) hasCompared(want int) {
	p.Helper()
	if p.compared != want {
		p.Fatalf("%d answers were compared, want %d", p.compared, want)
	}
}
