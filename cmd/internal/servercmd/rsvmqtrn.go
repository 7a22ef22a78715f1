package servercmd

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/control"
)

var rsvmqtrn = cli.Command{
	Name:      "rsvmqtrn",
	Usage:     "[-m QMGR] (-c | -b | -f) NUMBER | -a",
	Summary:   "Commit or back out an XA transaction that is in doubt, or forget one afterwards.",
	UsageCode: exitBadArguments,
	Help: `NUMBER is as dspmqtrn shows it, such as 0,57. Resolve a transaction by hand only if its transaction
manager will not come back, and do to it what became of its other branches.`,
	Run: runRsvmqtrn,
}

const (
	exitUnresolved             = 32
	exitUnknownResourceManager = 34
	exitUnknownTransaction     = 85
)

func runRsvmqtrn(ctx context.Context, call *cli.Call) error {
	names := queueManagerFlag(call)
	commit := call.Flags.Bool("c", false, "commit it")
	backOut := call.Flags.Bool("b", false, "back it out")
	forget := call.Flags.Bool("f", false, "forget one that has been committed or backed out")
	internal := call.Flags.Bool("a", false, "resolve those that the queue manager coordinates, which are none")
	resource := call.Flags.String("r", "", "ignore resource manager `RMID`; the queue manager coordinates none")
	operands, err := call.Parse(0, 1)
	if err != nil {
		return err
	}
	if err := atMostOne(call, "c", "b", "f", "a", "r"); err != nil {
		return err
	}
	qm, err := findQueueManager(*names)
	if err != nil {
		return err
	}
	job, done := control.Job{Task: control.Resolve}, ""
	switch r := &job.Resolution; {
	case *resource != "":
		return exitf(exitUnknownResourceManager, "Queue manager '%s' coordinates no resource manager.", qm.Name)
	case *internal && len(operands) == 0:
		call.Printf("Queue manager '%s' coordinates no transactions, so it has none to resolve.\n", qm.Name)
		return nil
	case *commit:
		r.State, done = control.Committed, "committed"
	case *backOut:
		r.State, done = control.BackedOut, "backed out"
	case *forget:
		r.State, done = control.Forgotten, "forgotten"
	}
	number, ok := parseTransactionNumber(strings.Join(operands, ""))
	if done == "" || !ok {
		return call.Usagef("give -c, -b or -f, and a transaction's number as dspmqtrn shows it, such as 0,57")
	}
	job.Resolution.Number = number
	_, err = request(ctx, qm, job)
	switch refusal, refused := errors.AsType[*control.Refusal](err); {
	case refused && refusal.Kind == control.NoMatch:
		return exitf(exitUnknownTransaction, "Transaction number %s is not known: %w.", operands[0], err)
	case refused && refusal.Kind == control.NotNow:
		return exitf(exitUnresolved, "Transaction number %s has not been %s: %w.", operands[0], done, err)
	case err != nil:
		return jobFailure(qm, "may not have resolved the transaction", err)
	}
	call.Printf("Transaction number %s has been %s.\n", operands[0], done)
	return nil
}

func parseTransactionNumber(text string) (number uint64, ok bool) {
	first, second, _ := strings.Cut(text, ",")
	high, highErr := strconv.ParseUint(first, 10, 32)
	low, lowErr := strconv.ParseUint(second, 10, 32)
	return high<<32 | low, highErr == nil && lowErr == nil
}
