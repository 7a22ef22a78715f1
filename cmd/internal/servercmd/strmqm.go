package servercmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/version"
)

var strmqm = cli.Command{
	Name:      "strmqm",
	Usage:     "[-c | -x] [-z] [QMGR]",
	Summary:   "Start this host's instance of a queue manager in the background.",
	UsageCode: exitBadParameter,
	Help: `A single instance takes applications when strmqm exits 0. A Native HA instance starts as a replica,
whether or not its peers are up, and strmqm exits 94; "dspmq -o nativeha" shows the election.
With -x on two hosts that share its data, the second is the standby, and strmqm exits 30 there.
Where the systemd unit troika@QMGR is installed, strmqm starts that, which implies -x.`,
	Run: runStrmqm,
}

func runStrmqm(ctx context.Context, call *cli.Call) error {
	withStandby := call.Flags.Bool("x", false, "on shared storage, permit a standby, or be it")
	reset := call.Flags.Bool("c", false, "start it, define the default objects anew, and end it")
	say := quietFlag(call)
	operands, err := call.Parse(0, 1)
	if err != nil {
		return err
	}
	if err := atMostOne(call, "c", "x"); err != nil {
		return err
	}
	qm, err := findQueueManager(operands)
	if err != nil {
		return err
	}
	switch state := control.Inspect(ctx, qm).State; {
	case state.Ending():
		return exitf(exitStopping,
			"AMQ8156E: Troika queue manager '%s' is ending: wait for it with endmqm -w, or hurry it with endmqm -i.", qm.Name)
	case state == control.Running, state == control.Replica, state == control.Standby, state == control.Starting:
		return exitf(exitRunning, "AMQ8041E: Troika queue manager '%s' is running already.", qm.Name)
	}
	say("Troika queue manager '%s' starting.\n", qm.Name)
	if *reset {
		return resetDefaults(ctx, call, qm, say)
	}
	outcome, err := startUnit(ctx, call, qm)
	if errors.Is(err, errNoUnit) {
		outcome, err = launch(call, qm, *withStandby)
	}
	if err != nil {
		return err
	}
	if outcome == startedStandby {
		say("A standby instance of queue manager '%s' has been started. The active instance is running elsewhere.\n", qm.Name)
		return cli.Exit(exitStandbyStarted, nil)
	}
	if instance, replica := strings.CutPrefix(outcome, startedReplica+" "); replica {
		say("Troika queue manager '%s' replica instance '%s' started using V%s.\n", qm.Name, instance, version.Number)
		return cli.Exit(exitReplicaStarted, nil)
	}
	say("Troika queue manager '%s' started using V%s.\n", qm.Name, version.Number)
	return nil
}

// launch starts "troika run" in a session of its own, and returns what it reports once it has
// started. If it fails instead, its message and exit code become this command's.
func launch(call *cli.Call, qm layout.QueueManager, withStandby bool) (string, error) {
	installer.RunAsMQM(qm.Root)
	program, err := os.Executable()
	if err != nil {
		return "", failure(err)
	}
	// The instance must not keep a script's pipes and locks open. Kernels before 5.11 lack this.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	cmd := exec.Command(program, "run", "--", qm.Name)
	if qm.Shared && !withStandby {
		cmd.Args = slices.Insert(cmd.Args, 2, "--no-standby")
	}
	cmd.Args[0] = "troika" // The file itself may be a copy named strmqm.
	cmd.Dir = "/"
	cmd.Env = append(os.Environ(), detachVariable+"=1", layout.RootVariable+"="+string(qm.Root))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdout, outErr := cmd.StdoutPipe()
	stderr, errErr := cmd.StderrPipe()
	if err := errors.Join(outErr, errErr); err != nil {
		return "", failure(err)
	}
	if err := cmd.Start(); err != nil {
		return "", failure(err)
	}
	_, _ = io.Copy(call.Stderr, stderr) // The outcome counts even if its details cannot be shown.
	if outcome, _ := io.ReadAll(stdout); len(outcome) > 0 {
		return strings.TrimSpace(string(outcome)), nil
	}
	err = cmd.Wait()
	switch code := cmd.ProcessState.ExitCode(); {
	case code > 0:
		return "", cli.Exit(code, nil)
	case code == 0:
		return "", exitf(exitStopping, "AMQ8156E: Troika queue manager '%s' was told to end while it was starting.", qm.Name)
	}
	return "", exitf(exitUnexpected, "AMQ8101S: Troika queue manager '%s' ended while it was starting (%v): see %s.",
		qm.Name, err, qm.ErrorLog())
}

// resetDefaults is strmqm -c: it starts the queue manager, defines its default objects anew, and ends it.
func resetDefaults(ctx context.Context, call *cli.Call, qm layout.QueueManager, say func(string, ...any)) error {
	if control.Inspect(ctx, qm).Instance != "" {
		return exitf(exitBadParameter,
			"-c needs the queue manager to itself, and '%s' is a Native HA group. Make a scratch queue manager, "+
				"and pass the output of \"dmpmqcfg -a -x object -n 'SYSTEM.*'\" from it to runmqsc on the active instance.",
			qm.Name)
	}
	if _, err := launch(call, qm, false); err != nil {
		return err
	}
	say("Creating or replacing default objects for queue manager '%s'.\n", qm.Name)
	var created, replaced int
	var failures []error
	for _, o := range catalog.Defaults(qm.Name) {
		if o.Type() == catalog.QMgr || o.Type() == catalog.ChlAuth || o.Type() == catalog.AuthRec {
			continue
		}
		switch existed, err := redefine(ctx, qm, o); {
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", o.Name(), err))
		case existed:
			replaced++
		default:
			created++
		}
	}
	say("Default objects statistics : %d created. %d replaced. %d failed.\n", created, replaced, len(failures))
	status, err := control.RequestStop(ctx, qm, control.Stop{Urgency: control.Immediate})
	if err == nil {
		awaitEnd(ctx, qm, status.PID)
		say("Troika queue manager '%s' ended.\n", qm.Name)
	}
	if err := errors.Join(append(failures, err)...); err != nil {
		return cli.Exit(exitUnexpected, err)
	}
	return nil
}

func redefine(ctx context.Context, qm layout.QueueManager, o *catalog.Object) (existed bool, _ error) {
	family := o.Type().Family()
	if o.Type() == catalog.ClntConn {
		family = catalog.Channels
	}
	_, err := runMQSC(ctx, qm, "DISPLAY "+string(family)+"("+mqsc.Quote(o.Name())+")")
	existed = err == nil
	_, err = runMQSC(ctx, qm, strings.TrimSpace(mqsc.NewDefinition(o, nil, true).OneLine()))
	return existed, err
}
