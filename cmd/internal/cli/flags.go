package cli

import (
	"flag"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/troika-mq/troika/internal/typographic"
)

// Parse reads Args into Flags and returns the other arguments, of which there must be between
// least and most. Flags may come anywhere before "--", may be joined ("-xn"), and may touch their
// value ("-mQM1", "--rate=5"). Run should return Parse's error as it is: it may be a call for help.
func (c *Call) Parse(least, most int) ([]string, error) {
	var operands []string
	for args := c.Args; len(args) > 0; {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			operands, args = append(operands, args...), nil
		case len(arg) < 2 || arg[0] != '-':
			if err := checkPasted(arg); err != nil {
				return nil, c.Usagef("in %q, %v", arg, err)
			}
			operands = append(operands, arg)
		case isHelpFlag(arg) && c.Flags.Lookup(arg[1:]) == nil:
			return nil, flag.ErrHelp
		default:
			var err error
			if args, err = c.parseFlags(arg, args); err != nil {
				return nil, err
			}
		}
	}
	if len(operands) < least {
		return nil, c.Usagef("an argument is missing")
	}
	if len(operands) > most {
		return nil, c.Usagef("unexpected argument %q", operands[most])
	}
	return operands, nil
}

// checkPasted refuses an operand that a word processor has made of a flag or of a quoted word.
func checkPasted(arg string) error {
	if dash, _ := utf8.DecodeRuneInString(arg); strings.ContainsRune("‐‑‒–—−", dash) {
		return fmt.Errorf("%c is a typographic dash: start a flag with a plain -", dash)
	}
	return typographic.CheckStart(arg)
}

// Given reports whether the named flag was among the arguments.
func (c *Call) Given(name string) bool {
	given := false
	c.Flags.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	return given
}

func isHelpFlag(arg string) bool {
	return arg == "-h" || arg == "-?" || arg == "-help" || arg == "--help"
}

// parseFlags sets the flags in one argument and returns the arguments that it did not use.
func (c *Call) parseFlags(arg string, next []string) ([]string, error) {
	text, long := strings.CutPrefix(arg[1:], "-")
	for text != "" {
		f := c.flagAt(text, long)
		if f == nil {
			return nil, c.Usagef("unknown flag %q", arg)
		}
		text = text[len(f.Name):]
		var value string
		switch {
		case strings.HasPrefix(text, "="):
			value, text = text[1:], ""
		case isSwitch(f):
			value = "true"
		case text != "":
			value, text = text, ""
		case len(next) == 0:
			return nil, c.Usagef("-%s needs a value", f.Name)
		default:
			value, next = next[0], next[1:]
		}
		if err := typographic.CheckStart(value); err != nil {
			return nil, c.Usagef("in the value of -%s, %v", f.Name, err)
		}
		if err := c.Flags.Set(f.Name, value); err != nil {
			return nil, c.Usagef("%q is not a valid value for -%s: %v", value, f.Name, err)
		}
	}
	return next, nil
}

// flagAt returns the flag that text names or, unless it must be whole, the longest one that it
// starts with. Only names of one or two letters join, so a mistyped word is not read as a value.
func (c *Call) flagAt(text string, whole bool) *flag.Flag {
	name, _, _ := strings.Cut(text, "=")
	f := c.Flags.Lookup(name)
	for n := min(2, len(name)); f == nil && !whole && n > 0; n-- {
		f = c.Flags.Lookup(name[:n])
	}
	return f
}

func isSwitch(f *flag.Flag) bool {
	b, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && b.IsBoolFlag()
}
