package servercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/diag"
	"github.com/troika-mq/troika/internal/layout"
)

// diagTimeout bounds each question, since the instance under study may well be stuck.
const diagTimeout = 30 * time.Second

var diagCommand = cli.Command{
	Name:           "diag",
	Verb:           true,
	Usage:          "[--output FILE] [QMGR]",
	Summary:        "Write a support bundle, without secrets or message bodies.",
	UsageCode:      exitBadParameter,
	HandlesSignals: true,
	Help: `The bundle is a gzipped tar file of this host's instance, which need not run: its status, settings,
definitions and error logs. It does name hosts, users and objects. It replaces no file.`,
	Run: runDiag,
}

func runDiag(ctx context.Context, call *cli.Call) error {
	output := call.Flags.String("output", "", "write this `FILE`, and not troika-diag-QMGR-TIME.tar.gz")
	qm, err := parseQueueManager(call)
	if err != nil {
		return err
	}
	folder := "troika-diag-" + qm.Directory + time.Now().UTC().Format("-20060102T150405Z")
	path := cmp.Or(*output, folder+".tar.gz")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return exitf(exitBadParameter, "The bundle cannot be written: %w. Name another file with --output.", err)
	}
	becomeOwnerIfShared(qm)
	missing, err := diag.Write(file, folder, qm, diagParts(ctx, qm))
	closeErr := file.Close()
	if err = cmp.Or(err, closeErr, ctx.Err()); err != nil {
		return exitf(exitUnexpected, "The bundle was not written: %w.", errors.Join(err, os.Remove(path)))
	}
	for _, line := range missing {
		call.Printf("Left out %s.\n", line)
	}
	call.Printf("Wrote %s.\n", path)
	return nil
}

func diagParts(ctx context.Context, qm layout.QueueManager) []diag.Part {
	part := func(name string, write func(context.Context, io.Writer) error) diag.Part {
		return diag.Part{Name: name, Collect: func() (string, error) {
			ctx, cancel := context.WithTimeout(ctx, diagTimeout)
			defer cancel()
			var text strings.Builder
			err := write(ctx, &text)
			return text.String(), err
		}}
	}
	job := func(task control.Task) func(context.Context, io.Writer) error {
		return func(ctx context.Context, out io.Writer) error {
			_, err := control.Request(ctx, qm, control.Job{Task: task}, out)
			return err
		}
	}
	return []diag.Part{
		part("status.json", func(ctx context.Context, out io.Writer) error {
			return printJSON(out, readOverview(ctx, qm, maxStatusRows))
		}),
		part("stacks.txt", job(control.Stacks)),
		part("definitions.mqsc", job(control.Definitions)),
		part("doctor.txt", func(ctx context.Context, out io.Writer) error {
			diagnosis, err := examine(ctx, qm)
			var text strings.Builder
			printDiagnosis(&cli.Call{Stdout: &text}, qm.Name, diagnosis, countFaults(diagnosis))
			fmt.Fprint(out, diag.Censor(text.String()))
			return err
		}),
	}
}
