// Package installer creates, restores, finds and deletes the queue managers of a host.
//
// A queue manager exists when mqs.ini lists it and it is not marked incomplete. Create sets that
// mark first and clears it last, and Delete does the same, so a crash leaves either a whole queue
// manager or marked remains, which the next Create or Delete sweeps away. Unmarked data is never
// overwritten, even if mqs.ini has lost its stanza. One lock per data root orders all changes.
// Nothing of a queue manager that IBM MQ has left behind is ever changed, its mqs.ini included.
package installer

import (
	"errors"
	"fmt"
	"os"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

// The outcomes that commands tell apart. Errors wrap them after the queue manager's name.
var (
	ErrExists   = errors.New("exists already")
	ErrNotFound = errors.New("does not exist")
	ErrRunning  = errors.New("is running")
)

// Check returns an error that wraps ErrNotFound unless the queue manager exists.
func Check(qm layout.QueueManager) error {
	if err := RefuseIBM(qm); err != nil {
		return err
	}
	host, err := config.ReadHost(qm.Root)
	if err != nil {
		return err
	}
	if !host.Has(qm.Name) || incomplete(qm) {
		return notFound(qm)
	}
	return nil
}

func notFound(qm layout.QueueManager) error {
	return fmt.Errorf("queue manager '%s' %w under %s: dspmq lists those that do, and names are case-sensitive",
		qm.Name, ErrNotFound, qm.Root)
}

// List returns the queue managers under root in the order of their creation.
func List(root layout.Root) ([]layout.QueueManager, error) {
	host, err := config.ReadHost(root)
	if err != nil {
		return nil, err
	}
	var list []layout.QueueManager
	for _, name := range host.QueueManagers() {
		qm, err := host.Locate(root, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", root.MQSIni(), err)
		}
		if !incomplete(qm) {
			list = append(list, qm)
		}
	}
	return list, nil
}

// mark cannot be another queue manager's directory, because those have no dot in their names.
func mark(qm layout.QueueManager) string { return qm.HostDir() + ".incomplete" }

func incomplete(qm layout.QueueManager) bool { return present(mark(qm)) }

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
