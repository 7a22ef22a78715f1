package servercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/cmd/internal/unit"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
)

// unitTimeout bounds the wait for a unit whose instance has ended to finish stopping.
const unitTimeout = 10 * time.Second

// errNoUnit says that the instance is not systemd's to start.
var errNoUnit = errors.New("no unit runs the queue manager")

// startUnit has systemd start the instance, and returns what launch would.
func startUnit(ctx context.Context, call *cli.Call, qm layout.QueueManager) (string, error) {
	u := unit.Find(ctx, qm)
	if u == nil {
		return "", errNoUnit
	}
	defer u.Close()
	err := u.Start(ctx)
	if err == nil && control.Inspect(ctx, qm).State.Ended() {
		// systemd had not yet seen the last instance end, and took the unit for started.
		awaitUnit(ctx, u)
		err = u.Start(ctx)
	}
	failed, died := errors.AsType[*unit.Failure](err)
	switch {
	case errors.Is(err, unit.ErrNotPermitted) && !u.Enabled:
		return "", errNoUnit
	case died:
		return "", exitf(cmp.Or(failed.Code, exitUnexpected),
			"AMQ8101S: Troika queue manager '%s' did not start: %w. See \"troika unit journal %[1]s\".", qm.Name, err)
	case err != nil:
		return "", unitFailure(qm, u, "start", err)
	}
	if settings, err := config.ReadQueueManager(qm.Ini()); err == nil {
		for _, warning := range settings.Warnings {
			fmt.Fprintf(call.Stderr, "Warning: %s.\n", warning)
		}
	}
	if !u.Enabled {
		fmt.Fprintf(call.Stderr, "Warning: it will not start at boot until you run \"troika unit enable %s\".\n", qm.Name)
	}
	status := control.Inspect(ctx, qm)
	if status.Restored.Held {
		fmt.Fprintf(call.Stderr,
			"Warning: it was restored from a backup, and refuses remote applications until \"troika release %s\".\n", qm.Name)
	}
	if status.State == control.Standby {
		return startedStandby, nil
	}
	if status.Instance != "" {
		return startedReplica + " " + status.Instance, nil
	}
	return startedActive, nil
}

// stopUnit has systemd stop an instance that endmqm cannot reach: one that is frozen, or has crashed
// and is about to be restarted.
func stopUnit(ctx context.Context, qm layout.QueueManager) error {
	u := unit.Find(ctx, qm)
	if u == nil {
		return errNoUnit
	}
	defer u.Close()
	if !u.Busy(ctx) {
		return errNoUnit
	}
	if err := u.Stop(ctx); err != nil {
		return unitFailure(qm, u, "stop", err)
	}
	return nil
}

// finishUnit waits for the unit of an instance that has ended. After a crash it stops the unit, so that systemd does
// not restart the instance.
func finishUnit(ctx context.Context, qm layout.QueueManager, ended control.State) {
	u := unit.Find(ctx, qm)
	if u == nil {
		return
	}
	defer u.Close()
	if ended == control.EndedUnexpectedly {
		_ = u.Stop(ctx) // The caller reports the crash.
	} else if ended.Ended() {
		awaitUnit(ctx, u)
	}
}

func awaitUnit(ctx context.Context, u *unit.Unit) {
	for deadline := time.Now().Add(unitTimeout); u.Busy(ctx) && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
}

func unitFailure(qm layout.QueueManager, u *unit.Unit, verb string, err error) error {
	if errors.Is(err, unit.ErrNotPermitted) {
		return exitf(exitNotPermitted,
			"AMQ7077E: Troika queue manager '%s' is run by %s, and %w: run \"systemctl %s %[2]s\" as root, "+
				"or install polkit and be in group mqm.", qm.Name, u.Name, err, verb)
	}
	return exitf(exitUnexpected, "AMQ8101S: systemd did not %s Troika queue manager '%s': %w", verb, qm.Name, err)
}

// refuseOthersPorts refuses to start on a port that another queue manager of this host has open, or would open at boot.
// If the start merely failed, systemd would retry until the other happened to be stopped, and then take its port.
func refuseOthersPorts(ctx context.Context, qm layout.QueueManager) error {
	if all, _ := installer.List(qm.Root); len(all) < 2 { // Shared storage is not touched for nothing.
		return nil
	}
	for _, clash := range installer.Clashes(qm, config.ReadAddresses(qm.Ini())) {
		held := installer.InUse(clash.Port) && !control.Inspect(ctx, clash.Other).State.Ended()
		if held || clash.Older && unit.Enabled(clash.Other) {
			return exitf(exitBadParameter,
				"AMQ7076E: Troika queue manager '%s' cannot start, since %s: give it its own in qm.ini.", qm.Name, clash)
		}
	}
	return nil
}
