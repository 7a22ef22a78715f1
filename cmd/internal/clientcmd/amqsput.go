package clientcmd

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/mq"
)

const putHelp = `Each line becomes one message, byte for byte, with the queue's default persistence. At a terminal
or from a pipe, an empty line ends the input. A file that is redirected with < is put whole, but
for the empty lines at its end. `

var amqsput = cli.Command{
	Name: "amqsput", Usage: putUsage, Help: putHelp + exitHelp,
	Summary: "Put lines from standard input on a queue of this host.",
	Run: func(ctx context.Context, call *cli.Call) error {
		return runSample(ctx, call, "AMQSPUT0", local, client.OpenOptions{Output: true}, (*sample).putLines)
	},
}

var amqsputc = cli.Command{
	Name: "amqsputc", Usage: putUsage, Help: putHelp + exitHelp + "\n" + remoteHelp,
	Summary: "Put lines from standard input on a queue, as a client.",
	Run: func(ctx context.Context, call *cli.Call) error {
		return runSample(ctx, call, "AMQSPUT0", remote, client.OpenOptions{Output: true}, (*sample).putLines)
	},
}

var amqsphac = cli.Command{
	Name: "amqsphac", Usage: sampleUsage, Help: remoteHelp, HandlesSignals: true,
	Summary: "Put a numbered message every two seconds, and show reconnections.",
	Run: func(ctx context.Context, call *cli.Call) error {
		return runSample(ctx, call, "AMQSPHAC", reconnecting, client.OpenOptions{Output: true}, (*sample).putNumbered)
	},
}

func (s *sample) putText(ctx context.Context, text []byte) error {
	_, err := s.queue.Put(ctx, &client.Message{Body: text, Format: client.FormatString}, s.put)
	return err
}

// putLines waits for each put, so that after a failure exactly the earlier lines are on the queue.
func (s *sample) putLines(ctx context.Context) error {
	input, wholeFile := bufio.NewReaderSize(s.call.Stdin, 64<<10), isRegularFile(s.call.Stdin)
	for number, next := 1, 1; ; number++ {
		line, err := readMessageLine(input, mq.MaxMessageLength)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("line %d of the input: %w", number, err)
		case len(line) == 0 && wholeFile:
			continue // it is put only if text follows, since scripts end their input with one
		case len(line) == 0:
			if rest, _ := input.Peek(input.Buffered()); len(bytes.TrimSpace(rest)) > 0 {
				fmt.Fprintf(s.call.Stderr, "Line %d is empty, which ends the input: the lines after it were not put. "+
					"To put a whole file, redirect it with < in place of a pipe.\n", number)
			}
			return nil
		}
		for ; next <= number; next++ {
			var text []byte
			if next == number {
				text = line
			}
			if err := s.putText(ctx, text); err != nil {
				return s.failed("MQPUT", fmt.Errorf("line %d of the input: %w", next, err))
			}
		}
	}
}

func isRegularFile(input io.Reader) bool {
	file, ok := input.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// readMessageLine returns a line without its line feed, and io.EOF at the end of the input.
func readMessageLine(input *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	for {
		part, err := input.ReadSlice('\n')
		line = append(line, bytes.TrimSuffix(part, []byte("\n"))...)
		switch {
		case len(line) > limit:
			return nil, fmt.Errorf("it is longer than the longest message, %d bytes", limit)
		case err == nil || errors.Is(err, io.EOF) && len(line) > 0:
			return line, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}

func (s *sample) putNumbered(ctx context.Context) error {
	ticker := time.NewTicker(2 * time.Second)
	defer ticker.Stop()
	for number := 1; ; number++ {
		text := fmt.Appendf(nil, "Message %d", number)
		switch err := s.putText(ctx, text); {
		case err == nil:
			_ = s.printf("message <%s>\n", text)
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, client.ErrCallInterrupted): // sending it again could repeat it
			_ = s.printf("MQPUT ended with reason code %d: <%s> may or may not be on the queue\n",
				client.ErrCallInterrupted, text)
		default:
			return s.failed("MQPUT", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}
