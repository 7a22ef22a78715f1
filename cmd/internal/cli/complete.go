package cli

import (
	"context"
	"flag"
	"io"
	"strings"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

// completeFlag, as the first argument, asks for the words that can complete the last one. The shell's completion and
// the man pages' generator use it.
const completeFlag = "--complete"

// complete prints the verbs, jobs, flags or queue managers that start with the last of args, one on a line.
func (c Command) complete(out io.Writer, args []string) {
	if len(args) == 0 {
		args = []string{""}
	}
	for _, arg := range args[:len(args)-1] {
		if sub, ok := find(c.subcommands, arg); ok {
			sub.Verb = sub.Verb || c.Verb
			c = sub
		}
	}
	prefix := args[len(args)-1]
	offer := func(word string) {
		if strings.HasPrefix(word, prefix) {
			_, _ = io.WriteString(out, word+"\n") // The shell then offers nothing.
		}
	}
	switch {
	case c.subcommands != nil:
		for _, sub := range c.subcommands {
			offer(sub.Name)
		}
	case strings.HasPrefix(prefix, "-"):
		// Asked for help, a command declares its flags and does nothing else.
		call := &Call{Args: []string{"--help"}, Stdout: io.Discard, Stderr: io.Discard, Flags: new(flag.FlagSet)}
		_ = c.Run(context.Background(), call)
		call.Flags.VisitAll(func(f *flag.Flag) { offer(c.spell(f)) })
	case strings.Contains(c.Usage, "QMGR"):
		if host, err := config.ReadHost(layout.FromEnvironment()); err == nil {
			for _, name := range host.QueueManagers() {
				offer(name)
			}
		}
	}
}
