package dumpfile

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/troika-mq/troika/client"
)

const bytesPerLine = 25

// A Layout varies what is written.
type Layout struct {
	TextColumn   bool // beside the hexadecimal data
	NoBanner     bool
	NoDescriptor bool
}

// A Writer writes a file. It buffers, and reports a failure to write at the latest in Flush.
type Writer struct {
	out    *bufio.Writer
	layout Layout
}

// NewWriter starts a file, or a further part of one, for messages from the given queue.
func NewWriter(w io.Writer, layout Layout, queueManager, queue string) *Writer {
	out := bufio.NewWriterSize(w, 64<<10)
	if !layout.NoBanner {
		fmt.Fprintf(out, "%s%s Created:%s\n* Qmgr  = %s\n* Queue = %s\n\n", banner, version, time.Now().Format(time.ANSIC), queueManager, queue)
	}
	return &Writer{out, layout}
}

// Write writes one message.
func (w *Writer) Write(m *client.Message) error {
	if w.layout.NoDescriptor {
		fmt.Fprintln(w.out, "N")
	} else {
		for _, a := range attributes {
			fmt.Fprintf(w.out, "A %s %s\n", a.code, a.write(m))
		}
	}
	for data := range slices.Chunk(m.Body, bytesPerLine) {
		if w.layout.TextColumn {
			fmt.Fprintf(w.out, "X %-*X <%-*s>\n", 2*bytesPerLine, data, bytesPerLine, Visible(data))
		} else {
			fmt.Fprintf(w.out, "X %X\n", data)
		}
	}
	_, err := fmt.Fprintf(w.out, "%s\n\n", endMark)
	return err
}

// End marks the file as whole, and flushes.
func (w *Writer) End() error {
	if !w.layout.NoBanner {
		fmt.Fprintln(w.out, fileEnd)
	}
	return w.Flush()
}

// Restart forgets what is buffered and any failure, after the file has been cut back to a message's end.
func (w *Writer) Restart(file io.Writer) { w.out.Reset(file) }

// Flush passes on all that was written.
func (w *Writer) Flush() error { return w.out.Flush() }

// Visible returns data with a dot for each byte that is not printable ASCII.
func Visible(data []byte) []byte {
	visible := slices.Clone(data)
	for i, c := range visible {
		if c < ' ' || c > '~' {
			visible[i] = '.'
		}
	}
	return visible
}
