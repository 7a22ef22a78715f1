package servercmd

import (
	"bufio"
	"context"
	"fmt"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/lease"
)

var amqmfsck = cli.Command{
	Name:           "amqmfsck",
	Usage:          "[-c | -w] [-v] DIR",
	Summary:        "Test a shared file system for a multi-instance queue manager.",
	UsageCode:      exitBadParameter,
	HandlesSignals: true,
	Help: `Every form checks the mount's options first. Without -c or -w it tries writes, locks, links and
renames on this host. Run the other two on both hosts at once. It exits 0 on a pass, and 1 otherwise.`,
	Run: runAmqmfsck,
}

func runAmqmfsck(ctx context.Context, call *cli.Call) error {
	concurrent := call.Flags.Bool("c", false, "write one file by turns with the other host")
	wait := call.Flags.Bool("w", false, "wait for a lock, and hold it until Enter is pressed")
	verbose := call.Flags.Bool("v", false, "say what is tried")
	operands, err := call.Parse(1, 1)
	if err != nil {
		return err
	}
	if err := atMostOne(call, "c", "w"); err != nil {
		return err
	}
	dir := operands[0]
	mount, err := lease.MountOf(dir)
	if err != nil {
		return err
	}
	if err := mount.Check(); err != nil {
		return err
	}
	if !mount.NFS() {
		fmt.Fprintf(call.Stderr, "Warning: %s is on %s, not on NFSv4, "+
			"the one way that Troika is tested to share it between hosts.\n", dir, mount.Type)
	} else if *verbose {
		call.Printf("%s is on NFS %s, with a lease of %v.\n", dir, mount.Options["vers"], mount.Lease)
	}
	switch {
	case *concurrent:
		call.Printf("Start a second copy of this program on the other host.\n")
		err = lease.ConcurrentWrites(ctx, dir)
	case *wait:
		err = holdLock(ctx, call, dir)
	default:
		err = lease.Probe(dir, func(what string) {
			if *verbose {
				call.Printf("Passed: %s.\n", what)
			}
		})
	}
	if err == nil {
		call.Printf("The tests on the directory completed successfully.\n")
	}
	return err
}

func holdLock(ctx context.Context, call *cli.Call, dir string) error {
	call.Printf("Waiting for the file lock.\n")
	err := lease.Hold(ctx, dir, func() <-chan struct{} {
		call.Printf("File lock acquired.\nPress Enter or terminate the process to release the lock.\n")
		entered := make(chan struct{})
		go func() {
			defer close(entered)
			_, _ = bufio.NewReader(call.Stdin).ReadSlice('\n') // The end of the input counts too.
		}()
		return entered
	})
	if err == nil {
		call.Printf("File lock released.\n")
	}
	return err
}
