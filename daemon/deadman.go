package daemon

import (
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A deadman is a timer in the kernel that kills this process. No goroutine could be trusted with
// that: one page fault on hung storage stops them all at the next garbage collection.
type deadman struct{ timer int32 }

func newDeadman() (*deadman, error) {
	// struct sigevent, whose notification of zero is SIGEV_SIGNAL.
	event := struct {
		_            uintptr
		signal, kind int32
		_            [56]byte
	}{signal: int32(unix.SIGKILL), kind: 0}
	d := new(deadman)
	_, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_BOOTTIME, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&d.timer)))
	if errno != 0 {
		return nil, fmt.Errorf("creating the timer that ends an instance whose storage hangs: %w", errno)
	}
	return d, nil
}

// killAfter replaces the time of death.
func (d *deadman) killAfter(delay time.Duration) {
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(max(delay, 1)))}
	_, _, _ = unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(d.timer), 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0) // The arguments are valid.
}

func (d *deadman) disarm() { _, _, _ = unix.Syscall(unix.SYS_TIMER_DELETE, uintptr(d.timer), 0, 0) }
