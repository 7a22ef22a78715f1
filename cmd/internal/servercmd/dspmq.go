package servercmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/version"
)

var dspmq = cli.Command{
	Name:      "dspmq",
	Usage:     "[-m QMGR] [-o all|default|installation|nativeha|standby|status]... [-x] [-n] [-a] [-c]",
	Summary:   "Show the state of this host's queue managers.",
	UsageCode: exitBadArguments,
	Help: `"dspmq -o nativeha -x" shows a Native HA group; only the active instance knows all of it.
An instance that does not answer within two seconds is "Status not available".`,
	Run: runDspmq,
}

// sections are the values of -o, in the order of their fields.
var sections = []string{"status", "default", "standby", "installation", "nativeha"}

// A display is the form that dspmq's flags ask for.
type display struct {
	sections         []string
	instances, upper bool
	defaultName      string
}

func runDspmq(ctx context.Context, call *cli.Call) error {
	var d display
	name := call.Flags.String("m", "", "show only this `QMGR`")
	call.Flags.Func("o", "show these `FIELDS`; may be repeated", d.add)
	call.Flags.BoolFunc("s", "the same as -o status, which is the default", func(string) error { return d.add("status") })
	call.Flags.BoolVar(&d.instances, "x", false, "add a line for each instance")
	call.Flags.BoolVar(&d.upper, "n", false, "print states in upper case, for scripts")
	onlyRunning := call.Flags.Bool("a", false, "show only what is running, and exit 5 if anything is")
	processes := call.Flags.Bool("c", false,
		"add a line for the instance's process, and for each on this host that is connected to it")
	call.Flags.Bool("f", false, "no effect")
	if _, err := call.Parse(0, 0); err != nil {
		return err
	}
	list, err := chosen(call, *name)
	if err != nil {
		return err
	}
	if d.defaultName, err = config.DefaultQueueManager(layout.FromEnvironment()); err != nil {
		return failure(err)
	}
	var outcome error
	for i, status := range inspectAll(ctx, list) {
		if *onlyRunning && (status.State.Ended() || status.State == control.Elsewhere) {
			continue
		}
		if *onlyRunning {
			outcome = cli.Exit(exitRunning, nil)
		}
		if err := installer.RefuseIBM(list[i]); err != nil {
			status = control.Status{State: control.NotAvailable}
			fmt.Fprintf(call.Stderr, "Warning: %v.\n", err)
		}
		call.Printf("%s", d.format(list[i].Name, status))
		if *processes {
			printProcesses(ctx, call, list[i], status)
		}
		if status.Release != "" && status.Release != version.Number {
			fmt.Fprintf(call.Stderr, "Warning: queue manager '%s' runs release %s, and its next start runs the installed %s.\n",
				list[i].Name, status.Release, version.Number)
		}
	}
	return outcome
}

func printProcesses(ctx context.Context, call *cli.Call, qm layout.QueueManager, status control.Status) {
	if status.State.Ended() || status.State == control.NotAvailable || status.PID == 0 {
		return
	}
	call.Printf("    PID(%d) TYPE(QMGR)\n", status.PID)
	var processes []control.Process
	if err := requestJSON(ctx, qm, control.ListProcesses, &processes); err != nil {
		fmt.Fprintf(call.Stderr, "Warning: the applications of '%s' are not listed: %v.\n", qm.Name, err)
	}
	for _, p := range processes {
		call.Printf("    PID(%d) TYPE(USER) APPLTAG(%s) USERID(%s)\n",
			p.PID, mqsc.Printable(p.Application), mqsc.Printable(p.User))
	}
}

func chosen(call *cli.Call, name string) ([]layout.QueueManager, error) {
	list, err := installer.List(layout.FromEnvironment())
	if err != nil {
		return nil, failure(err)
	}
	if !call.Given("m") {
		return list, nil
	}
	list = slices.DeleteFunc(list, func(qm layout.QueueManager) bool { return qm.Name != name })
	if len(list) == 0 {
		return nil, exitf(exitBadName,
			"AMQ7048E: The queue manager name %.80q is either not valid or not known: dspmq lists those that are.", name)
	}
	return list, nil
}

// inspectAll asks all at once, so that frozen instances cost one timeout together.
func inspectAll(ctx context.Context, list []layout.QueueManager) []control.Status {
	statuses := make([]control.Status, len(list))
	becomeOwnerIfShared(list...)
	var asking sync.WaitGroup
	for i, qm := range list {
		asking.Go(func() { statuses[i] = withOtherHosts(qm, control.Inspect(ctx, qm)) })
	}
	asking.Wait()
	return statuses
}

func (d *display) add(section string) error {
	section = strings.ToLower(section)
	switch {
	case section == "all":
		d.sections = sections
	case slices.Contains(sections, section):
		d.sections = append(slices.Clip(d.sections), section)
	default:
		return fmt.Errorf("use all, %s", strings.Join(sections, ", "))
	}
	return nil
}

func (d *display) shows(section string) bool {
	return slices.Contains(d.sections, section) || len(d.sections) == 0 && section == "status"
}

// word writes a field whose value is a state rather than a name.
func (d *display) word(field, value string) string {
	if d.upper {
		value = strings.ToUpper(value)
	}
	return field + "(" + value + ")"
}

func (d *display) flag(field string, set bool) string { return d.word(field, pick(set, "yes", "no")) }

func (d *display) format(name string, status control.Status) string {
	fields := []string{fmt.Sprintf("%-57s", "QMNAME("+name+")")}
	if d.shows("status") {
		fields = append(fields, d.word("STATUS", string(status.State)))
	}
	if d.shows("default") {
		fields = append(fields, d.flag("DEFAULT", name == d.defaultName))
	}
	if d.shows("standby") && status.State.Ended() {
		fields = append(fields, d.word("STANDBY", "Not applicable"))
	} else if d.shows("standby") {
		fields = append(fields, d.word("STANDBY", pick(status.StandbyPermitted, "Permitted", "Not permitted")))
	}
	if d.shows("installation") {
		fields = append(fields, fmt.Sprintf("INSTNAME(%s) INSTPATH(%s) INSTVER(%s)",
			config.InstallationName, layout.InstallationPath(), version.Number))
		if status.Release != "" && status.Release != version.Number {
			fields = append(fields, "RUNVER("+status.Release+")")
		}
	}
	if d.shows("nativeha") {
		fields = append(fields, d.group(status)...)
	}
	text := strings.Join(fields, " ") + "\n"
	if d.instances {
		text += d.instanceLines(status)
	}
	return text
}

func (d *display) group(status control.Status) []string {
	if status.Instance == "" {
		return []string{d.word("ROLE", "Not configured"), "INSTANCE() INSYNC() QUORUM() GRPLSN() GRPNAME()",
			d.word("GRPROLE", "Not configured")}
	}
	return []string{
		d.word("ROLE", cmp.Or(status.Role, "Unknown")),
		"INSTANCE(" + status.Instance + ")",
		d.flag("INSYNC", status.InSync),
		fmt.Sprintf("QUORUM(%d/%d) GRPLSN(%s) GRPNAME()", status.Quorum, config.GroupSize, control.FormatLSN(status.LSN)),
		d.word("GRPROLE", "Live"),
	}
}

func (d *display) instanceLines(status control.Status) string {
	var text strings.Builder
	host, _ := os.Hostname() // The line does without.
	if status.ActiveHost != "" || status.Instance == "" && status.Role != "" {
		fmt.Fprintf(&text, "    INSTANCE(%s) %s\n", cmp.Or(status.ActiveHost, host), d.word("MODE", "Active"))
	}
	if status.StandbyHost != "" || status.State == control.Standby {
		fmt.Fprintf(&text, "    INSTANCE(%s) %s\n", cmp.Or(status.StandbyHost, host), d.word("MODE", "Standby"))
	}
	for _, m := range status.Members {
		fmt.Fprintf(&text,
			" INSTANCE(%s) %s REPLADDR(%s) %s %s BACKLOG(%d) %s ACKLSN(%s) %s SYNCTIME(%s) ALTDATE(%s) ALTTIME(%s)\n",
			m.Name, d.word("ROLE", m.Role), m.Host(), d.flag("CONNACTV", m.ConnectedToActive), d.flag("INSYNC", m.InSync),
			m.BacklogKB(), d.flag("CONNINST", m.Connected), control.FormatLSN(m.LSN), d.word("HASTATUS", m.Health()),
			formatTime(m.SyncTime.UTC(), control.SyncTimeLayout),
			formatTime(m.SeenTime.Local(), time.DateOnly), formatTime(m.SeenTime.Local(), "15.04.05"))
	}
	return text.String()
}

func formatTime(t time.Time, form string) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(form)
}
