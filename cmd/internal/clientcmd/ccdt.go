package clientcmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/ccdt"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/mqsc"
)

var ccdtCommand = cli.Jobs("ccdt", "Write a client channel table, or show how a client uses one: generate, explain.", 0,
	[]cli.Command{ccdtGenerate, ccdtExplain})

var ccdtExplain = cli.Command{
	Name:    "explain",
	Usage:   "[--strict] FILE [NAME]",
	Summary: "Show the order and shares that a client would use, and warn of what defeats HA.",
	Help: `FILE is a path or a URL, as in MQCCDTURL. NAME is what the program connects to: a queue manager, or a
group such as '*PAY'. No queue manager is contacted.`,
	Run: runExplain,
}

func runExplain(ctx context.Context, call *cli.Call) error {
	strict := call.Flags.Bool("strict", false, "exit with 1 if there is a warning")
	args, err := call.Parse(1, 2)
	if err != nil {
		return err
	}
	location, name := args[0], append(args, "")[1]
	data, err := ccdt.Fetch(ctx, location)
	if err != nil {
		return err
	}
	table, err := ccdt.Read(location, data)
	if err != nil {
		return err
	}
	entries := ccdt.Select(table, name)
	if len(entries) == 0 {
		return ccdt.NoEntry(table, name)
	}
	if expected := ccdt.Expected(name); expected != "" {
		say(call, "A client takes only a queue manager named %s. With '*%[1]s' it would take any.", expected)
	} else {
		say(call, "A client takes any queue manager of these entries.")
	}
	say(call, "")
	printShares(call, ccdt.Shares(entries))
	say(call, "")
	describeDraw(call, entries)
	warnings := append(ccdt.Warnings(table, name), settingWarnings(entries)...)
	for _, warning := range warnings {
		say(call, "Warning: %s", warning)
	}
	if *strict && len(warnings) > 0 {
		return cli.Exit(1, nil)
	}
	return nil
}

func printShares(call *cli.Call, shares []ccdt.Share) {
	out := tabwriter.NewWriter(call.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "ORDER\tSHARE\tWEIGHT\tCHANNEL\tRECONNECT\tTLS\tADDRESSES")
	for i, s := range shares {
		order, cipher := "drawn", "none"
		if s.Refusal != nil {
			order = "never"
		} else if s.Weight == 0 {
			order = fmt.Sprint(i + 1)
		}
		if s.TLS != nil {
			cipher = mqsc.Printable(s.TLS.CipherSpec)
		}
		var addresses []string
		for _, address := range s.Addresses {
			addresses = append(addresses, config.FormatAddress(address))
		}
		fmt.Fprintf(out, "%s\t%.0f%%\t%d\t%s\t%s\t%s\t%s\n", order, 100*s.Part, s.Weight, s.Name,
			cmp.Or(s.Reconnect, config.ReconnectYes), cipher, strings.Join(addresses, ","))
	}
	_ = out.Flush() // as with Call.Printf
}

func describeDraw(call *cli.Call, entries []ccdt.Channel) {
	weighted := 0
	for _, c := range entries {
		weighted += min(c.Weight, 1)
	}
	if weighted < len(entries) {
		say(call, "Entries of weight 0 are tried first, by channel name.")
	}
	switch {
	case weighted == 0:
	case ccdt.HasAffinity(entries):
		say(call, "The draw is by weight among the entries that answer, once for each process.")
	default:
		say(call, "The draw is by weight among the entries that answer, at each connect.")
	}
}

// settingWarnings says what in this environment would override the table.
func settingWarnings(entries []ccdt.Channel) (warnings []string) {
	root := layout.FromEnvironment()
	ini, err := config.LoadClient(config.Process{}, root)
	if err != nil {
		return []string{fmt.Sprintf("no client connects from here: %v", err)}
	}
	if source := ccdt.Locate(config.Process{}, ini, root); source.Server != "" {
		warnings = append(warnings, source.From+" names a channel, which hides a table. Remove it.")
	}
	if ini.Reconnect == config.ReconnectNo || ini.Reconnect == config.ReconnectDisabled ||
		ini.Reconnect == config.ReconnectQMgr && len(entries) > 1 {
		warnings = append(warnings,
			fmt.Sprintf("%s has DefRecon=%s, which overrides the table. Set it to YES.", ini.Path, ini.Reconnect))
	}
	return warnings
}
