package servercmd

import (
	"context"
	"os"
	"os/exec"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/layout"
)

// unitHelper comes with the packages, whose sudo rule lets group mqm run it as root.
const unitHelper = "/usr/libexec/troika/unit"

var unitCommand = cli.Jobs("unit",
	"Do for a queue manager's systemd unit what otherwise needs root: enable, disable, journal.", exitBadParameter,
	[]cli.Command{
		unitJob("enable", "Start the instance at boot."),
		unitJob("disable", "Do not start the instance at boot."),
		unitJob("journal", "Print the latest 1,000 entries that the journal has for the instance and its backups."),
	})

func unitJob(name, summary string) cli.Command {
	return cli.Command{Name: name, Usage: "[QMGR]",
		Summary: summary, Run: func(ctx context.Context, call *cli.Call) error {
			operands, err := call.Parse(0, 1)
			if err != nil {
				return err
			}
			qm, err := findQueueManager(operands)
			if name == "disable" && len(operands) == 1 { // The unit outlasts dltmqm.
				qm, err = defaultPaths(operands[0])
			}
			if err != nil {
				return err
			}
			if _, err := os.Stat(unitHelper); err != nil || qm.Root != layout.DefaultRoot {
				return exitf(exitRefused, "Queue manager '%s' has no unit of the package troika-server.", qm.Name)
			}
			args := []string{unitHelper, name, qm.Name}
			if os.Geteuid() != 0 {
				args = append([]string{"sudo", "--non-interactive", "--"}, args...)
			}
			helper := exec.CommandContext(ctx, args[0], args[1:]...)
			helper.Stdout, helper.Stderr = call.Stdout, call.Stderr
			if err := helper.Run(); err != nil {
				return exitf(exitUnexpected,
					"troika unit %s has failed (%w). It is for root, and for group mqm on a host with sudo.", name, err)
			}
			return nil
		}}
}
