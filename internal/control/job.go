package control

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/troika-mq/troika/internal/layout"
)

// A Task is a kind of Job.
type Task string

// The tasks. Only administrators may ask for them.
const (
	Switch     Task = "switch"
	SafeToStop Task = "safe-to-stop"
	Replace    Task = "replace"
	Force      Task = "force"
	Verify     Task = "verify"
	Backup     Task = "backup"
	Release    Task = "release"
	Image      Task = "image"
)

// A Job is a piece of an operator's work that a running instance carries out.
type Job struct {
	Task Task `json:"task"`
	// Check asks only whether a Replace or a Force would be accepted.
	Check bool `json:"check,omitempty"`
	// Instance is the one to Switch to or to Replace, and Address its new host:port.
	Instance string `json:"instance,omitempty"`
	Address  string `json:"address,omitempty"`
	// An Image is refused unless an object of Type, which may be a family, matches Name. Without a
	// Type it is not.
	Type string `json:"type,omitempty"`
	Name string `json:"name,omitempty"`

	User       UserChange `json:"user,omitzero"`
	Resolution Resolution `json:"resolution,omitzero"`
}

// StallTimeout is how long an instance waits for the caller to take a piece of a job's output.
const StallTimeout = 30 * time.Second

// A job's output comes in pieces before its reply. A piece of length zero ends it.
//
//	+---------------------+------+-----+---+-------+
//	| length (big endian) | data | ... | 0 | reply |
//	| 4 bytes             |      |     |   |       |
//	+---------------------+------+-----+---+-------+
const maxPiece = 1 << 20

type pieceWriter struct{ conn net.Conn }

func (w pieceWriter) Write(p []byte) (n int, err error) {
	for n < len(p) {
		piece := p[n:min(n+maxPiece, len(p))]
		if err := w.piece(piece); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

func (w pieceWriter) piece(p []byte) error {
	if err := w.conn.SetWriteDeadline(time.Now().Add(StallTimeout)); err != nil {
		return err
	}
	_, err := (&net.Buffers{binary.BigEndian.AppendUint32(nil, uint32(len(p))), p}).WriteTo(w.conn)
	if err != nil {
		_ = w.conn.Close() // Nothing can follow half a piece.
	}
	return err
}

var errCutShort = errors.New(
	"the instance broke off, because it is ending or had to wait too long for this command: see its error log")

// copyPieces copies a job's output, and leaves r at the reply.
func copyPieces(out io.Writer, r *bufio.Reader) error {
	var piece []byte
	for {
		var length uint32
		if first, err := r.Peek(1); err == nil && first[0] == '{' {
			return nil // The request was refused before it was known to be a job.
		}
		if err := binary.Read(r, binary.BigEndian, &length); err != nil {
			return errCutShort
		}
		if length == 0 {
			return nil
		}
		if length > maxPiece {
			return fmt.Errorf("the instance sent a piece of %d bytes, and the most is %d", length, maxPiece)
		}
		piece = append(piece[:0], make([]byte, length)...)
		if _, err := io.ReadFull(r, piece); err != nil {
			return errCutShort
		}
		if _, err := out.Write(piece); err != nil {
			return err
		}
	}
}

// Request has an instance carry out a job, copies the job's output to out, and returns the status
// that follows. When ctx ends the job is abandoned. The error may be ErrNotRunning or a *Refusal.
func Request(ctx context.Context, qm layout.QueueManager, job Job, out io.Writer) (Status, error) {
	// A job may take any time, so find out first that the instance is not frozen.
	probe, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	if _, err := ask(probe, qm, request{Verb: verbStatus}, nil); err != nil {
		return Status{}, err
	}
	return ask(ctx, qm, request{Verb: verbJob, Job: job}, out)
}

// serveJob runs a job until it is done, its caller has gone, or ctx has ended.
func serveJob(ctx context.Context, conn *net.UnixConn, instance Instance, job Job) (*Refusal, error) {
	if err := conn.SetDeadline(time.Time{}); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { // ends when conn is closed
		_, _ = io.CopyN(io.Discard, conn, maxMessage)
		cancel()
	}()
	out := pieceWriter{conn}
	refusal := instance.Do(ctx, conn, job, out)
	return refusal, out.piece(nil)
}

// The tasks behind troika status and troika diag.
const (
	// Overview writes an overview.Work as JSON. A replica asks the active instance for it.
	Overview Task = "overview"
	// Definitions writes the instance's objects as MQSC, without anything that might be secret.
	Definitions Task = "definitions"
	// Stacks writes where the instance's goroutines are, without their arguments.
	Stacks Task = "stacks"
)

// ListProcesses writes a JSON array of Process. It works while the instance is quiescing, when MQSC does not.
const ListProcesses Task = "list-processes"

// A Process is a program on the instance's host that is connected to it.
type Process struct {
	PID         int    `json:"pid"`
	Application string `json:"application"`
	User        string `json:"user"`
}
