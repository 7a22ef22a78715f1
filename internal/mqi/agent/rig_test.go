package agent

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"flag"
	"net"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/wait"
)

func TestMain(m *testing.M) {
	if flag.Parse(); flag.Lookup("test.fuzz").Value.String() != "" {
		os.Exit(m.Run())
	}
	os.Exit(rig.Main(m))
}

// A program stands for the C library: it has an agent, and a queue manager with the persistent queue Q.
type program struct {
	*testing.T
	group   *rig.Group
	control *net.UnixConn
	dir     string
	env     []string
	lastID  uint32
}

func socketPair(t *testing.T, kind int) (ours *net.UnixConn, theirs int) {
	pair, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		ours, err = Adopt(pair[0])
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ours.Close() })
	return ours, pair[1]
}

func newProgram(t *testing.T) *program {
	t.Parallel()
	p := &program{T: t, group: rig.Start(t, rig.Options{Single: true}), dir: t.TempDir()}
	p.group.MQSC("DEFINE QLOCAL(Q) DEFPSIST(YES)\nDEFINE QLOCAL(R)")
	p.env = []string{"MQSERVER=" + p.group.MQServer(), "MQ_OVERRIDE_DATA_PATH=" + p.dir}
	p.startAgent()
	return p
}

func (p *program) startAgent() {
	ended := make(chan error, 1)
	p.Cleanup(func() { p.ok(<-ended) })
	var theirs int
	p.control, theirs = socketPair(p.T, unix.SOCK_SEQPACKET)
	control, err := Adopt(theirs)
	p.ok(err)
	go func() { ended <- Serve(context.Background(), control, func(int) {}) }()
}

func (p *program) ok(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *program) send(kind, id uint32, rights []byte) {
	_, _, err := p.control.WriteMsgUnix(le.AppendUint32(le.AppendUint32([]byte{1, 0, 0, 0}, kind), id), rights, nil)
	p.ok(err)
}

func (p *program) environment() string {
	return strings.Join(append([]string{p.dir, "/opt/payments", "1"}, p.env...), "\x00") + "\x00"
}

func (p *program) awaitStatus(queue, want string) {
	p.Helper()
	wait.Until(p, queue+" has "+want, func() bool {
		return strings.Contains(p.group.MQSC("DISPLAY QSTATUS("+queue+") ALL"), want)
	})
}

// A connection is one socket to the agent.
type connection struct {
	*program
	id     uint32
	socket *net.UnixConn
	in     *bufio.Reader
	// callback is given each CALLBACK, and events holds the reason of each EVENT.
	callback func(cbc *cmqc.MQCBC, r *reply)
	events   []int32
}

func (p *program) attach() *connection {
	socket, theirs := socketPair(p.T, unix.SOCK_STREAM)
	defer unix.Close(theirs)
	p.lastID++
	p.send(kindAttach, p.lastID, unix.UnixRights(theirs))
	return &connection{program: p, id: p.lastID, socket: socket, in: bufio.NewReader(socket)}
}

func cnoWith(options int32) *cmqc.MQCNO {
	cno := cmqc.MQCNO_DEFAULT
	cno.Version, cno.Options = cmqc.MQCNO_CURRENT_VERSION, options
	return &cno
}

func (p *program) connect(options int32) *connection {
	p.Helper()
	c := p.attach()
	c.do(0, verbConnect, p.environment(), "QM1", cnoWith(options))
	return c
}

// A reply is a frame from the agent. Its parts count from 1 in a REPLY, as they do in the protocol.
type reply struct{ request }

func (r *reply) completion() int32 { return int32(le.Uint32(r.part(0))) }
func (r *reply) reason() int32     { return int32(le.Uint32(r.part(0)[4:])) }
func (r *reply) text(i int) string { return string(r.part(i)) }

func structure[T any](r *reply, i int) (value T) { return load(&r.request, i, value) }

// encode returns a request. A part is nil, text, bytes, an int, an int32, a message handle or a structure's address.
func encode(v verb, parts ...any) []byte {
	var f frame
	for _, part := range parts {
		switch part := part.(type) {
		case nil:
			f.add(nil)
		case string:
			f.addText(part)
		case int:
			f.addInteger(int32(part))
		case []byte, []int32, int32, int64:
			data, _ := binary.Append(nil, le, part)
			f.add(data)
		default:
			pointer := reflect.ValueOf(part)
			f.add(unsafe.Slice((*byte)(pointer.UnsafePointer()), pointer.Elem().Type().Size()))
		}
	}
	var out bytes.Buffer
	_ = f.write(&out, uint32(v))
	return out.Bytes()
}

func (c *connection) start(v verb, parts ...any) {
	c.Helper()
	_, err := c.socket.Write(encode(v, parts...))
	c.ok(err)
}

func (c *connection) next() *reply {
	c.Helper()
	r := new(reply)
	c.ok(c.socket.SetReadDeadline(time.Now().Add(rig.Patience)))
	c.ok(r.read(c.in))
	if r.verb == codeEvent {
		c.events = append(c.events, structure[cmqc.MQCBC](r, 1).Reason)
	}
	return r
}

func (c *connection) finish(want int32) *reply {
	c.Helper()
	for {
		switch r := c.next(); r.verb {
		case codeCallback:
			cbc := structure[cmqc.MQCBC](r, 1)
			c.callback(&cbc, r)
			c.start(verbReturn, &cbc)
		case codeReply:
			if want != anyReason && r.reason() != want {
				c.Fatalf("got %v, want %v", mq.Reason(r.reason()), mq.Reason(want))
			}
			return r
		}
	}
}

const anyReason = -1

// do makes a call, which must end with the wanted reason.
func (c *connection) do(want int32, v verb, parts ...any) *reply {
	c.Helper()
	c.start(v, parts...)
	return c.finish(want)
}

func odFor(name string) *cmqc.MQOD {
	od := cmqc.MQOD_DEFAULT
	od.Version = cmqc.MQOD_VERSION_4
	cmqc.SetText(od.ObjectName[:], name)
	return &od
}

const everything = cmqc.MQOO_INPUT_SHARED | cmqc.MQOO_OUTPUT | cmqc.MQOO_BROWSE | cmqc.MQOO_INQUIRE | cmqc.MQOO_SET

func (c *connection) open(name string) int32 {
	c.Helper()
	return c.do(0, verbOpen, everything, odFor(name)).integer(1)
}

func textMD() *cmqc.MQMD {
	md := cmqc.MQMD_DEFAULT
	md.Version = cmqc.MQMD_VERSION_2
	cmqc.SetText(md.Format[:], mq.FormatString)
	return &md
}

func pmoWith(options int32) *cmqc.MQPMO {
	pmo := cmqc.MQPMO_DEFAULT
	pmo.Version, pmo.Options = cmqc.MQPMO_VERSION_3, options
	return &pmo
}

func gmoWith(options int32) *cmqc.MQGMO {
	gmo := cmqc.MQGMO_DEFAULT
	gmo.Version, gmo.Options, gmo.WaitInterval = cmqc.MQGMO_VERSION_4, options, cmqc.MQWI_UNLIMITED
	return &gmo
}

func (c *connection) put(q, options int32, bodies ...string) {
	c.Helper()
	for _, body := range bodies {
		c.do(0, verbPut, q, textMD(), pmoWith(options), body)
	}
}

// holds empties a queue, and checks what was on it.
func (c *connection) holds(q int32, want ...string) {
	c.Helper()
	var got []string
	for {
		r := c.do(anyReason, verbGet, q, textMD(), gmoWith(0), 1000)
		if r.reason() != 0 {
			equal(c, r.reason(), cmqc.MQRC_NO_MSG_AVAILABLE)
			break
		}
		got = append(got, r.text(4))
	}
	equal(c, got, want)
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}
