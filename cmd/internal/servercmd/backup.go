package servercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/daemon"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
)

var backup = cli.Command{
	Name:           "backup",
	Verb:           true,
	Usage:          "[--overwrite] [-z] QMGR FILE",
	Summary:        "Write a queue manager's definitions and persistent messages to a file, while it works.",
	UsageCode:      exitBadParameter,
	HandlesSignals: true,
	Help: `The backup is the state of one moment. FILE appears only when it is whole, and only you can read it.
Any instance that is in sync can give one, and so can a single instance that has ended.`,
	Run: runBackup,
}

func runBackup(ctx context.Context, call *cli.Call) error {
	overwrite := call.Flags.Bool("overwrite", false, "replace FILE if it exists")
	say := quietFlag(call)
	qm, file, err := beginBackupFile(call, overwrite)
	if err != nil {
		return err
	}
	defer file.Discard()
	info, err := receiveBackup(ctx, qm, file, progressOutput(call))
	if err != nil {
		return jobFailure(qm, "was not backed up", err)
	}
	if err := file.Keep(); err != nil {
		return fileFailure(err)
	}
	say("Queue manager '%s' as of %s is backed up in '%s' (%s).\n",
		qm.Name, formatMoment(info.Time), file.Path(), formatBytes(info.Bytes))
	return nil
}

// beginBackupFile parses the flags and the operands QMGR and FILE, and begins that file.
func beginBackupFile(call *cli.Call, overwrite *bool) (qm layout.QueueManager, file *installer.BackupFile, err error) {
	operands, err := call.Parse(2, 2)
	if err != nil {
		return qm, nil, err
	}
	if operands[1] == "" || operands[1] == "-" {
		return qm, nil, call.Usagef("FILE must name a file")
	}
	qm, err = findQueueManager(operands[:1])
	if err != nil {
		return qm, nil, err
	}
	file, err = installer.NewBackupFile(qm, operands[1], *overwrite)
	if err != nil {
		return qm, nil, fileFailure(err)
	}
	return qm, file, nil
}

// progressOutput is standard error, unless -z silences it.
func progressOutput(call *cli.Call) io.Writer {
	if call.Given("z") {
		return io.Discard
	}
	return call.Stderr
}

// fileFailure is for a fault in the file that the user has named, which no data root explains.
func fileFailure(err error) error {
	switch {
	case errors.Is(err, os.ErrExist):
		return exitf(exitExists, "No backup was written: %w: choose another name, or add --overwrite.", err)
	case errors.Is(err, os.ErrPermission):
		return exitf(exitNotPermitted, "AMQ7077E: You are not authorized to perform the requested operation: %w.", err)
	}
	return failure(err)
}

// receiveBackup copies a backup to file, and reads its description on the way.
func receiveBackup(ctx context.Context, qm layout.QueueManager, file, report io.Writer) (ha.BackupInfo, error) {
	in, out := io.Pipe()
	taken := make(chan struct{})
	go func() {
		defer close(taken)
		out.CloseWithError(takeBackup(ctx, qm, out))
	}()
	defer func() { <-taken }()
	defer in.Close()

	source := &firstFailure{Reader: io.TeeReader(in, file)}
	info, err := ha.ReadBackupInfo(source)
	if err != nil {
		return info, cmp.Or(source.err, err)
	}
	meter := &progress{out: report, total: info.Bytes, reported: time.Now()}
	if _, err := io.Copy(meter, source); err != nil {
		return info, err
	}
	if meter.done != info.Bytes {
		return info, fmt.Errorf("the instance sent %d bytes of a backup of %d", meter.done, info.Bytes)
	}
	return info, nil
}

func takeBackup(ctx context.Context, qm layout.QueueManager, out io.Writer) error {
	_, err := control.Request(ctx, qm, control.Job{Task: control.Backup}, out)
	if !errors.Is(err, control.ErrNotRunning) {
		return err
	}
	return installer.AsOwner(qm.Root, func() error { return daemon.Backup(ctx, qm, out) })
}

// A firstFailure remembers why its reader failed, for callers that report only what they missed.
type firstFailure struct {
	io.Reader
	err error
}

func (f *firstFailure) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	if f.err == nil && !errors.Is(err, io.EOF) {
		f.err = err
	}
	return n, err
}

// progressInterval is the least time between two lines of progress.
const progressInterval = time.Second

// A progress counts the bytes that are written to it, and reports them a line at a time.
type progress struct {
	out         io.Writer
	done, total int64
	reported    time.Time
}

func (p *progress) Write(b []byte) (int, error) {
	p.done += int64(len(b))
	if len(b) > 0 && p.total > 0 && (p.done == p.total || time.Since(p.reported) >= progressInterval) {
		p.reported = time.Now()
		fmt.Fprintf(p.out, "%3d%%  %s of %s\n", min(100*p.done/p.total, 100), formatBytes(p.done), formatBytes(p.total))
	}
	return len(b), nil
}
