package servercmd

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/lease"
)

// The exit codes of the control commands, which MQ scripts test.
const (
	exitRunning          = 5
	exitExists           = 8
	exitNotFound         = 16
	exitLogUnavailable   = 23
	exitNoDirectories    = 25
	exitRunningAsStandby = 26
	exitLockedElsewhere  = 27
	exitStandbyStarted   = 30
	exitActiveElsewhere  = 31
	exitBadArguments     = 36
	exitBadParameter     = 39
	exitNotRunning       = 40
	exitNoStandby        = 43
	exitNoStanza         = 44
	exitStanzaExists     = 45
	exitNoAttribute      = 46
	exitStandbyExists    = 47
	exitStopping         = 49
	exitBadInstance      = 63
	exitNoStorage        = 69
	exitUnexpected       = 71
	exitBadName          = 72
	exitNoSwitchOver     = 77
	exitActiveNotEnded   = 79
	exitReplicaStays     = 90
	exitReplicaStarted   = 94
	exitLogTypeClash     = 95
	exitBadLogPath       = 100
	exitBadLogSize       = 115
	exitNotPermitted     = 119
)

// failure gives err its message number and exit code.
func failure(err error) error {
	switch {
	case errors.Is(err, installer.ErrNotFound):
		return exitf(exitNotFound, "AMQ8118E: Troika %w.", err)
	case errors.Is(err, installer.ErrIBM):
		return exitf(exitNotFound, "AMQ8118E: The %w.", err)
	case errors.Is(err, installer.ErrPortTaken):
		return exitf(exitBadParameter, "Nothing was created, since %w: choose another with -p.", err)
	case errors.Is(err, installer.ErrExists):
		return exitf(exitExists, "AMQ8110E: Troika %w.", err)
	case errors.Is(err, installer.ErrRunning):
		return exitf(exitRunning, "AMQ8041E: Troika %w.", err)
	case errors.Is(err, lease.ErrActiveElsewhere):
		return exitf(exitActiveElsewhere, "AMQ8041E: Troika %w: work there, or start a standby here with strmqm -x.", err)
	case errors.Is(err, lease.ErrNoStandby):
		return exitf(exitNoStandby, "AMQ8041E: Troika %w. For a standby, start both instances with strmqm -x.", err)
	case errors.Is(err, lease.ErrStandbyExists):
		return exitf(exitStandbyExists,
			"AMQ8041E: Troika %w. The lock of a host that has died lasts until its NFS lease ends.", err)
	case errors.Is(err, installer.ErrNoData):
		return exitf(exitUnexpected, "AMQ8101S: Troika %w.", err)
	case errors.As(err, new(*config.Error)):
		return exitf(exitUnexpected, "AMQ7076E: %w.", err)
	case errors.Is(err, fs.ErrPermission):
		return exitf(exitNotPermitted, "AMQ7077E: You are not authorized to perform the requested operation: %w. "+
			"Run it as root or as the owner of %s, or set %s to a directory of your own.",
			err, layout.FromEnvironment(), layout.RootVariable)
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return exitf(exitNoStorage, "AMQ7065E: Insufficient space on disk: %w.", err)
	}
	return exitf(exitUnexpected, "AMQ8101S: %w.", err)
}

func exitf(code int, format string, args ...any) error {
	return cli.Exit(code, fmt.Errorf(format, args...))
}

// locate returns the paths of a queue manager that need not exist.
func locate(name string) (layout.QueueManager, error) {
	qm, err := defaultPaths(name)
	if err != nil {
		return qm, err
	}
	if qm, err = installer.Locate(qm.Root, name); err != nil {
		return qm, failure(err)
	}
	return qm, nil
}

// defaultPaths returns the paths that a queue manager has unless mqs.ini says otherwise.
func defaultPaths(name string) (layout.QueueManager, error) {
	qm, err := layout.FromEnvironment().QueueManager(name)
	if err != nil {
		return qm, exitf(exitBadName, "AMQ7048E: %w.", err)
	}
	return qm, nil
}

// findQueueManager returns the paths of the queue manager that operands name, or else of the default one.
func findQueueManager(operands []string) (layout.QueueManager, error) {
	if len(operands) == 0 {
		name, err := config.DefaultQueueManager(layout.FromEnvironment())
		if err != nil {
			return layout.QueueManager{}, failure(err)
		}
		if name == "" {
			return layout.QueueManager{}, exitf(exitBadName,
				"AMQ7048E: No queue manager is named, and this host has no default one: add its name.")
		}
		operands = []string{name}
	}
	qm, err := locate(operands[0])
	if err != nil {
		return qm, err
	}
	if err := installer.Check(qm); err != nil {
		return qm, failure(err)
	}
	return qm, nil
}

// quietFlag declares -z, and returns a Printf that it silences.
func quietFlag(call *cli.Call) func(format string, args ...any) {
	quiet := call.Flags.Bool("z", false, "print nothing but errors")
	return func(format string, args ...any) {
		if !*quiet {
			call.Printf(format, args...)
		}
	}
}

// atMostOne refuses flags that contradict each other.
func atMostOne(call *cli.Call, flags ...string) error {
	first := ""
	for _, name := range flags {
		if !call.Given(name) {
			continue
		}
		if first != "" {
			return call.Usagef("-%s and -%s cannot be used together", first, name)
		}
		first = name
	}
	return nil
}
