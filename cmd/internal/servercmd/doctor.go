package servercmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/daemon"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
)

const exitFaults = 1

var doctorCommand = cli.Command{
	Name:      "doctor",
	Verb:      true,
	Usage:     "[--json] [--ini FILE] [QMGR]",
	Summary:   "Check the hosts of a queue manager, and say what to mend.",
	UsageCode: exitBadParameter,
	Help: `It compares the releases, paths, settings and clocks of a group's instances, and checks each one's
addresses, certificates, disk and limits. It changes nothing, and this host's instance need not run.
It exits 1 if it finds a fault, and 0 if it has only advice.
With --ini it checks only that the file would work on this host, also before the queue manager exists.`,
	Run: runDoctor,
}

func runDoctor(ctx context.Context, call *cli.Call) error {
	asJSON := call.Flags.Bool("json", false, "print JSON")
	ini := call.Flags.String("ini", "", "try this `FILE` as the instance's qm.ini")
	operands, err := call.Parse(0, 1)
	if err != nil {
		return err
	}
	var qm layout.QueueManager
	if call.Given("ini") && len(operands) == 1 {
		qm, err = locate(operands[0])
	} else {
		qm, err = findQueueManager(operands)
	}
	if err != nil {
		return err
	}
	var diagnosis control.Diagnosis
	if call.Given("ini") {
		diagnosis, err = tryIni(ctx, qm, *ini)
	} else {
		diagnosis, err = examine(ctx, qm)
	}
	if err != nil {
		return jobFailure(qm, "was not examined", err)
	}
	faults := countFaults(diagnosis)
	if *asJSON {
		// Scripts get lists, never null.
		diagnosis.Hosts, diagnosis.Findings = append([]string{}, diagnosis.Hosts...),
			append([]control.Finding{}, diagnosis.Findings...)
		err = json.NewEncoder(call.Stdout).Encode(diagnosis)
	} else {
		printDiagnosis(call, qm.Name, diagnosis, faults)
	}
	if err == nil && faults > 0 {
		return cli.Exit(exitFaults, nil)
	}
	return err
}

func examine(ctx context.Context, qm layout.QueueManager) (diagnosis control.Diagnosis, err error) {
	if err = requestJSON(ctx, qm, control.Doctor, &diagnosis); errors.Is(err, control.ErrNotRunning) {
		if err = installer.BecomeOwner(qm.Root); err == nil {
			diagnosis, err = daemon.Doctor(ctx, qm)
		}
	}
	return diagnosis, err
}

func tryIni(ctx context.Context, qm layout.QueueManager, path string) (control.Diagnosis, error) {
	if err := installer.BecomeOwner(qm.Root); err != nil {
		return control.Diagnosis{}, err
	}
	if err := installer.RefuseIBMRoot(qm); err != nil {
		return control.Diagnosis{}, err
	}
	return daemon.TryIni(ctx, qm, path), nil
}

func countFaults(diagnosis control.Diagnosis) (faults int) {
	for _, finding := range diagnosis.Findings {
		if !finding.Advice {
			faults++
		}
	}
	return faults
}

func printDiagnosis(call *cli.Call, name string, diagnosis control.Diagnosis, faults int) {
	for _, host := range diagnosis.Hosts {
		call.Printf("Examined %s.\n", host)
	}
	for _, finding := range diagnosis.Findings {
		kind, where := "FAULT", finding.Host
		if finding.Advice {
			kind = "Advice"
		}
		if finding.Instance != "" {
			where += " (" + finding.Instance + ")"
		}
		call.Printf("\n%s on %s, %s: %s.\n  Remedy: %s.\n", kind, where, finding.Setting, finding.Problem, finding.Remedy)
	}
	count := cmp.Or(map[int]string{0: "no faults", 1: "1 fault"}[faults], fmt.Sprintf("%d faults", faults))
	call.Printf("\nQueue manager '%s' has %s.\n", name, count)
}
