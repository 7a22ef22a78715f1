package servercmd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/control"
)

var haCommand = cli.Jobs("ha",
	"Show and operate a Native HA group: status, switch, safe-to-stop, replace, readdress, force.", exitBadParameter,
	[]cli.Command{haStatus, haSwitch, haSafeToStop, haReplace, haReaddress, haForce})

var haSwitch = cli.Command{
	Name:    "switch",
	Usage:   "[--to INSTANCE] [QMGR]",
	Summary: "Make another instance the active one, and leave all three running.",
	Help:    "Reconnectable clients follow. Other clients end, and open units of work are backed out.",
	Run:     runHASwitch,
}

func runHASwitch(ctx context.Context, call *cli.Call) error {
	to := call.Flags.String("to", "", "hand over to this `INSTANCE`, not to the best placed")
	qm, err := parseQueueManager(call)
	if err != nil {
		return err
	}
	if call.Given("to") && *to == "" {
		return call.Usagef("--to is empty")
	}
	status, err := request(ctx, qm, control.Job{Task: control.Switch, Instance: *to})
	if err != nil {
		return jobFailure(qm, "was not switched", err)
	}
	call.Printf("Instance '%s' of queue manager '%s' is active.\n", status.Active, qm.Name)
	return nil
}

var haSafeToStop = cli.Command{
	Name:    "safe-to-stop",
	Usage:   "[--wait [--timeout DURATION]] [QMGR]",
	Summary: "Say whether service would go on without this host's instance.",
	Help:    "It exits 0 if the other two instances are in sync, and 77 if they are not.",
	Run:     runHASafeToStop,
}

func runHASafeToStop(ctx context.Context, call *cli.Call) error {
	wait := call.Flags.Bool("wait", false, "wait until it is safe")
	timeout := call.Flags.Duration("timeout", 0, "give up waiting after this `DURATION`, such as 90s or 10m")
	qm, err := parseQueueManager(call)
	if err != nil {
		return err
	}
	if call.Given("timeout") && (!*wait || *timeout <= 0) {
		return call.Usagef("--timeout needs --wait, and a duration above zero")
	}
	for started, told := time.Now(), ""; ; time.Sleep(100 * time.Millisecond) {
		status, err := request(ctx, qm, control.Job{Task: control.SafeToStop})
		if err == nil && qm.Shared { // Its instances have no names.
			call.Printf("This host's instance of queue manager '%s' is safe to stop.\n", qm.Name)
			return nil
		} else if err == nil {
			call.Printf("Instance '%s' of queue manager '%s' is safe to stop.\n", status.Instance, qm.Name)
			return nil
		}
		var refusal *control.Refusal
		transient := errors.As(err, &refusal) && (refusal.Kind == control.BreaksQuorum || refusal.Kind == control.NotNow)
		if !*wait || !transient || *timeout > 0 && time.Since(started) >= *timeout {
			return jobFailure(qm, "is not safe to stop here", err)
		}
		if refusal.Message != told {
			told = refusal.Message
			fmt.Fprintf(call.Stderr, "Waiting: %s.\n", told)
		}
	}
}
