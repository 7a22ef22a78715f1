package servercmd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/overview"
)

var haStatus = cli.Command{
	Name:    "status",
	Usage:   "[--json] [QMGR]",
	Summary: "Show the instances, what they wait for, and the last elections.",
	Help:    "The exit code is that of the first line's word:\n" + listHealth(),
	Run:     runHAStatus,
}

// healthCodes gives each word its exit code.
var healthCodes = map[overview.Health]int{
	overview.Healthy: 0, overview.Degraded: 1, overview.Unavailable: 2, overview.Held: 3,
	overview.Stopped: exitNotRunning, overview.Unresponsive: exitUnexpected,
}

func listHealth() (text string) {
	for _, h := range slices.SortedFunc(maps.Keys(healthCodes),
		func(a, b overview.Health) int { return healthCodes[a] - healthCodes[b] }) {
		text += fmt.Sprintf("  %-3d %-13s %s\n", healthCodes[h], h, h.Meaning())
	}
	return text
}

func runHAStatus(ctx context.Context, call *cli.Call) error {
	asJSON := call.Flags.Bool("json", false, "print one JSON object")
	qm, err := parseQueueManager(call)
	if err != nil {
		return err
	}
	becomeOwnerIfShared(qm)
	group := readGroup(ctx, qm)
	if *asJSON {
		err = printJSON(call.Stdout, group)
	} else {
		err = printGroup(call.Stdout, group)
	}
	if err != nil {
		return failure(err)
	}
	return cli.Exit(healthCodes[group.Health], nil)
}

func readGroup(ctx context.Context, qm layout.QueueManager) overview.Group {
	return overview.GroupOf(qm.Name, asGroup(withOtherHosts(qm, control.Inspect(ctx, qm))))
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func printGroup(w io.Writer, v overview.Group) error {
	fmt.Fprintf(w, "Queue manager '%s' is %s: %s.\n", v.QueueManager, v.Health, v.Health.Meaning())
	if v.Waiting != "" {
		fmt.Fprintf(w, "This instance is waiting: %s.\n", v.Waiting)
	}
	if r := v.Restored; !r.Time.IsZero() {
		fmt.Fprintf(w, "It was restored at %s from a backup of %s, which was then %s old.\n",
			formatMoment(r.Time), formatMoment(r.BackupTime), control.Restoration(r).Age())
	}
	if v.Log.DiskBytes > 0 {
		fmt.Fprintf(w, "The log here takes %s for %s of messages and definitions. Disk: %s.\n",
			formatBytes(v.Log.DiskBytes), formatBytes(v.Log.LiveBytes), diskWord(v.Log.DiskFull))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	printInstances(table, v)
	if len(v.Elections) > 0 {
		fmt.Fprint(table, "\nELECTED\tFROM\tTO\tWHY\n")
	}
	for _, e := range v.Elections {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", formatMoment(e.Time), cmp.Or(e.From, "-"), e.To, e.Reason)
	}
	return table.Flush()
}

// printInstances leaves the columns about replication out for a multi-instance queue manager, whose
// instances share one log and have no address for each other.
func printInstances(table io.Writer, v overview.Group) {
	switch {
	case len(v.Instances) == 0:
	case v.Instances[0].Address == "":
		fmt.Fprint(table, "\nHOST\tSTATE\n")
		for _, m := range v.Instances {
			fmt.Fprintf(table, "%s\t%s\n", m.Name, m.State)
		}
	default:
		fmt.Fprint(table, "\nINSTANCE\tSTATE\tBACKLOG\tDISK\tADDRESS\tLAST HEARD\n")
		for _, m := range v.Instances {
			fmt.Fprint(table, instanceRow(v, m))
		}
	}
}

// instanceRow has a dash for what is not known.
func instanceRow(v overview.Group, m overview.Instance) string {
	backlog, disk, heard := formatBytes(m.BacklogBytes), diskWord(m.DiskFull), formatMoment(m.LastHeard)
	if v.Active == "" {
		backlog = "-"
	}
	if m.State == "unreachable" {
		disk = "-"
	}
	switch {
	case m.Name == v.Instance:
		heard = "(this one)"
	case m.LastHeard.IsZero():
		heard = "-"
	}
	return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s\n", m.Name, m.State, backlog, disk, m.Address, heard)
}

func diskWord(full bool) string { return pick(full, "full", "ok") }
