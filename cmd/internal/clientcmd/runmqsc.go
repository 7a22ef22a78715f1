package clientcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/version"
)

// The exit codes of runmqsc.
const (
	mqscSomeFailed = 10
	mqscNotRun     = 20
)

var runmqsc = cli.Command{
	Name:      "runmqsc",
	Usage:     "[-c] [-e] [-v] [-f FILE] [-u USER] [-w SECONDS] [QMGR]",
	Summary:   "Run MQSC commands from standard input or a file.",
	UsageCode: mqscNotRun,
	Help: `The exit code is 0 if every command succeeded, 10 if some did not, and 20 if the script could
not be run to its end. At a terminal, Tab completes, the arrow keys recall, and END leaves.`,
	Run: runRunmqsc,
}

func runRunmqsc(ctx context.Context, call *cli.Call) error {
	remote := call.Flags.Bool("c", false, "connect as a client, by MQSERVER or a channel table")
	quiet := call.Flags.Bool("e", false, "do not echo the commands")
	verify := call.Flags.Bool("v", false, "only check the commands; needs no queue manager")
	file := call.Flags.String("f", "", "read the commands from `FILE`")
	wait := call.Flags.Uint("w", 0, "give up if a command is not answered within `SECONDS`")
	user := call.Flags.String("u", "", userFlagHelp)
	args, err := call.Parse(0, 1)
	switch {
	case err != nil:
		return err
	case *wait > 999999:
		return call.Usagef("-w takes at most 999999 seconds")
	}
	who, err := readLogin(call, *user)
	if err != nil {
		return call.Usagef("%v", err)
	}
	input := call.Stdin
	if call.Given("f") {
		f, err := os.Open(*file)
		if err != nil {
			return cli.Exit(mqscNotRun, fmt.Errorf("runmqsc: cannot read the script: %w", err))
		}
		defer f.Close()
		input = f
	}
	s := &mqscSession{out: call.Stdout, echo: !*quiet, wait: time.Duration(*wait) * time.Second}
	s.printf("%s %s MQSC\n", version.Product, version.Number)
	if *verify {
		s.printf("Checking MQSC without running it.\n\n\n")
		return s.finish(s.run(ctx, input))
	}
	name := append(args, "")[0]
	if s.conn, err = client.Connect(ctx, name,
		who.into(client.Options{Local: !*remote, Reconnect: client.ReconnectOff})); err != nil {
		s.printf("%s\n\n", connectFailure(err))
		return s.finish(err)
	}
	defer s.conn.Close()
	s.printf("Starting MQSC for queue manager %s.\n\n\n", s.conn.QueueManager())
	return s.finish(s.run(ctx, input))
}

// connectFailure returns the message by which scripts know why there is no connection.
func connectFailure(err error) string {
	switch client.ReasonOf(err) {
	case client.ErrQueueManagerName:
		return "AMQ8118E: Troika queue manager does not exist."
	case client.ErrNotAuthorized, client.ErrPasswordProtection:
		return "AMQ8135E: Not authorized."
	case client.ErrHostNotAvailable:
		return "AMQ9202E: Remote host not available, retry later."
	case client.ErrUnknownChannel:
		return "AMQ9520E: Channel not defined remotely."
	case client.ErrChannelNotAvailable:
		return "AMQ9558E: The remote channel is not currently available."
	case client.ErrStandby:
		return "AMQ8478E: Standby queue manager. Run runmqsc on the active instance, or use -c."
	default:
		return "AMQ8146E: Troika queue manager not available."
	}
}

// An mqscSession runs one script and counts what became of its commands.
type mqscSession struct {
	conn *client.Conn // nil when only checking
	out  io.Writer
	echo bool
	wait time.Duration

	read, malformed, failed int
	outErr                  error
}

func (s *mqscSession) printf(format string, args ...any) {
	if _, err := fmt.Fprintf(s.out, format, args...); err != nil && s.outErr == nil {
		s.outErr = fmt.Errorf("cannot write the report: %w", err)
	}
}

func (s *mqscSession) printLines(lines []string) {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(mqsc.Printable(line) + "\n")
	}
	s.printf("%s", text.String())
}

func (s *mqscSession) echoLine(line string, first bool) {
	if first {
		s.printf("%6d : %s\n", s.read+1, mqsc.Printable(line))
	} else {
		s.printf("       : %s\n", mqsc.Printable(line))
	}
}

// run returns an error if the script could not be run to its end.
func (s *mqscSession) run(ctx context.Context, input io.Reader) error {
	script, interactive := s.terminalScript(ctx, input)
	if !interactive {
		script = mqsc.NewScript(mqsc.NewLineReader(input))
		if s.echo {
			script.Echo = s.echoLine
		}
	}
	for s.outErr == nil {
		statement, err := script.Next()
		switch {
		case errors.Is(err, io.EOF) || err == nil && statement.Ends():
			return nil
		case err != nil:
			return fmt.Errorf("cannot read the script: %w", err)
		}
		s.read++
		s.printLines((&mqsc.Result{Messages: statement.Warnings}).Lines())
		malformed := s.malformed
		if err := s.execute(ctx, statement); err != nil {
			s.failed++
			return fmt.Errorf("the command on line %d may or may not have taken effect, and nothing after it was run: %w",
				statement.Line, err)
		}
		if s.malformed > malformed && !interactive {
			s.printf("The command starts on line %d.\n", statement.Line)
		}
	}
	return nil
}

func (s *mqscSession) execute(ctx context.Context, statement mqsc.Statement) error {
	var local *mqsc.Result
	switch {
	case statement.Err != nil:
		local = statement.Err.Result()
	case s.conn == nil:
		local = mqsc.Verify(statement.Text)
	}
	if local != nil {
		s.printLines(local.Lines())
		if local.Outcome == mqsc.Malformed {
			s.malformed++
		}
		return nil
	}
	if s.wait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.wait)
		defer cancel()
	}
	result, err := s.conn.MQSC(ctx, statement.Text)
	s.printLines(result.Lines)
	switch {
	case result.SyntaxError:
		s.malformed++
	case errors.Is(err, client.ErrCommandFailed):
		s.failed++
	case err != nil:
		s.printf("AMQ8145E: Connection broken.\n")
		return err
	}
	return nil
}

// finish prints the summary and returns the exit code.
func (s *mqscSession) finish(cause error) error {
	s.printCount(s.read, "No MQSC commands read.", "One MQSC command read.", "MQSC commands read.")
	s.printCount(s.malformed, "No commands have a syntax error.", "One command has a syntax error.",
		"commands have a syntax error.")
	s.printCount(s.failed, "All valid MQSC commands were processed.",
		"One valid MQSC command could not be processed.", "valid MQSC commands could not be processed.")
	cause = errors.Join(cause, s.outErr)
	switch {
	case cause != nil:
		return cli.Exit(mqscNotRun, fmt.Errorf("runmqsc: %w", cause))
	case s.malformed+s.failed > 0:
		return cli.Exit(mqscSomeFailed, nil)
	}
	return nil
}

func (s *mqscSession) printCount(n int, none, one, several string) {
	switch n {
	case 0:
		s.printf("%s\n", none)
	case 1:
		s.printf("%s\n", one)
	default:
		s.printf("%d %s\n", n, several)
	}
}
