package servercmd

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
)

var crtmqm = cli.Command{
	Name: "crtmqm",
	Usage: "[-lr INSTANCE | -md DIR -ld DIR] [-p PORT] [-lf PAGES] [-lp N] [-ls N] [-u QUEUE] [-ic PATH] [-ii PATH] " +
		"[-iv NAME=VALUE] [-q] [-z] QMGR",
	Summary:   "Create a queue manager, or one instance of a Native HA queue manager.",
	UsageCode: exitBadParameter,
	Help: `For Native HA, run it on three hosts with the same QMGR and -lf and three instance names.
Then add the same three NativeHAInstance stanzas to each qm.ini, give each instance a certificate
from troika-tls group, and run strmqm on each.
For a multi-instance queue manager, run it on one host with -md and -ld; dspmqinf gives the command for the other.`,
	Run: runCrtmqm,
}

// attributeFlags are the flags that set an attribute of the queue manager.
var attributeFlags = []struct{ flag, attribute, usage string }{
	{"u", "DEADQ", "name the dead-letter `QUEUE`; it is not created"},
	{"d", "DEFXMITQ", "name the default transmission `QUEUE`"},
	{"c", "DESCR", "describe the queue manager in `TEXT`"},
	{"h", "MAXHANDS", "allow a connection `N` open handles"},
	{"x", "MAXUMSGS", "allow a unit of work `N` messages"},
	{"t", "TRIGINT", "set the trigger interval in `MILLISECONDS`"},
}

func runCrtmqm(_ context.Context, call *cli.Call) error {
	var options installer.Options
	declareCrtmqmFlags(call, &options)
	share := sharingFlags(call)
	say := quietFlag(call)
	operands, err := call.Parse(1, 1)
	if err != nil {
		return err
	}
	qm, err := defaultPaths(operands[0])
	if err != nil {
		return err
	}
	if err := checkCrtmqmFlags(call, options); err != nil {
		return err
	}
	if options.Initial, err = initialAttributes(call); err != nil {
		return err
	}
	if err := installer.BecomeOwner(qm.Root); err != nil {
		return failure(err)
	}
	if qm, err = share(qm); err != nil {
		return err
	}
	if err := resolveAutoConfig(call, &options); err != nil {
		return err
	}
	switch err := installer.Create(qm, options); {
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.EROFS):
		return exitf(exitNoDirectories, "AMQ7062E: The queue manager's directories cannot be created: %w.", err)
	case err != nil:
		return failure(err)
	}
	say("Troika queue manager '%s' created.\nDirectory '%s' created.\n", qm.Name, qm.DataDir)
	if options.Instance != "" {
		say("Before strmqm, add a NativeHAInstance stanza for each of the three instances to '%s'.\n", qm.Ini())
	}
	return nil
}

func declareCrtmqmFlags(call *cli.Call, options *installer.Options) {
	flags := call.Flags
	flags.StringVar(&options.Instance, "lr", "", "create the Native HA instance with this `NAME`")
	declareInstanceFlags(flags, options)
	flags.IntVar(&options.Log.FilePages, "lf", config.DefaultLog.FilePages,
		"make each log extent this many `PAGES` of 4 KB")
	flags.StringVar(&options.MQSCConfig, "ic", "", "run the MQSC in this file or directory at every start (`PATH`)")
	flags.StringVar(&options.IniConfig, "ii", "",
		"add the stanzas in this file or directory to qm.ini's at every start (`PATH`)")
	flags.Func("iv", "replace +NAME+ in those files (`NAME=VALUE`); may be repeated", func(text string) error {
		variable, err := config.ParseVariable(text)
		options.Variables = append(options.Variables, variable)
		return err
	})
	for _, f := range attributeFlags {
		flags.String(f.flag, "", f.usage)
	}
	for _, name := range logTypeFlags {
		flags.Bool(name, false, "no effect: Troika has one kind of log")
	}
	flags.String("oa", "", "no effect: the authorisation `MODEL` (group, user or UserExternal)")
}

var logTypeFlags = []string{"lc", "ll", "lla", "lln"}

func checkCrtmqmFlags(call *cli.Call, options installer.Options) error {
	if err := atMostOne(call, logTypeFlags...); err != nil {
		return err
	}
	if err := atMostOne(call, append([]string{"lr"}, logTypeFlags...)...); err != nil {
		return exitf(exitLogTypeClash, "crtmqm: %v: a Native HA instance has a replicated log.", err)
	}
	if err := checkInstanceFlags(call, "crtmqm", options); err != nil {
		return err
	}
	for _, name := range []string{"ll", "lla", "lln", "oa"} {
		if call.Given(name) {
			fmt.Fprintf(call.Stderr, "Warning: -%s has no effect in Troika.\n", name)
		}
	}
	return nil
}

// resolveAutoConfig makes the paths of -ic and -ii absolute, and checks that whoever will run the
// instance can read them.
func resolveAutoConfig(call *cli.Call, options *installer.Options) error {
	for _, source := range []struct {
		flag, extension string
		path            *string
	}{{"ic", config.MQSCExtension, &options.MQSCConfig}, {"ii", config.IniExtension, &options.IniConfig}} {
		if !call.Given(source.flag) {
			continue
		}
		path, err := filepath.Abs(*source.path)
		if err != nil || *source.path == "" || strings.ContainsFunc(path, unicode.IsControl) {
			return call.Usagef("-%s is %q: give the path of a file or a directory", source.flag, *source.path)
		}
		files, err := config.ReadSource(path, source.extension)
		if err != nil {
			return exitf(exitBadParameter, "crtmqm: -%s cannot be read: %w.", source.flag, err)
		}
		if len(files) == 0 {
			fmt.Fprintf(call.Stderr, "Warning: %s holds no *%s files.\n", path, source.extension)
		}
		*source.path = path
	}
	return nil
}

func initialAttributes(call *cli.Call) ([]config.Attribute, error) {
	var attributes []config.Attribute
	for _, f := range attributeFlags {
		if !call.Given(f.flag) {
			continue
		}
		value := call.Flags.Lookup(f.flag).Value.String()
		if strings.ContainsFunc(value, unicode.IsControl) {
			return nil, call.Usagef("-%s holds a control character", f.flag)
		}
		if _, err := catalog.QMgr.Attr(f.attribute).Parse(value); err != nil {
			return nil, call.Usagef("-%s: %s %v", f.flag, f.attribute, err)
		}
		attributes = append(attributes, config.Attribute{Name: f.attribute, Value: value})
	}
	return attributes, nil
}

// declareInstanceFlags declares the flags that crtmqm and restore share.
func declareInstanceFlags(flags *flag.FlagSet, options *installer.Options) {
	flags.IntVar(&options.Port, "p", 0, "take clients on this TCP `PORT`")
	flags.IntVar(&options.Log.PrimaryFiles, "lp", config.DefaultLog.PrimaryFiles, "keep `N` primary log extents")
	flags.IntVar(&options.Log.SecondaryFiles, "ls", config.DefaultLog.SecondaryFiles, "allow `N` secondary log extents")
	flags.BoolVar(&options.Default, "q", false, "make it this host's default queue manager")
}

func checkInstanceFlags(call *cli.Call, command string, options installer.Options) error {
	if err := config.CheckInstanceName(options.Instance); err != nil && call.Given("lr") {
		return exitf(exitBadInstance, "%s: %w.", command, err)
	}
	if err := options.Log.Check(); err != nil {
		return exitf(exitBadLogSize, "%s: %w.", command, err)
	}
	if call.Given("p") && (options.Port < 1 || options.Port > math.MaxUint16) {
		return call.Usagef("-p is %d: use a port from 1 to %d", options.Port, math.MaxUint16)
	}
	return nil
}
