package control

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"syscall"
	"time"

	"github.com/troika-mq/troika/internal/layout"
)

const (
	// statusTimeout is how long a frozen instance can hold up a question.
	statusTimeout = 2 * time.Second
	// stopTimeout leaves an instance time to ask its peers whether it may stop.
	stopTimeout = 15 * time.Second
)

// ErrNotRunning means that no process serves the instance's control socket.
var ErrNotRunning = errors.New("the instance is not running")

// Inspect returns the status of an instance, running or not. One that does not answer within two
// seconds is NotAvailable.
func Inspect(ctx context.Context, qm layout.QueueManager) Status {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	status, err := ask(ctx, qm, request{Verb: verbStatus}, nil)
	if err != nil && ctx.Err() == nil {
		// An instance that ends during a question refuses the next one.
		status, err = ask(ctx, qm, request{Verb: verbStatus}, nil)
	}
	if err == nil {
		return status
	}
	status, readErr := readState(qm)
	switch {
	case readErr != nil || !errors.Is(err, ErrNotRunning):
		status.State = NotAvailable
	case !status.State.Ended():
		status.State, status.PID = EndedUnexpectedly, 0
	}
	return status
}

// RequestStop tells an instance to end, and returns its status once it has agreed. The error may
// be ErrNotRunning or a *Refusal.
func RequestStop(ctx context.Context, qm layout.QueueManager, stop Stop) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	return ask(ctx, qm, request{Verb: verbStop, Stop: stop}, nil)
}

func ask(ctx context.Context, qm layout.QueueManager, req request, out io.Writer) (Status, error) {
	conn, err := layout.Dial(ctx, qm.ControlSocket())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return Status{}, ErrNotRunning
	}
	if err != nil {
		return Status{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	answer, err := exchange(conn, req, out)
	switch {
	case err != nil && ctx.Err() != nil:
		return Status{}, fmt.Errorf("the instance does not answer: %w", ctx.Err())
	case err != nil:
		return Status{}, err
	case answer.Version != protocolVersion:
		return Status{}, fmt.Errorf(
			"the instance speaks control protocol %d and this command %d: use the commands of the release that runs",
			answer.Version, protocolVersion)
	case answer.Refusal != nil:
		return Status{}, answer.Refusal
	}
	return answer.Status, nil
}

func exchange(conn net.Conn, req request, out io.Writer) (answer reply, err error) {
	req.Version = protocolVersion
	if err := json.NewEncoder(conn).Encode(req); err != nil {
		return answer, fmt.Errorf("the instance does not answer: %w", err)
	}
	in := bufio.NewReader(conn)
	if req.Verb == verbJob {
		if err := copyPieces(out, in); err != nil {
			return answer, err
		}
	}
	if err := json.NewDecoder(io.LimitReader(in, maxMessage)).Decode(&answer); err != nil {
		return answer, fmt.Errorf("the instance does not answer: %w", err)
	}
	return answer, nil
}
