// Package cli is the frame around every command: it finds the command by program name or first
// argument, reads flags as MQ administrators type them, prints help, and turns an error into a
// message and an exit code. Commands write only to their Call, so tests can run them in process.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
)

// A Command is one program, or one verb of troika.
type Command struct {
	Name string
	// Usage is the synopsis after the name, such as "[-z] QMGR".
	Usage string
	// Summary says in one line what the command does.
	Summary string
	// Help is optional text that follows the flags in the command's help.
	Help string
	// Verb is set for Troika's own commands, which run only as "troika NAME". The others also
	// answer to their own name.
	Verb bool
	// HandlesSignals has SIGINT and SIGTERM cancel Run's context rather than end the process.
	// A second signal still ends it.
	HandlesSignals bool
	// UsageCode is the exit code for bad arguments. Zero means 2.
	UsageCode int
	// Run does the work. Its error is printed on standard error, and the exit code is 1 unless the
	// error comes from Exit or Call.Usagef.
	Run func(ctx context.Context, call *Call) error

	program     string    // the program that runs it as a verb, if not troika
	subcommands []Command // its verbs or jobs
}

// A Call is one run of a command.
type Call struct {
	// Args are the arguments after the command's name.
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Flags starts empty. The command declares its flags on it and then calls Parse.
	Flags *flag.FlagSet
}

// Printf writes to standard output.
func (c *Call) Printf(format string, args ...any) { fmt.Fprintf(c.Stdout, format, args...) }

// Usagef returns an error for bad arguments, which is printed with the command's synopsis.
func (c *Call) Usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

type usageError struct{ error }

// Exit returns an error that ends the command with code. If cause is nil, nothing is printed.
func Exit(code int, cause error) error { return &exitError{code, cause} }

type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit code %d", e.code)
	}
	return e.cause.Error()
}

func (e *exitError) Unwrap() error { return e.cause }

// Main runs the command that the process's arguments name, and returns its exit code.
func Main(program string, commands []Command) int {
	call := &Call{Args: os.Args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if command, ok := find(commands, filepath.Base(os.Args[0])); ok && !command.Verb {
		if len(call.Args) > 0 && call.Args[0] == completeFlag {
			command.complete(call.Stdout, call.Args[1:])
			return 0
		}
		return command.Execute(context.Background(), call)
	}
	return dispatch(program, commands, call)
}

func dispatch(program string, commands []Command, call *Call) int {
	if len(call.Args) == 0 {
		printCommands(call.Stderr, program, commands)
		return 2
	}
	name, args := call.Args[0], call.Args[1:]
	switch {
	case name == "help" && len(args) == 1:
		name, args = args[0], []string{"--help"}
	case name == "help" || isHelpFlag(name):
		printCommands(call.Stdout, program, commands)
		return 0
	case name == "version" || name == "--version":
		name = "dspmqver"
	case name == completeFlag:
		Command{subcommands: commands}.complete(call.Stdout, args)
		return 0
	case name == "programs":
		printPrograms(call.Stdout, commands)
		return 0
	}
	command, ok := find(commands, name)
	if !ok {
		fmt.Fprintf(call.Stderr, "%s has no command %q: \"%s help\" lists them\n", program, name, program)
		return 2
	}
	call.Args, command.program = args, program
	return command.Execute(context.Background(), call)
}

func find(commands []Command, name string) (Command, bool) {
	i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == name })
	if i < 0 {
		return Command{}, false
	}
	return commands[i], true
}

// Execute runs the command and returns its exit code.
func (c Command) Execute(ctx context.Context, call *Call) int {
	if c.HandlesSignals {
		var restore func()
		ctx, restore = signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
		defer restore()
		context.AfterFunc(ctx, restore)
	}
	call.Flags = flag.NewFlagSet(c.Name, flag.ContinueOnError)
	err := c.Run(ctx, call)
	var exit *exitError
	switch {
	case err == nil:
		return 0
	case errors.Is(err, flag.ErrHelp):
		c.printHelp(call.Stdout, call.Flags)
		return 0
	case errors.As(err, new(usageError)):
		fmt.Fprintf(call.Stderr, "%s: %v\n%s\n", c.Name, err, c.synopsis())
		if c.UsageCode == 0 {
			return 2
		}
		return c.UsageCode
	case errors.As(err, &exit):
		if exit.cause != nil {
			fmt.Fprintln(call.Stderr, err)
		}
		return exit.code
	}
	fmt.Fprintf(call.Stderr, "%s: %v\n", c.Name, err)
	return 1
}
