package rest

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/daemon/internal/budget"
)

const (
	// bodyCopies is how many times its length a body takes while it is read and converted.
	bodyCopies = 3
	// writePiece is how much is written at a time, so that a slow client is seen to make progress.
	writePiece = 64 << 10
)

// A transfer is one direction of a request, as the budget watches it.
type transfer struct {
	bytes   atomic.Uint64
	blocked atomic.Bool
}

func (t *transfer) progress() (uint64, bool) { return t.bytes.Load(), t.blocked.Load() }

func (t *transfer) do(move func([]byte) (int, error), p []byte) (int, error) {
	t.blocked.Store(true)
	defer t.blocked.Store(false)
	n, err := move(p)
	t.bytes.Add(uint64(n))
	return n, err
}

// A meteredBody charges its request for what has been read, until the request ends.
type meteredBody struct {
	io.ReadCloser
	account *budget.Account
	transfer
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.do(b.ReadCloser.Read, p)
	if ended := b.account.Grow(bodyCopies * n); ended != nil {
		return n, ended
	}
	return n, err
}

// A meteredWriter charges its request for what is being written.
type meteredWriter struct {
	http.ResponseWriter
	account *budget.Account
	transfer
}

func (w *meteredWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *meteredWriter) Write(p []byte) (written int, err error) {
	w.account.Take(len(p))
	defer w.account.Give(len(p))
	for piece := range slices.Chunk(p, writePiece) {
		n, err := w.do(w.ResponseWriter.Write, piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// serveMetered counts a known user's request against the budget.
func (a *API) serveMetered(w http.ResponseWriter, r *Request, handler Handler) error {
	if a.config.Budget == nil {
		return handler(w, r)
	}
	body, writer := &meteredBody{ReadCloser: r.Body}, &meteredWriter{ResponseWriter: w}
	ctx, cancel := context.WithCancel(r.Context())
	var finishing sync.Mutex // The writer must not be used once the handler has returned.
	r.memory = a.config.Budget.Open(ctx, budget.Peer{
		Receiving: body.progress, Sending: writer.progress,
		Abort: func(cause error) {
			finishing.Lock()
			defer finishing.Unlock()
			if ctx.Err() == nil {
				a.config.Warn("An HTTP request was ended.", "address", r.Address, "user", r.User, "cause", cause)
				socket := http.NewResponseController(w)
				_, _ = socket.SetReadDeadline(time.Now()), socket.SetWriteDeadline(time.Now()) // It may be closed.
			}
		},
	})
	defer func() {
		finishing.Lock()
		defer finishing.Unlock()
		cancel()
		r.memory.Close()
	}()
	body.account, writer.account = r.memory.In, r.memory.Out
	r.Request = r.WithContext(r.Context()) // a copy, since the server looks at the body that it made
	r.Body = body
	return handler(writer, r)
}
