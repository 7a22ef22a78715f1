package clientcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/cmd/internal/dumpfile"
	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/mq"
)

var dmpmqmsg = cli.Command{
	Name:    "dmpmqmsg",
	Usage:   "[-m QMGR] [-i QUEUE | -I QUEUE] [-f FILE | -F FILE] [-o QUEUE] [flags]",
	Summary: "Unload a queue to a file, load it from one, or copy or move messages.",
	Help: `With -i or -I the file is written, and otherwise it is read; a second file is then written. FILE may
be stdout or stdin. In it %n stands for 1, 2, 3..., with a file for each message, and %C and %t for
the date and time. A second -m names the queue manager of -o. Counts go to standard error.`,
	HandlesSignals: true,
	Run:            runDmpmqmsg,
}

// transferOptions are the flags of dmpmqmsg.
type transferOptions struct {
	tool
	queueManagers          []string
	browsed, taken, output string // queues
	files                  []dumpfile.Name
	mode                   string
	overwrite              bool
	display                displayOptions
	delay                  delay
	context                client.ContextMode
	ccsid, encoding        int // to convert to, unless ccsid is 0
	batch                  int
	wait                   uint
	strip, purge, quiet    bool
	filter                 filter
}

func (o *transferOptions) input() string { return cmp.Or(o.browsed, o.taken) }

// inputFile returns the file to read, or "" if a queue is read.
func (o *transferOptions) inputFile() dumpfile.Name {
	if o.input() != "" || len(o.files) == 0 {
		return ""
	}
	return o.files[0]
}

// outputFile returns the file to write, or "".
func (o *transferOptions) outputFile() dumpfile.Name {
	switch {
	case len(o.files) == 2, len(o.files) == 1 && o.input() != "":
		return o.files[len(o.files)-1]
	case o.display.summary || o.display.ages:
		return "stdout"
	}
	return ""
}

func (o *transferOptions) addFile(name string) error {
	if name == "" || len(o.files) == 2 {
		return errors.New("name one file to read and one to write")
	}
	o.files = append(o.files, dumpfile.Name(name))
	return nil
}

func (o *transferOptions) declare(call *cli.Call) {
	flags := call.Flags
	flags.Func("m", "the queue manager `QMGR`", func(name string) error {
		o.queueManagers = append(o.queueManagers, name)
		if len(o.queueManagers) > 2 {
			return errors.New("there is one queue manager to read from and one to write to")
		}
		return nil
	})
	flags.BoolVar(&o.remote, "c", false, "connect as a client, by MQSERVER or a channel table")
	flags.Func("i", "browse `QUEUE`, and leave its messages", once(&o.browsed))
	flags.Func("I", "read `QUEUE`, and remove its messages", once(&o.taken))
	flags.Func("o", "put the messages to `QUEUE`", once(&o.output))
	flags.Func("f", "read `FILE`, or write it if it does not exist", o.addFile)
	flags.Func("F", "as -f, but overwrite `FILE`", func(name string) error {
		o.overwrite = true
		return o.addFile(name)
	})
	flags.StringVar(&o.mode, "a", "", "file `MODE`: a appends, and b has no effect")
	flags.Uint("b", 0, "no effect: a buffer's size in `KB`")
	flags.Func("d", "display `LETTERS`: A, p or t writes text, a adds a text column, s summarises; see the manual",
		o.display.set)
	flags.Func("D",
		"wait `MS` before each message: negative for a random time, r for the time between their puts", o.delay.set)
	flags.Func("P", "convert the messages to `CCSID`, or to CCSID:ENCODING with the encoding in hexadecimal",
		o.setConversion)
	flags.BoolVar(&o.purge, "p", false, "with -I, also discard the messages that are read and not chosen")
	flags.Func("C", "`CONTEXT` to keep: A or a for all (default), I or i for identity, d or n for none", o.setContext)
	flags.IntVar(&o.batch, "t", 200, "commit after `N` messages; -1 commits once, at the end")
	flags.UintVar(&o.wait, "w", 0, "wait `SECONDS` for a further message")
	flags.BoolVar(&o.strip, "h", false, "strip dead-letter and transmission headers")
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

var conversionPattern = regexp.MustCompile(`^(\d{1,5})(?::(?:[xX]'?|0[xX])?([[:xdigit:]]{1,3})'?)?$`)

func (o *transferOptions) setConversion(text string) error {
	parts := conversionPattern.FindStringSubmatch(text)
	if parts == nil {
		return errors.New("write it as 819 or 500:X'311'")
	}
	number, _ := strconv.Atoi(parts[1]) // The pattern has only digits, and an encoding that is left out is 0.
	encoding, _ := strconv.ParseInt(parts[2], 16, 32)
	o.ccsid, o.encoding = cmp.Or(number, mq.CCSIDUTF8), int(encoding)
	if !(ccsid.Set{CCSID: int32(o.ccsid)}).Known() {
		return errors.New("text cannot be converted to this CCSID")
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
	case o.input() != "" && len(o.files) > 1:
		return errors.New("give one file with -i or -I")
	case o.input() == "" && (o.inputFile() == "" || o.output == "" && o.outputFile() == ""):
		return errors.New("give a queue to read with -i or -I, or a file to load with -f and its queue with -o")
	case o.purge && o.browsed != "":
		return errors.New("-p removes messages, so it needs -I")
	case o.taken != "" && o.outputFile() == "" && o.output == "" && !o.purge:
		return errors.New("-I needs -f or -o, or the messages would be lost; to discard them, give -f /dev/null")
	case (o.display.summary || o.display.ages) && (o.taken != "" || o.output != "" || o.outputFile().IsSeries()):
		return errors.New("-ds and -dT describe messages and do not keep them: use -i, with at most one file and no -o")
	case o.inputFile() == "stdout", o.outputFile() == "stdin":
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
	if t.load != nil {
		filesRead = len(t.load.paths)
	}
	if t.unload != nil {
		filesWritten = t.unload.files()
	}
	fmt.Fprintf(t.call.Stderr, layout, "Read", filesRead, t.read.messages, t.read.bytes)
	fmt.Fprintf(t.call.Stderr, layout, "Written", filesWritten, t.written.messages, t.written.bytes)
}
