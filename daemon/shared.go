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
	"unsafe"

	"golang.org/x/sys/unix"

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
	// storageTimeout is how long a command's answer waits for shared storage.
	storageTimeout = 2 * time.Second
)

// sharing takes and holds an instance's role, active or standby, on shared storage.
type sharing struct {
	*environment
	instance    *instance
	withStandby bool
	standby     atomic.Bool
	// log opens the log that this instance has taken over, and is nil before that.
	log *ha.Config
}

// run waits for the active role, takes the log over, and runs serve behind the fence.
func (s *sharing) run(serve func() error) error {
	leaseTime, err := lease.CheckMounts(s.paths.DataDir, s.paths.LogDir)
	if err != nil {
		return err
	}
	role, err := installer.Role(s.paths, s.withStandby)
	if err != nil {
		return err
	}
	if role.Waiting() {
		if active, err := s.standBy(role); !active {
			return err
		}
	}
	return s.fenced(role, leaseTime, func() error {
		if s.withStandby {
			defer s.onSharedUptime(writeUptime)()
		}
		s.awaitClientPort()
		if err := serve(); err != nil || closed(s.stop.switchOver.Done()) {
			return err
		}
		return role.Dismiss()
	})
}

// standBy waits until this instance is the active one, or is to end. It has then given up its role.
func (s *sharing) standBy(role *lease.Lease) (active bool, err error) {
	s.standby.Store(true)
	defer s.standby.Store(false)
	closePorts, err := s.openStandbyPorts()
	if err != nil {
		return false, errors.Join(err, role.Close())
	}
	defer closePorts()
	defer s.onSharedUptime(readUptime)()
	s.instance.record(control.Standby)
	s.logger.Info(fmt.Sprintf("AMQ8060I: Troika queue manager '%s' started as a standby instance.", s.paths.Name))
	if err := s.instance.started(); err != nil {
		return false, errors.Join(err, role.Close())
	}
	stopping := s.stop.reached(control.Controlled)
	outcome := make(chan error, 1)
	go func() { outcome <- role.Await(stopping) }()
	select {
	case err = <-outcome:
	case <-stopping.Done():
		select {
		case err = <-outcome:
		case <-time.After(storageTimeout):
			return false, nil // The wait is stuck in the kernel, and ends with the process.
		}
	}
	switch {
	case stopping.Err() != nil:
		return false, role.Close()
	case errors.Is(err, lease.ErrDismissed):
		s.logger.Info("The active instance has been ended without a switch-over, so the standby ends too.")
		s.stop.request(control.Stop{})
		return false, role.Close()
	case err != nil:
		return false, errors.Join(fmt.Errorf("queue manager '%s', waiting as the standby: %w", s.paths.Name, err),
			role.Close())
	}
	s.logger.Info("The active instance has let go of its lock, and this one takes over.")
	return true, nil
}

// openStandbyPorts opens the local socket and the health checks. The client port stays closed, so
// that a standby on the active's own host can have it later.
func (s *sharing) openStandbyPorts() (closePorts func(), err error) {
	if err := s.instance.floating.open(); err != nil {
		return nil, err
	}
	closeServer := s.instance.openServer()
	local, err := layout.Listen(s.paths.ClientSocket())
	if err != nil {
		closeServer()
		return nil, err
	}
	s.instance.accept(local)
	closeWeb, err := s.instance.web.open()
	if err != nil {
		s.logger.Warn("The standby has no HTTP port, and tries again when it takes over.", "cause", err)
		closeWeb = func() {}
	}
	return func() { closeWeb(); _ = local.Close(); closeServer() }, nil
}

// awaitClientPort waits for a former active instance on this host, which may release its lock just before its port.
func (s *sharing) awaitClientPort() {
	if s.settings.ListenAddress == "" {
		return
	}
	for deadline := time.Now().Add(2 * endingGrace); time.Now().Before(deadline); time.Sleep(listenerRetry / 4) {
		socket, err := net.Listen("tcp", s.settings.ListenAddress)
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
func (s *sharing) fenced(role *lease.Lease, leaseTime time.Duration, work func() error) error {
	killer, err := newKillTimer()
	if err != nil {
		return errors.Join(err, role.Close())
	}
	defer killer.disarm()
	fence := ha.NewFence(role.Held, leaseTime)
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() { s.watchStorage(ctx, fence, killer) })

	log, err := fence.Take(s.instance.logConfig())
	if err == nil {
		s.log = &log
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

// watchStorage keeps resetting the kill timer for as long as the storage answers.
func (s *sharing) watchStorage(ctx context.Context, fence *ha.Fence, killer *killTimer) {
	for limit := s.settings.HangTimeout; ; {
		silence := fence.Silence()
		if silence > limit {
			fence.Abandon(fmt.Errorf("the storage has not answered for %v, which is HangTimeout in qm.ini", limit))
		}
		if err := fence.Err(); err != nil {
			killer.killAfter(endingGrace)
			s.logger.Error("AMQ7280E: This instance confirms nothing more, and ends.", "cause", err)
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

// checkSharedStop is checkStop for a multi-instance queue manager.
func (s *sharing) checkSharedStop(stop control.Stop) *control.Refusal {
	switch standby := s.standby.Load(); {
	case standby && !stop.ReplicaOnly:
		return refuse(control.IsStandby, "this is its standby instance; end that with -x, or run endmqm on the host of "+
			"the active one")
	case standby:
		return nil
	case stop.ReplicaOnly:
		return refuse(control.NotAReplica, "this is its active instance; use -s to switch over to the standby")
	case !stop.SwitchOver:
		return nil
	}
	return s.checkPartner()
}

// checkPartner refuses unless both an active instance and a standby hold their locks.
func (s *sharing) checkPartner() *control.Refusal {
	switch active, standby, err := lease.HoldersWithin(s.paths.DataDir, storageTimeout); {
	case err != nil:
		return refuse(control.BreaksQuorum, "the other instance cannot be looked for: %v", err)
	case active == nil:
		return refuse(control.BreaksQuorum, "it has no active instance")
	case standby == nil:
		return refuse(control.BreaksQuorum, "it has no standby instance; start one with strmqm -x on the other host")
	}
	return nil
}

// whileLocked does work on a queue manager on shared storage, and keeps it from running anywhere
// meanwhile. Work that writes takes the log over, as a start would.
func (s *sharing) whileLocked(writes bool, work func() error) error {
	if !s.paths.Shared {
		return work()
	}
	if _, err := lease.CheckMounts(s.paths.DataDir, s.paths.LogDir); err != nil {
		return err
	}
	role, err := installer.Borrow(s.paths)
	if err != nil {
		return err
	}
	if writes {
		return s.fenced(role, 0, work)
	}
	defer role.Close()
	log := s.instance.logConfig()
	if log.Dir, err = ha.LatestEpoch(log.Dir); err != nil {
		return err
	}
	s.log = &log
	return work()
}

// A killTimer is a timer in the kernel that kills this process. No goroutine could be trusted with
// that: one page fault on hung storage stops them all at the next garbage collection.
type killTimer struct{ timer int32 }

func newKillTimer() (*killTimer, error) {
	// struct sigevent, whose notification of zero is SIGEV_SIGNAL.
	event := struct {
		_            uintptr
		signal, kind int32
		_            [56]byte
	}{signal: int32(unix.SIGKILL), kind: 0}
	d := new(killTimer)
	_, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_BOOTTIME, uintptr(unsafe.Pointer(&event)),
		uintptr(unsafe.Pointer(&d.timer)))
	if errno != 0 {
		return nil, fmt.Errorf("creating the timer that ends an instance whose storage hangs: %w", errno)
	}
	return d, nil
}

// killAfter resets the timer.
func (d *killTimer) killAfter(delay time.Duration) {
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(max(delay, 1)))}
	// The arguments are valid.
	_, _, _ = unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(d.timer), 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
}

func (d *killTimer) disarm() { _, _, _ = unix.Syscall(unix.SYS_TIMER_DELETE, uintptr(d.timer), 0, 0) }
