package servercmd

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/mqsc"
)

var dspmqtrn = cli.Command{
	Name:      "dspmqtrn",
	Usage:     "[-m QMGR] [-e] [-i] [-h] [-a] [-q]",
	Summary:   "Show the XA transactions that are in doubt.",
	UsageCode: exitBadArguments,
	Help:      `Run it on the host of the active instance. It exits 102 if there is nothing to show.`,
	Run:       runDspmqtrn,
}

const exitNoTransactions = 102

var transactionHeadings = map[control.TransactionState]string{
	control.InDoubt:   "is in-doubt",
	control.Committed: "has been heuristically committed",
	control.BackedOut: "has been heuristically backed out",
}

func runDspmqtrn(ctx context.Context, call *cli.Call) error {
	names := queueManagerFlag(call)
	external := call.Flags.Bool("e", false, "those in doubt, which is the default")
	internal := call.Flags.Bool("i", false, "those that the queue manager coordinates, which are none")
	heuristic := call.Flags.Bool("h", false, "those that rsvmqtrn has committed or backed out")
	all := call.Flags.Bool("a", false, "all, also those that are not yet prepared")
	queues := call.Flags.Bool("q", false, "all, with the queues that each has used")
	if _, err := call.Parse(0, 0); err != nil {
		return err
	}
	qm, err := findQueueManager(*names)
	if err != nil {
		return err
	}
	var found []control.Transaction
	if err := requestJSON(ctx, qm, control.ListTransactions, &found); err != nil {
		return jobFailure(qm, "has not listed its transactions", err)
	}
	if !*all && !*queues {
		wanted := map[control.TransactionState]bool{
			control.InDoubt:   *external || !*internal && !*heuristic,
			control.Committed: *heuristic, control.BackedOut: *heuristic,
		}
		found = slices.DeleteFunc(found, func(t control.Transaction) bool { return !wanted[t.State] })
	}
	if len(found) == 0 {
		call.Printf("There are no matching prepared or heuristically completed transactions.\n")
		return cli.Exit(exitNoTransactions, nil)
	}
	for _, t := range found {
		printTransaction(call, t, *queues)
	}
	return nil
}

// formatTransactionNumber writes a number's two halves, as MQ does.
func formatTransactionNumber(n uint64) string { return fmt.Sprintf("%d,%d", n>>32, uint32(n)) }

func printTransaction(call *cli.Call, t control.Transaction, withQueues bool) {
	since := "Prepared at " + formatMoment(t.Prepared)
	if t.State == control.NotPrepared {
		since = "Started at " + formatMoment(t.Began)
		call.Printf("A transaction is not yet prepared.\n")
	} else {
		call.Printf("AMQ7056I: Transaction number %s %s.\n", formatTransactionNumber(t.Number), transactionHeadings[t.State])
	}
	call.Printf("   XID: formatID %d, gtrid_length %d, bqual_length %d\n        gtrid [%X]\n        bqual [%X]\n",
		t.FormatID, len(t.Global), len(t.Branch), t.Global, t.Branch)
	call.Printf("   %s, for application '%s' of user '%s'.\n",
		since, mqsc.Printable(t.Application), mqsc.Printable(t.User))
	if withQueues {
		for _, queue := range slices.Sorted(maps.Keys(t.Messages)) {
			call.Printf("   QUEUE(%s) MESSAGES(%d)\n", queue, t.Messages[queue])
		}
	}
}
