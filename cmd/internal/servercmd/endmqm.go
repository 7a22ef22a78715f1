package servercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
)

var endmqm = cli.Command{
	Name:      "endmqm",
	Usage:     "[-c | -w | -i | -p] [-s | -r | -x] [-t SECONDS | -tp SECONDS] [-z] QMGR",
	Summary:   "End this host's instance of a queue manager.",
	UsageCode: exitBadParameter,
	Help: `Without -s or -r, clients end rather than reconnect. -s and -x refuse to leave a Native HA
group without a quorum; without them the instance ends whatever becomes of its group. systemd does
not restart an instance that endmqm has ended. The standby of a multi-instance queue manager ends
with the active instance, unless -s is given.`,
	Run: runEndmqm,
}

const maxTargetSeconds = 24 * 60 * 60

func runEndmqm(ctx context.Context, call *cli.Call) error {
	say := quietFlag(call)
	name, stop, wait, err := parseEndmqm(call)
	if err != nil {
		return err
	}
	qm, err := findQueueManager([]string{name})
	if err != nil {
		return err
	}
	status, err := control.RequestStop(ctx, qm, stop)
	if needsSystemdStop(stop, err) {
		if err := stopUnit(ctx, qm); err == nil {
			say("Troika queue manager '%s' ended.\n", qm.Name)
			return nil
		} else if !errors.Is(err, errNoUnit) {
			return err
		}
	}
	if err != nil {
		return stopFailure(ctx, qm, stop, err)
	}
	if !wait {
		say("Quiesce request accepted. The queue manager will stop when all outstanding work is complete.\n")
		return nil
	}
	say("Waiting for queue manager '%s' to end.\n", qm.Name)
	ended := awaitEnd(ctx, qm, status.PID)
	finishUnit(ctx, qm, ended)
	if ended == control.EndedUnexpectedly {
		return exitf(exitUnexpected, "AMQ8101S: Troika queue manager '%s' ended unexpectedly: see %s.",
			qm.Name, qm.ErrorLog())
	}
	say("Troika queue manager '%s' ended.\n", qm.Name)
	return nil
}

func parseEndmqm(call *cli.Call) (name string, stop control.Stop, wait bool, err error) {
	flags := call.Flags
	flags.Bool("c", false, "end when the applications have disconnected, and return at once (the default)")
	flags.BoolVar(&wait, "w", false, "the same, but return when the instance has ended")
	immediate := flags.Bool("i", false, "let calls in progress finish, fail later ones, and end")
	preemptive := flags.Bool("p", false, "end without waiting for anything")
	flags.BoolVar(&stop.SwitchOver, "s", false, "hand over to a replica or the standby, and tell clients to reconnect")
	flags.BoolVar(&stop.Reconnect, "r", false, "tell clients to reconnect")
	flags.BoolVar(&stop.ReplicaOnly, "x", false, "end the instance only if it is a replica or the standby")
	var seconds uint
	flags.UintVar(&seconds, "t", 0, "go on as -i after this many `SECONDS`")
	flags.UintVar(&seconds, "tp", 0, "go on as -p after this many `SECONDS`")
	operands, err := call.Parse(1, 1)
	if err != nil {
		return "", stop, false, err
	}
	err = cmp.Or(atMostOne(call, "c", "w", "i", "p"), atMostOne(call, "s", "x"), atMostOne(call, "t", "tp"))
	timed := call.Given("t") || call.Given("tp")
	if timed && (seconds == 0 || seconds > maxTargetSeconds) {
		err = call.Usagef("the target time is %d seconds: use 1 to %d", seconds, maxTargetSeconds)
	}
	switch {
	case *immediate:
		stop.Urgency = control.Immediate
	case *preemptive:
		stop.Urgency = control.Preemptive
	}
	stop.Target, stop.Preempt = time.Duration(seconds)*time.Second, call.Given("tp")
	return operands[0], stop, wait || stop.ReplicaOnly || stop.Urgency != control.Controlled, err
}

// needsSystemdStop reports whether the instance has not answered the request, and may be stopped through systemd. With
// -s or -x it may not, since only the instance can check their conditions.
func needsSystemdStop(stop control.Stop, err error) bool {
	_, refused := errors.AsType[*control.Refusal](err)
	return errors.Is(err, control.ErrNotRunning) || err != nil && !refused && !stop.SwitchOver && !stop.ReplicaOnly
}

func stopFailure(ctx context.Context, qm layout.QueueManager, stop control.Stop, err error) error {
	if errors.Is(err, control.ErrNotRunning) {
		return exitf(exitNotRunning, "AMQ8146E: Troika queue manager '%s' is not running.", qm.Name)
	}
	var refusal *control.Refusal
	if !errors.As(err, &refusal) {
		if pid := control.Inspect(ctx, qm).PID; pid != 0 {
			err = fmt.Errorf("%w; killing its process, %d, loses no confirmed message", err, pid)
		}
		return failure(err)
	}
	code := exitUnexpected
	switch {
	case refusal.Kind == control.NotPermitted:
		code = exitNotPermitted
	case refusal.Kind == control.NotAReplica:
		code = exitActiveNotEnded
	case refusal.Kind == control.BreaksQuorum && stop.ReplicaOnly, refusal.Kind == control.IsStandby:
		code = exitReplicaStays
	case refusal.Kind == control.BreaksQuorum, refusal.Kind == control.NoSwitchOver:
		code = exitNoSwitchOver
	}
	return exitf(code, "Troika queue manager '%s' was not ended: %w.", qm.Name, err)
}

// awaitEnd waits until the process has ended, which a new one in its place also proves.
func awaitEnd(ctx context.Context, qm layout.QueueManager, pid int) control.State {
	for {
		status := control.Inspect(ctx, qm)
		if status.State.Ended() || status.PID != pid || ctx.Err() != nil {
			return status.State
		}
		time.Sleep(20 * time.Millisecond)
	}
}
