package servercmd

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/daemon"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/disk"
	"github.com/troika-mq/troika/internal/layout"
)

var restore = cli.Command{
	Name: "restore",
	Verb: true,
	Usage: "[-lr INSTANCE | -md DIR -ld DIR] [-p PORT] [-lf PAGES] [-lp N] [-ls N] [--definitions-only] [-m " +
		"QMGR] [-q] [-z] FILE",
	Summary:        "Create a queue manager from a backup, under the name that it had.",
	UsageCode:      exitBadParameter,
	HandlesSignals: true,
	Help: `It gets a new id, so it cannot join its old group. It refuses remote applications until
"troika release". With -lr it is the seed of a new group: create the other two instances with crtmqm.`,
	Run: runRestore,
}

func runRestore(ctx context.Context, call *cli.Call) error {
	var options daemon.RestoreOptions
	declareRestoreFlags(call, &options)
	share := sharingFlags(call)
	expected := call.Flags.String("m", "", "refuse the backup of any queue manager but this `QMGR`")
	say := quietFlag(call)
	operands, err := call.Parse(1, 1)
	if err != nil {
		return err
	}
	file, err := os.Open(operands[0])
	if err != nil {
		return fileFailure(err)
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })() // That ends the reading.
	source := &firstFailure{Reader: file}
	info, err := ha.ReadBackupInfo(source)
	if err != nil {
		return restoreFailure(ctx, file.Name(), cmp.Or(source.err, err))
	}
	if call.Given("m") && *expected != info.QueueManager {
		return exitf(exitBadName, "Nothing was restored: '%s' is a backup of queue manager %.80q, not of %.80q.",
			file.Name(), info.QueueManager, *expected)
	}
	qm, err := defaultPaths(info.QueueManager)
	if err != nil {
		return err
	}
	options.BackupTime = info.Time
	if !call.Given("lf") {
		options.Log.FilePages = info.ExtentPages
	}
	if err := checkInstanceFlags(call, "restore", options.Options); err != nil {
		return err
	}
	if err := installer.BecomeOwner(qm.Root); err != nil {
		return failure(err)
	}
	if qm, err = share(qm); err != nil {
		return err
	}
	age := control.Restoration{Time: time.Now(), BackupTime: info.Time}.Age()
	say("The backup of queue manager '%s' was taken at %s, and is %s old.\n", qm.Name, formatMoment(info.Time), age)
	meter := &progress{out: progressOutput(call), total: info.Bytes, reported: time.Now()}
	contents, err := daemon.Restore(ctx, qm, options, io.TeeReader(file, meter))
	if err != nil {
		return restoreFailure(ctx, file.Name(), err)
	}
	describeRestored(say, qm, options, contents)
	return nil
}

func declareRestoreFlags(call *cli.Call, options *daemon.RestoreOptions) {
	flags := call.Flags
	flags.StringVar(&options.Instance, "lr", "", "make it the first instance of a new Native HA group, with this `NAME`")
	declareInstanceFlags(flags, &options.Options)
	flags.IntVar(&options.Log.FilePages, "lf", 0,
		"make each log extent this many `PAGES` of 4 KB (default as in the backup)")
	flags.BoolVar(&options.DefinitionsOnly, "definitions-only", false, "leave the messages out")
}

func restoreFailure(ctx context.Context, file string, err error) error {
	switch {
	case ctx.Err() != nil:
		return exitf(exitUnexpected, "Nothing was restored: the command was interrupted.")
	case errors.Is(err, installer.ErrExists):
		return exitf(exitExists, "AMQ8110E: Nothing was restored: %w. A backup keeps its name, "+
			"but may go to another host or %s.", err, layout.RootVariable)
	case errors.Is(err, os.ErrPermission), disk.IsFull(err), errors.Is(err, installer.ErrIBM),
		errors.Is(err, installer.ErrPortTaken):
		return failure(err)
	}
	return exitf(exitUnexpected, "Nothing was restored from '%s': %w.", file, err)
}

func describeRestored(say func(string, ...any), qm layout.QueueManager, options daemon.RestoreOptions,
	contents daemon.Contents) {
	switch {
	case len(contents.Depths) == 0:
		say("It holds no messages.\n")
	case options.DefinitionsOnly:
		say("These messages have been left out:\n")
	default:
		say("It holds these messages, which may have been processed since:\n")
	}
	for _, depth := range contents.Depths {
		say("  %-48s %d\n", depth.Queue, depth.Messages)
	}
	switch {
	case contents.InDoubt == 0:
	case options.DefinitionsOnly:
		say("XA branches in doubt, which have been left out with their messages: %d.\n", contents.InDoubt)
	default:
		say("XA branches in doubt, which may have been completed since: %d. "+
			"Before the release, list them with dspmqtrn and resolve them with rsvmqtrn.\n", contents.InDoubt)
	}
	say("Troika queue manager '%s' restored.\n", qm.Name)
	if options.Instance != "" {
		say("Create the other two instances with crtmqm -lr INSTANCE -lf %d, "+
			"and add the three NativeHAInstance stanzas to each qm.ini.\n", options.Log.FilePages)
	}
	say("Start it with strmqm and check its queues. It refuses remote applications until \"troika release %s\".\n",
		qm.Name)
}

var release = cli.Command{
	Name:      "release",
	Verb:      true,
	Usage:     "QMGR",
	Summary:   "Open a restored queue manager to remote applications.",
	UsageCode: exitBadParameter,
	Help:      "Run it on the active instance's host, once the restored messages are known to be wanted.",
	Run:       runRelease,
}

func runRelease(ctx context.Context, call *cli.Call) error {
	operands, err := call.Parse(1, 1)
	if err != nil {
		return err
	}
	qm, err := findQueueManager(operands)
	if err != nil {
		return err
	}
	var heldChannels strings.Builder
	if _, err := control.Request(ctx, qm, control.Job{Task: control.Release}, &heldChannels); err != nil {
		return jobFailure(qm, "was not released", err)
	}
	call.Printf("Queue manager '%s' is not held: remote applications may connect.\n%s", qm.Name, heldChannels.String())
	return nil
}
