package servercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
)

const stanzaType = "QueueManager"

var dspmqinf = cli.Command{
	Name:      "dspmqinf",
	Usage:     "[-s QueueManager] [-o stanza|command] QMGR",
	Summary:   "Show a queue manager's stanza in mqs.ini, or the command that adds it on another host.",
	UsageCode: exitBadParameter,
	Run:       runDspmqinf,
}

var addmqinf = cli.Command{
	Name:      "addmqinf",
	Usage:     "[-s QueueManager] -v Name=QMGR [-v DataPath=DIR] [-v Directory=NAME] [-v Prefix=DIR]",
	Summary:   "List on this host a queue manager whose data exists already.",
	UsageCode: exitBadParameter,
	Help: `"dspmqinf -o command QMGR" prints it on the host that ran crtmqm -md. Sockets and error logs go
below this host's own data root, whatever Prefix says.`,
	Run: runAddmqinf,
}

var rmvmqinf = cli.Command{
	Name:      "rmvmqinf",
	Usage:     "[-s QueueManager] QMGR",
	Summary:   "Take a queue manager off this host's list, and leave its data.",
	UsageCode: exitBadParameter,
	Run:       runRmvmqinf,
}

func stanzaFlag(call *cli.Call) {
	call.Flags.Func("s", "the `TYPE` of stanza, which is always QueueManager", func(kind string) error {
		if !strings.EqualFold(kind, stanzaType) {
			return errors.New("use " + stanzaType)
		}
		return nil
	})
}

// listed returns the paths of the queue manager that the one operand names.
func listed(call *cli.Call) (layout.QueueManager, error) {
	stanzaFlag(call)
	operands, err := call.Parse(1, 1)
	if err != nil {
		return layout.QueueManager{}, err
	}
	qm, err := locate(operands[0])
	if err != nil {
		return qm, err
	}
	if err := installer.Check(qm); errors.Is(err, installer.ErrNotFound) {
		return qm, exitf(exitNoStanza, "AMQ7271E: Troika %w.", err)
	} else if err != nil {
		return qm, failure(err)
	}
	return qm, nil
}

func runDspmqinf(_ context.Context, call *cli.Call) error {
	form := call.Flags.String("o", "stanza", "the `FORM`: stanza or command")
	qm, err := listed(call)
	if err != nil {
		return err
	}
	switch strings.ToLower(*form) {
	case "stanza":
		call.Printf("%s:\n", stanzaType)
		for _, set := range config.Stanza(qm) {
			call.Printf("   %s=%s\n", set.Name, set.Value)
		}
	case "command":
		call.Printf("addmqinf -s %s", stanzaType)
		for _, set := range config.Stanza(qm) {
			if set.Name != "InstallationName" {
				call.Printf(" -v %s=%s", set.Name, shellWord(set.Value))
			}
		}
		call.Printf("\n")
	default:
		return call.Usagef("-o is %.40q: use stanza or command", *form)
	}
	return nil
}

func runAddmqinf(_ context.Context, call *cli.Call) error {
	stanzaFlag(call)
	values := map[string]string{}
	call.Flags.Func("v", "set `KEY=VALUE` in the stanza; may be repeated", func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		if !ok ||
			!slices.Contains([]string{"name", "directory", "prefix", "datapath", "installationname", "ephemeralprefix"}, key) {
			return errors.New("use Name=, DataPath=, Directory= or Prefix=")
		}
		values[key] = strings.TrimSpace(value)
		return nil
	})
	if _, err := call.Parse(0, 0); err != nil {
		return err
	}
	if values["name"] == "" {
		return exitf(exitNoAttribute,
			"AMQ7273E: The attribute Name is missing: \"dspmqinf -o command\" prints the whole command.")
	}
	qm, err := defaultPaths(values["name"])
	if err != nil {
		return err
	}
	if cmp.Or(values["directory"], qm.Directory) != qm.Directory {
		return call.Usagef("Directory is %.80q, but that of '%s' is %s", values["directory"], qm.Name, qm.Directory)
	}
	dataDir := values["datapath"]
	if dataDir == "" && values["prefix"] != "" {
		dataDir = filepath.Join(values["prefix"], "qmgrs", qm.Directory)
	}
	if dataDir != "" {
		if !filepath.IsAbs(dataDir) || strings.ContainsFunc(dataDir, unicode.IsControl) {
			return call.Usagef("the data directory is %.80q: give an absolute path", dataDir)
		}
		dataDir = filepath.Clean(dataDir)
	}
	if err := installer.BecomeOwner(qm.Root); err != nil {
		return failure(err)
	}
	if err := installer.Add(qm, dataDir); errors.Is(err, installer.ErrExists) {
		return exitf(exitStanzaExists, "AMQ7272E: Troika %w.", err)
	} else if err != nil {
		return failure(err)
	}
	call.Printf("Troika configuration information added.\n")
	return nil
}

func runRmvmqinf(ctx context.Context, call *cli.Call) error {
	qm, err := listed(call)
	if err != nil {
		return err
	}
	if err := refuseStandby(ctx, qm); err != nil {
		return err
	}
	if err := installer.BecomeOwner(qm.Root); err != nil {
		return failure(err)
	}
	if err := installer.Remove(qm); err != nil {
		return failure(err)
	}
	call.Printf("Troika configuration information removed.\n")
	return nil
}

func refuseStandby(ctx context.Context, qm layout.QueueManager) error {
	if qm.Shared && control.Inspect(ctx, qm).State == control.Standby {
		return cli.Exit(exitRunningAsStandby, fmt.Errorf(
			"AMQ8041E: Troika queue manager '%s' is running as a standby on this host: end it with endmqm -x first", qm.Name))
	}
	return nil
}
