package servercmd

import (
	"context"
	"errors"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/layout"
)

var crtmqdir = cli.Command{
	Name:      "crtmqdir",
	Usage:     "-a | -s | -m QMGR [-f]",
	Summary:   "Check the directories below the data root, or make and mend them.",
	UsageCode: exitFailed,
	Help: `The exit code is 10 if -f would mend all that is wrong, and 20 if it could not. A queue manager's data
and log are never made again: restore them.`,
	Run: runCrtmqdir,
}

func runCrtmqdir(_ context.Context, call *cli.Call) error {
	all := call.Flags.Bool("a", false, "the host's directories and those of all queue managers")
	host := call.Flags.Bool("s", false, "the host's directories")
	name := call.Flags.String("m", "", "the directories of this `QMGR`")
	repair := call.Flags.Bool("f", false, "make what is missing, and correct the permissions")
	if _, err := call.Parse(0, 0); err != nil {
		return err
	}
	if err := atMostOne(call, "a", "s", "m"); err != nil {
		return err
	}
	if !*all && !*host && *name == "" {
		return call.Usagef("give -a, -s or -m")
	}
	root := layout.FromEnvironment()
	if err := installer.BecomeOwner(root); err != nil {
		return cli.Exit(exitFailed, err)
	}
	directories, err := chosenDirectories(root, *name, *all)
	if err != nil {
		return cli.Exit(exitFailed, err)
	}
	var faults []error
	code := 0
	for _, dir := range directories {
		err := dir.Check(root)
		if errors.Is(err, installer.ErrMendable) && *repair {
			if err = dir.Mend(); err == nil {
				call.Printf("Directory '%s' created or corrected.\n", dir.Path)
			}
		}
		if errors.Is(err, installer.ErrMendable) {
			code = max(code, exitWarning)
		} else if err != nil {
			code = exitFailed
		}
		faults = append(faults, err)
	}
	return cli.Exit(code, errors.Join(faults...))
}

func chosenDirectories(root layout.Root, name string, all bool) ([]installer.Directory, error) {
	if name != "" {
		qm, err := locate(name)
		if err != nil {
			return nil, err
		}
		if err := installer.Check(qm); errors.Is(err, installer.ErrNotFound) || errors.Is(err, installer.ErrIBM) {
			return nil, failure(err)
		}
		return installer.Directories(qm), nil
	}
	directories := installer.HostDirectories(root)
	if !all {
		return directories, nil
	}
	list, err := installer.List(root)
	for _, qm := range list {
		if installer.RefuseIBM(qm) == nil {
			directories = append(directories, installer.Directories(qm)...)
		}
	}
	return directories, err
}
