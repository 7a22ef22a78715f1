package mca

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unicode"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/internal/wire"
)

const (
	// bindTimeout bounds each step of making a connection, and the silence until it is bound.
	bindTimeout = 10 * time.Second
	// longestHeartbeat stands in for a longer HBINT, so that a dead host is noticed in seconds.
	longestHeartbeat = 5 * time.Second
	// closeTimeout is how long the other end has to take the last segment.
	closeTimeout = time.Second
	// maxBacklog is how much a sender queues for the network before it waits.
	maxBacklog = 1 << 20
	// maxText bounds the text in an End.
	maxText = 1024
)

// A link is one connection between two queue managers.
type link struct {
	conn   net.Conn
	source io.Reader
	in     *wire.Reader
	out    *wire.Writer

	silence    time.Duration // zero is no limit
	received   atomic.Uint64
	heartbeats sync.WaitGroup
	closing    chan struct{}
	once       sync.Once

	negotiated
}

// negotiated holds the settings that the two ends have agreed on, and who the other end is.
type negotiated struct {
	partner, address, product string
	bind                      wire.Bind
	partnerCCSID              int32
	maxMessage                int
	heartbeat                 time.Duration
	security                  pki.Security
}

func (t *negotiated) fast() bool { return t.bind.Options&wire.BindFast != 0 }

func newLink(conn net.Conn, source io.Reader, out *wire.Writer) *link {
	l := &link{conn: conn, source: source, out: out, silence: bindTimeout, closing: make(chan struct{})}
	l.in = wire.NewReader(l, wire.SmallLimit)
	return l
}

func (l *link) Read(p []byte) (int, error) {
	var deadline time.Time
	if l.silence > 0 {
		deadline = time.Now().Add(l.silence)
	}
	_ = l.conn.SetReadDeadline(deadline) // the read fails too
	n, err := l.source.Read(p)
	l.received.Add(uint64(n))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("AMQ9259E: the other end has been silent for %v", l.silence)
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, net.ErrClosed):
		err = errBroken
	}
	return n, err
}

var errBroken = errors.New("AMQ9209E: the connection was closed")

// run applies the negotiated settings. From then on each end sends heartbeats, whatever else it is doing.
func (l *link) run() {
	l.in.Limit = max(l.maxMessage, wire.MaxCommand) + wire.CallOverhead
	l.silence = 0
	if l.heartbeat == 0 {
		return
	}
	beat := min(l.heartbeat, longestHeartbeat)
	l.silence = 2*beat + time.Second
	l.heartbeats.Go(func() {
		ticker := time.NewTicker(beat)
		defer ticker.Stop()
		for {
			select {
			case <-l.closing:
				return
			case <-ticker.C:
				if l.out.Backlog() == 0 {
					l.queue(wire.TypeHeartbeat, nil, nil)
				}
				l.out.FlushAsync() // An open batch's messages may be waiting, and serve as well.
			}
		}
	})
}

type coder interface{ Code(*wire.Codec) }

// queue adds a segment to what is waiting to be written.
func (l *link) queue(t wire.Type, v coder, tail []byte) {
	codec := l.out.Begin(wire.Header{Shape: wire.Plain, Order: wire.LittleEndian, Type: t})
	if v != nil {
		v.Code(codec)
	}
	l.out.End(tail)
}

// send does not wait for the network. A failure shows when the answer is read.
func (l *link) send(t wire.Type, v coder, tail []byte) {
	l.queue(t, v, tail)
	l.out.FlushAsync()
}

// next reads the next segment that is no heartbeat. The end of the channel is an error.
func (l *link) next(f *wire.Frame) error {
	for {
		if err := l.in.Next(f); err != nil {
			return err
		}
		switch f.Type {
		case wire.TypeHeartbeat:
		case wire.TypeStatus, wire.TypeEnd:
			end := &channelEnd{remote: true}
			text, err := decode(f, f.Type, &end.code)
			if err != nil {
				return err
			}
			end.text = printable(text[:min(len(text), maxText)])
			return end
		default:
			return nil
		}
	}
}

// expect reads a segment that must be of one type, and returns its tail.
func (l *link) expect(t wire.Type, v coder) ([]byte, error) {
	var f wire.Frame
	if err := l.next(&f); err != nil {
		return nil, err
	}
	return decode(&f, t, v)
}

func decode(f *wire.Frame, t wire.Type, v coder) ([]byte, error) {
	if f.Type != t {
		return nil, protocolError("a segment of type %#x where %#x belongs", uint8(f.Type), uint8(t))
	}
	codec := f.Decoder()
	if v != nil {
		v.Code(&codec)
	}
	return codec.Bytes(), codec.Err()
}

// close tells the other end why, unless that is where the reason came from, and closes the connection.
func (l *link) close(reason error) {
	l.once.Do(func() {
		close(l.closing)
		end, ok := errors.AsType[*channelEnd](reason)
		if !ok {
			end = &channelEnd{code: wire.StatusChannelUnavailable, text: reason.Error()}
		}
		if !end.remote {
			l.queue(wire.TypeEnd, &end.code, []byte(end.text[:min(len(end.text), maxText)]))
			ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
			defer cancel()
			_ = l.out.WaitBelow(ctx, 0) // the other end then sees a broken connection
		}
		l.out.Close()
		l.heartbeats.Wait()
	})
}

// A channelEnd is why one end closes a channel, as it tells the other.
type channelEnd struct {
	code   wire.StatusCode
	text   string
	remote bool
}

func (e *channelEnd) Error() string {
	switch {
	case !e.remote:
		return e.text
	case e.text != "":
		return "the other end says: " + e.text
	case statusTexts[e.code] != "":
		return statusTexts[e.code]
	default:
		return fmt.Sprintf("AMQ9503E: the other end has refused the channel with status %d", e.code)
	}
}

// statusTexts explain the refusals that come without a text.
var statusTexts = map[wire.StatusCode]string{
	wire.StatusNoChannel:        "AMQ9520E: the channel is not defined at the other end",
	wire.StatusWrongChannelType: "AMQ9547E: the channel at the other end is not of a type between queue managers",
	wire.StatusEnding:           "AMQ9557E: the other queue manager is ending",
	wire.StatusStandby:          "AMQ9487E: that instance is not the active one",
	wire.StatusCipherSpec: "AMQ9631E: the two ends' SSLCIPH or CERTLABL do not go together; " +
		"the other end's error log says how",
	wire.StatusPeerName:          "AMQ9636E: this queue manager's certificate does not match the other end's SSLPEER",
	wire.StatusClientCertificate: "AMQ9637E: the other end wants a certificate, and this queue manager has sent none",
}

var (
	errFinished = &channelEnd{text: "the channel has ended normally"}
	errStopped  = &channelEnd{code: wire.StatusClosedByUser, text: "AMQ9528E: the channel has been stopped"}
	errEnding   = &channelEnd{code: wire.StatusEnding, text: "AMQ9542W: the queue manager is ending"}
	errReplaced = &channelEnd{code: wire.StatusChannelUnavailable,
		text: "AMQ9514E: a newer connection has taken the channel over"}
)

func refusal(code wire.StatusCode, format string, args ...any) error {
	return &channelEnd{code: code, text: fmt.Sprintf(format, args...)}
}

func protocolError(format string, args ...any) error {
	return refusal(wire.StatusProtocolError, "AMQ9504E: protocol error: "+format, args...)
}

// endedNormally reports whether a channel has ended because it had nothing more to do.
func endedNormally(err error) bool {
	end, ok := errors.AsType[*channelEnd](err)
	return ok && end.code == 0
}

// printable replaces control characters, so that another queue manager's text cannot forge lines in our log.
func printable(text []byte) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, string(text))
}
