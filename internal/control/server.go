package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"
)

const (
	// maxConnections bounds the requests that are served at once.
	maxConnections = 256
	// requestTimeout is how long a caller may take to ask, and to read the answer.
	requestTimeout = 2 * time.Second
)

// An Instance is what a control socket controls. Its methods are called concurrently.
type Instance interface {
	Status() Status
	// Stop begins to end the instance for the caller at the other end of conn, or refuses to.
	Stop(ctx context.Context, conn *net.UnixConn, stop Stop) *Refusal
	// Do carries out a job for that caller. A write to out takes at most StallTimeout.
	Do(ctx context.Context, conn *net.UnixConn, job Job, out io.Writer) *Refusal
}

// Serve answers requests until the listener is closed and those in progress are done.
func Serve(listener *net.UnixListener, instance Instance) {
	var serving sync.WaitGroup
	defer serving.Wait()
	open, end := context.WithCancel(context.Background())
	defer end()
	slots := make(chan struct{}, maxConnections)
	for {
		conn, err := listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(50 * time.Millisecond) // Out of file descriptors, until some are closed.
			continue
		}
		select {
		case slots <- struct{}{}:
			serving.Go(func() {
				// A failure costs only this caller its answer.
				_ = serve(open, conn, instance)
				_ = conn.Close()
				<-slots
			})
		default:
			_ = conn.Close()
		}
	}
}

func serve(open context.Context, conn *net.UnixConn, instance Instance) (err error) {
	if err := conn.SetDeadline(time.Now().Add(requestTimeout)); err != nil {
		return err
	}
	req, refusal := readRequest(conn)
	switch {
	case refusal != nil:
	case req.Verb == verbJob:
		if refusal, err = serveJob(open, conn, instance, req.Job); err != nil {
			return err
		}
	case req.Verb == verbStop:
		ctx, cancel := context.WithTimeout(context.Background(), stopTimeout-requestTimeout)
		defer cancel()
		refusal = instance.Stop(ctx, conn, req.Stop)
	}
	answer := reply{Version: protocolVersion, Refusal: refusal}
	if refusal == nil {
		answer.Status = instance.Status()
	}
	if err := conn.SetDeadline(time.Now().Add(requestTimeout)); err != nil {
		return err
	}
	return json.NewEncoder(conn).Encode(answer)
}

func readRequest(r io.Reader) (req request, refusal *Refusal) {
	var fault string
	switch err := json.NewDecoder(io.LimitReader(r, maxMessage)).Decode(&req); {
	case err != nil:
		fault = "the request is not one JSON object"
	case req.Version != protocolVersion:
		fault = fmt.Sprintf("the instance speaks control protocol %d, not %d", protocolVersion, req.Version)
	case req.Verb != verbStatus && req.Verb != verbStop && req.Verb != verbJob:
		fault = fmt.Sprintf("the instance has no request %.40q", req.Verb)
	case req.Stop.Urgency < Controlled || req.Stop.Urgency > Preemptive || req.Stop.Target < 0:
		fault = "the urgency or the target time is out of range"
	default:
		return req, nil
	}
	return req, &Refusal{Kind: BadRequest, Message: fault}
}
