package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/lease"
)

const (
	// endingGrace is how long an instance that has lost its storage has to end in good order.
	endingGrace  = 3 * time.Second
	hangInterval = 250 * time.Millisecond
	// storagePatience is how long a command's answer waits for shared storage.
	storagePatience = 2 * time.Second
)

// sharing is an instance's part in a queue manager on shared storage.
type sharing struct {
	withStandby bool
	standby     atomic.Bool
	// log opens the log that this instance has taken over, and is nil before that.
	log *ha.Config
}

// runShared waits for the active role, takes the log over, and runs serve behind the fence.
func (i *instance) runShared(serve func() error) error {
	leaseTime, err := lease.CheckMounts(i.paths.DataDir, i.paths.LogDir)
	if err != nil {
		return err
	}
	role, err := installer.Role(i.paths, i.sharing.withStandby)
	if err != nil {
		return err
	}
	if role.Waiting() {
		if active, err := i.standBy(role); !active {
			return err
		}
	}
	return i.fenced(role, leaseTime, func() error {
		if i.sharing.withStandby {
			defer i.onSharedUptime(writeUptime)()
		}
		i.awaitClientPort()
		if err := serve(); err != nil || closed(i.stop.switchOver.Done()) {
			return err
		}
		return role.Dismiss()
	})
}

// standBy waits until this instance is the active one, or is to end. It has then given up its role.
func (i *instance) standBy(role *lease.Lease) (active bool, err error) {
	i.sharing.standby.Store(true)
	defer i.sharing.standby.Store(false)
	closePorts, err := i.openStandbyPorts()
	if err != nil {
		return false, errors.Join(err, role.Close())
	}
	defer closePorts()
	defer i.onSharedUptime(readUptime)()
	i.record(control.Standby)
	i.logger.Info(fmt.Sprintf("AMQ8060I: Troika queue manager '%s' started as a standby instance.", i.paths.Name))
	if err := i.started(); err != nil {
		return false, errors.Join(err, role.Close())
	}
	stopping := i.stop.reached(control.Controlled)
	outcome := make(chan error, 1)
	go func() { outcome <- role.Await(stopping) }()
	select {
	case err = <-outcome:
	case <-stopping.Done():
		select {
		case err = <-outcome:
		case <-time.After(storagePatience):
			return false, nil // The wait is stuck in the kernel, and ends with the process.
		}
	}
	switch {
	case stopping.Err() != nil:
		return false, role.Close()
	case errors.Is(err, lease.ErrDismissed):
		i.logger.Info("The active instance has been ended without a switch-over, so the standby ends too.")
		i.stop.request(control.Stop{})
		return false, role.Close()
	case err != nil:
		return false, errors.Join(fmt.Errorf("queue manager '%s', waiting as the standby: %w", i.paths.Name, err), role.Close())
	}
	i.logger.Info("The active instance has let go of its lock, and this one takes over.")
	return true, nil
}

// openStandbyPorts opens the local socket and the health checks. The client port stays closed, so
// that a standby on the active's own host can have it later.
func (i *instance) openStandbyPorts() (closePorts func(), err error) {
	if err := i.openFloatingIP(); err != nil {
		return nil, err
	}
	closeServer := i.openServer()
	local, err := layout.Listen(i.paths.ClientSocket())
	if err != nil {
		closeServer()
		return nil, err
	}
	i.accept(local)
	closeWeb, err := i.openWeb()
	if err != nil {
		i.logger.Warn("The standby has no HTTP port, and tries again when it takes over.", "cause", err)
		closeWeb = func() {}
	}
	return func() { closeWeb(); _ = local.Close(); closeServer() }, nil
}

// awaitClientPort covers a predecessor on this host, whose lock may go a moment before its port.
func (i *instance) awaitClientPort() {
	if i.settings.ListenAddress == "" {
		return
	}
	for deadline := time.Now().Add(2 * endingGrace); time.Now().Before(deadline); time.Sleep(listenerRetry / 4) {
		socket, err := net.Listen("tcp", i.settings.ListenAddress)
		if err == nil {
			_ = socket.Close() // It was a trial.
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			return
		}
	}
}

// fenced takes the log over, does work on it, and gives up the role. If the storage is lost or hangs
// meanwhile, the process ends, whatever its threads are waiting for.
func (i *instance) fenced(role *lease.Lease, leaseTime time.Duration, work func() error) error {
	killer, err := newDeadman()
	if err != nil {
		return errors.Join(err, role.Close())
	}
	defer killer.disarm()
	fence := ha.NewFence(role.Held, leaseTime)
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() { i.watchStorage(ctx, fence, killer) })

	log, err := fence.Take(i.logConfig())
	if err == nil {
		i.sharing.log = &log
		err = work()
	}
	cancel()
	watching.Wait()
	if lost := fence.Err(); lost != nil && err != nil {
		err = lost // All else follows from it.
	}
	// The checks end before the files that they read are closed. Neither has anything to flush.
	_, _ = fence.Close(), role.Close()
	return err
}

// watchStorage puts the process's death off for as long as the storage answers.
func (i *instance) watchStorage(ctx context.Context, fence *ha.Fence, killer *deadman) {
	for limit := i.settings.HangTimeout; ; {
		silence := fence.Silence()
		if silence > limit {
			fence.Abandon(fmt.Errorf("the storage has not answered for %v, which is HangTimeout in qm.ini", limit))
		}
		if err := fence.Err(); err != nil {
			killer.killAfter(endingGrace)
			i.logger.Error("AMQ7280E: This instance confirms nothing more, and ends.", "cause", err)
			return
		}
		killer.killAfter(limit - silence + endingGrace)
		select {
		case <-ctx.Done():
			return
		case <-time.After(hangInterval):
		}
	}
}

// checkSharedStop keeps the promises of endmqm to a multi-instance queue manager.
func (i *instance) checkSharedStop(stop control.Stop) *control.Refusal {
	switch standby := i.sharing.standby.Load(); {
	case standby && !stop.ReplicaOnly:
		return refuse(control.IsStandby, "this is its standby instance; end that with -x, or run endmqm on the host of the active one")
	case standby:
		return nil
	case stop.ReplicaOnly:
		return refuse(control.NotAReplica, "this is its active instance; use -s to switch over to the standby")
	case !stop.SwitchOver:
		return nil
	}
	return i.checkPartner()
}

// checkPartner refuses unless both an active instance and a standby hold their locks.
func (i *instance) checkPartner() *control.Refusal {
	switch active, standby, err := lease.HoldersWithin(i.paths.DataDir, storagePatience); {
	case err != nil:
		return refuse(control.BreaksQuorum, "the other instance cannot be looked for: %v", err)
	case active == nil:
		return refuse(control.BreaksQuorum, "it has no active instance")
	case standby == nil:
		return refuse(control.BreaksQuorum, "it has no standby instance; start one with strmqm -x on the other host")
	}
	return nil
}

// whileBorrowed does work on a queue manager on shared storage, and keeps it from running anywhere
// meanwhile. Work that writes takes the log over, as a start would.
func (i *instance) whileBorrowed(writes bool, work func() error) error {
	if !i.paths.Shared {
		return work()
	}
	if _, err := lease.CheckMounts(i.paths.DataDir, i.paths.LogDir); err != nil {
		return err
	}
	role, err := installer.Borrow(i.paths)
	if err != nil {
		return err
	}
	if writes {
		return i.fenced(role, 0, work)
	}
	defer role.Close()
	log := i.logConfig()
	if log.Dir, err = ha.LatestEpoch(log.Dir); err != nil {
		return err
	}
	i.sharing.log = &log
	return work()
}
