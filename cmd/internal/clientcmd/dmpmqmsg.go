package clientcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/dumpfile"
)

var dmpmqmsg = cli.Command{
	Name:    "dmpmqmsg",
	Usage:   "[-m QMGR] [-i QUEUE | -I QUEUE] [-f FILE | -F FILE] [-o QUEUE] [flags]",
	Summary: "Unload a queue to a file, load it from one, or copy or move messages.",
	Help: `With -i or -I the file is written, and otherwise it is read. FILE may be stdout or stdin. A second -m
names the queue manager of -o. Counts go to standard error.`,
	HandlesSignals: true,
	Run:            runDmpmqmsg,
}

// transferOptions are the flags of dmpmqmsg.
type transferOptions struct {
	tool
	queueManagers           []string
	browsed, taken, output  string // queues
	file, overwritten, mode string
	layout                  dumpfile.Layout
	context                 client.ContextMode
	batch                   int
	wait                    uint
	strip, quiet            bool
	filter                  filter
}

func (o *transferOptions) input() string { return cmp.Or(o.browsed, o.taken) }
func (o *transferOptions) path() string  { return cmp.Or(o.file, o.overwritten) }

func (o *transferOptions) declare(call *cli.Call) {
	flags := call.Flags
	flags.Func("m", "the queue manager `QMGR`", func(name string) error {
		if o.queueManagers = append(o.queueManagers, name); len(o.queueManagers) > 2 {
			return errors.New("there is one queue manager to read from and one to write to")
		}
		return nil
	})
	flags.BoolVar(&o.remote, "c", false, "connect as a client, by MQSERVER or a channel table")
	flags.Func("i", "browse `QUEUE`, and leave its messages", once(&o.browsed))
	flags.Func("I", "read `QUEUE`, and remove its messages", once(&o.taken))
	flags.Func("o", "put the messages to `QUEUE`", once(&o.output))
	flags.Func("f", "read `FILE`, or write it if it does not exist", once(&o.file))
	flags.Func("F", "as -f, but overwrite `FILE`", once(&o.overwritten))
	flags.StringVar(&o.mode, "a", "", "file `MODE`: a appends, and b has no effect")
	flags.Func("d", "`LAYOUT` of the file: a adds a text column, H drops the banner, N the descriptors", o.setLayout)
	flags.Func("C", "`CONTEXT` to keep: A or a for all (default), I or i for identity, d or n for none", o.setContext)
	flags.IntVar(&o.batch, "t", 200, "commit after `N` messages; -1 commits once, at the end")
	flags.UintVar(&o.wait, "w", 0, "wait `SECONDS` for a further message")
	flags.BoolVar(&o.strip, "h", false, "strip dead-letter headers")
	flags.StringVar(&o.login.user, "u", "", userFlagHelp)
	flags.BoolVar(&o.quiet, "q", false, "print no counts")
	o.filter.declare(flags)
}

func once(value *string) func(string) error {
	return func(given string) error {
		if *value != "" {
			return errors.New("the flag is given twice")
		}
		*value = given
		return nil
	}
}

func (o *transferOptions) setLayout(letters string) error {
	o.layout = dumpfile.Layout{
		TextColumn: strings.Contains(letters, "a"), NoBanner: strings.Contains(letters, "H"), NoDescriptor: strings.Contains(letters, "N"),
	}
	if strings.Trim(letters, "aHN") != "" {
		return errors.New("the letters are a, H and N")
	}
	return nil
}

func (o *transferOptions) setContext(letter string) error {
	var known bool
	o.context, known = map[string]client.ContextMode{
		"A": client.SetAllContext, "a": client.SetAllContext, "I": client.SetIdentity, "i": client.SetIdentity,
		"d": client.DefaultContext, "n": client.NoContext,
	}[letter]
	if !known {
		return errors.New("give one of A, a, I, i, d and n")
	}
	return nil
}

func (o *transferOptions) check() error {
	switch {
	case o.browsed != "" && o.taken != "":
		return errors.New("give -i or -I, not both")
	case o.file != "" && o.overwritten != "":
		return errors.New("give -f or -F, not both")
	case o.input() == "" && (o.path() == "" || o.output == ""):
		return errors.New("give a queue to read with -i or -I, or a file to load with -f and its queue with -o")
	case o.taken != "" && o.path() == "" && o.output == "":
		return errors.New("-I needs -f or -o, or the messages would be lost; to discard them, give -f /dev/null")
	case o.input() == "" && o.path() == "stdout", o.input() != "" && o.path() == "stdin":
		return errors.New("a queue is unloaded to stdout, and loaded from stdin")
	case strings.Trim(o.mode, "ab") != "":
		return errors.New("-a takes the letters a and b")
	case o.batch < -1 || o.wait > 999999:
		return errors.New("-t takes -1 or more, and -w at most 999999")
	}
	return nil
}

func runDmpmqmsg(ctx context.Context, call *cli.Call) error {
	o := &transferOptions{tool: tool{name: "dmpmqmsg"}, context: client.SetAllContext}
	o.declare(call)
	if _, err := call.Parse(0, 0); err != nil {
		return err
	}
	if err := o.check(); err != nil {
		return call.Usagef("%v", err)
	}
	var err error
	if o.login, err = readLogin(call, o.login.user); err != nil {
		return call.Usagef("%v", err)
	}
	t := &transfer{transferOptions: o, call: call}
	defer t.close()
	if err := t.open(ctx); err != nil {
		return err
	}
	err = t.run(ctx)
	if !o.quiet {
		t.printCounts()
	}
	return err
}

func (t *transfer) printCounts() {
	const layout = "%-7s - Files:%5d  Messages:%8d  Bytes:%12d\n"
	var filesRead, filesWritten int
	if t.input() == "" {
		filesRead = 1
	} else if t.unload != nil {
		filesWritten = 1
	}
	fmt.Fprintf(t.call.Stderr, layout, "Read", filesRead, t.read.messages, t.read.bytes)
	fmt.Fprintf(t.call.Stderr, layout, "Written", filesWritten, t.written.messages, t.written.bytes)
}
