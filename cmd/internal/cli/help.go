package cli

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

func (c Command) synopsis() string {
	name := c.Name
	if c.Verb {
		name = cmp.Or(c.program, "troika") + " " + name
	}
	return strings.TrimSpace("Usage: " + name + " " + c.Usage)
}

func (c Command) printHelp(w io.Writer, flags *flag.FlagSet) {
	fmt.Fprintf(w, "%s\n\n%s\n", c.synopsis(), c.Summary)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	gap := "\n"
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		switch f.DefValue {
		case "", "0", "0s", "false":
		default:
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(table, "%s  %s %s\t%s\n", gap, c.spell(f), value, usage)
		gap = ""
	})
	_ = table.Flush() // There is nowhere to report that help cannot be printed.
	if c.Help != "" {
		fmt.Fprintf(w, "\n%s\n", strings.TrimSpace(c.Help))
	}
}

func printCommands(w io.Writer, program string, commands []Command) {
	fmt.Fprintf(w, "Usage: %s COMMAND [ARGUMENTS]\n", program)
	for _, group := range []struct {
		verb  bool
		title string
	}{{true, "Troika's own commands"}, {false, "MQ commands, which also run under their own names"}} {
		heading := "\n" + group.title + ":\n"
		for _, c := range commands {
			if c.Verb == group.verb {
				fmt.Fprintf(w, "%s  %-10s %s\n", heading, c.Name, c.Summary)
				heading = ""
			}
		}
	}
	fmt.Fprintf(w, "\n\"%s help COMMAND\" describes one.\n", program)
}

// printPrograms lists the names that a build or a package links to the binary.
func printPrograms(w io.Writer, commands []Command) {
	for _, c := range commands {
		if !c.Verb {
			fmt.Fprintln(w, c.Name)
		}
	}
}

// spell returns a flag as the user is shown it.
func (c Command) spell(f *flag.Flag) string {
	if c.Verb && len(f.Name) > 2 {
		return "--" + f.Name
	}
	return "-" + f.Name
}
