package storage

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/troika-mq/troika/ha/internal/record"
)

// A checkpoint travels, to a replica or into a backup, as frames. Those before the records have
// LSN 0.
//
//	+----------------+----------------------------+-------------------------+
//	| head, as JSON  | the machine's state, split | kept records, LSN order |
//	+----------------+----------------------------+-------------------------+
type streamHead struct {
	Format int
	LSN    uint64
	// StateBytes is the length of the state, and RecordBytes that of the records' frames.
	StateBytes  int
	RecordBytes int64
}

const streamFormat = 1

// prelude returns the frames that come before the records, and the size of the whole stream.
func (c *checkpoint) prelude() ([]byte, int64) { return c.preludeWith(0) }

// preludeWith is prelude for a stream in which so many bytes of frames follow the checkpoint's own.
func (c *checkpoint) preludeWith(added int) ([]byte, int64) {
	head := streamHead{Format: streamFormat, LSN: c.LSN, StateBytes: len(c.State), RecordBytes: int64(added)}
	for _, v := range c.views {
		head.RecordBytes += v.LiveBytes
	}
	b := record.Append(nil, 0, mustJSON(head))
	for state := c.State; len(state) > 0; {
		n := min(len(state), record.MaxData)
		b, state = record.Append(b, 0, state[:n]), state[n:]
	}
	return b, int64(len(b)) + head.RecordBytes
}

// An Export is a checkpoint whose files are held for reading until it is closed.
type Export struct {
	// Size is the length of its stream, and LSN the last record that it reflects.
	Size       int64
	LSN        uint64
	storage    *Storage
	checkpoint *checkpoint
	prelude    []byte
	added      []byte // the frames that a salvage puts after the kept records
	release    func()
}

// Export holds the durable checkpoint.
func (s *Storage) Export() *Export {
	e := &Export{storage: s}
	e.checkpoint, e.release = s.hold()
	e.prelude, e.Size = e.checkpoint.prelude()
	e.LSN = e.checkpoint.LSN
	return e
}

// WriteTo writes the stream. Every record is checked on its way out.
func (e *Export) WriteTo(w io.Writer) (int64, error) {
	n, err := w.Write(e.prelude)
	total := int64(n)
	if err != nil {
		return total, err
	}
	err = e.storage.eachLive(e.checkpoint.views, func(frame record.Frame) error {
		n, err := w.Write(frame)
		total += int64(n)
		return err
	})
	if err != nil || len(e.added) == 0 {
		return total, e.storage.reportDamage(err)
	}
	n, err = w.Write(e.added)
	return total + int64(n), err
}

// Close lets the files go. It may be called more than once.
func (e *Export) Close() error {
	if e.release != nil {
		e.release()
		e.release = nil
	}
	return nil
}

// readStream reads exactly one stream. It presents each record, and returns the rest of the
// checkpoint.
func readStream(r io.Reader, add func(record.Frame) error) (*checkpoint, error) {
	var head streamHead
	frame, err := record.Read(r, nil)
	if err == nil {
		err = json.Unmarshal(frame.Data(), &head)
	}
	if err != nil {
		return nil, streamError(err)
	}
	if head.Format != streamFormat {
		return nil, fmt.Errorf("the checkpoint has format %d, and this release reads format %d: upgrade this instance",
			head.Format, streamFormat)
	}
	c := &checkpoint{progress: progress{LSN: head.LSN}}
	for len(c.State) < head.StateBytes {
		if frame, err = record.Read(r, frame); err != nil {
			return nil, streamError(err)
		}
		c.State = append(c.State, frame.Data()...)
	}
	var last uint64
	for left := head.RecordBytes; left > 0; left -= int64(len(frame)) {
		if frame, err = record.Read(r, frame); err != nil {
			return nil, streamError(err)
		}
		if frame.LSN() <= last || frame.LSN() > head.LSN {
			return nil, fmt.Errorf("the checkpoint has record %d out of order", frame.LSN())
		}
		if err := add(frame); err != nil {
			return nil, err
		}
		last = frame.LSN()
	}
	return c, nil
}

func streamError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the checkpoint ends too early")
	}
	return fmt.Errorf("reading the checkpoint: %w", err)
}

// receive writes the records of a stream straight to kept files.
func (s *Storage) receive(r io.Reader) (*checkpoint, error) {
	var c *checkpoint
	views, err := s.writeKept(func(add func(record.Frame) error) (err error) {
		c, err = readStream(bufio.NewReaderSize(r, 256<<10), add)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.views = views
	return c, nil
}

// Import makes blank storage the only founder of a new group, whose state is that of a stream.
func (s *Storage) Import(r io.Reader, group string) error {
	c, err := s.receive(r)
	if err != nil {
		return err
	}
	return s.found(group, []string{s.Identity().ID()}, c)
}
