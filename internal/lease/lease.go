// Package lease decides which of the hosts that share a queue manager's data directory is the active
// one and which the standby, by a lock on a file each, and checks that the file system is fit for that.
//
// The locks choose an owner; they do not protect the log, which ha fences by itself. Every read of a
// lock file goes past the page cache, and no call waits for a lock.
package lease

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/troika-mq/troika/internal/disk"
)

const (
	activeName  = "active"
	standbyName = "standby"
	// pollInterval is how often a waiter tries a lock.
	pollInterval = 100 * time.Millisecond
	// settleTime is how long another host is given to finish a change of role.
	settleTime = 2 * time.Second
)

// The reasons for which an instance gets no role, or loses that of the standby.
var (
	ErrActiveElsewhere = errors.New("is running elsewhere")
	ErrNoStandby       = errors.New("is running elsewhere, and permits no standby")
	ErrStandbyExists   = errors.New("has a standby instance already")
	ErrDismissed       = errors.New("has been ended on the host of its active instance")
)

// A Holder is what a lock file says of the process that last held it: one page of JSON and zeros.
type Holder struct {
	Version int    `json:"version"`
	Host    string `json:"host"`
	// PermitsStandby and Dismisses are the active instance's instructions to the standby.
	PermitsStandby bool `json:"permitsStandby,omitempty"`
	Dismisses      bool `json:"dismisses,omitempty"`
}

// decodeHolder gives the zero Holder for a page that nobody has written, or that is being written.
func decodeHolder(page []byte) (h Holder) {
	if json.Unmarshal(bytes.TrimRight(page, "\x00"), &h) != nil {
		return Holder{}
	}
	return h
}

type lockFile struct {
	disk.File
	path string
}

func open(dir, name string, mode disk.Mode) (*lockFile, error) {
	path := filepath.Join(dir, name)
	file, err := disk.OS{}.Open(path, mode)
	if err != nil {
		return nil, err
	}
	return &lockFile{file, path}, nil
}

func (f *lockFile) read() (Holder, error) {
	page := make([]byte, disk.PageSize)
	_, err := f.ReadAt(page, 0)
	return decodeHolder(page), err
}

func (f *lockFile) write(h Holder) error {
	h.Version = 1
	h.Host, _ = os.Hostname() // It is only shown.
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	page := disk.Aligned(disk.PageSize)
	copy(page, text)
	_, err = f.WriteAt(page, 0)
	return err
}

// take tries the lock, and records the holder in the file if it gets it.
func (f *lockFile) take(h Holder) (bool, error) {
	if err := disk.Lock(f.File); errors.Is(err, disk.ErrLocked) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, f.write(h)
}

// holder returns nil unless another process holds the lock.
func (f *lockFile) holder() (*Holder, error) {
	if locked, err := disk.Locked(f.File); !locked {
		return nil, err
	}
	h, err := f.read()
	return &h, err
}

// held fails if the lock has lapsed, which NFS tells by failing a read, or if others would lock
// another file of this name.
func (f *lockFile) held() error {
	if _, err := f.read(); err != nil {
		return fmt.Errorf("its lock has lapsed (%w)", err)
	}
	ours, err := f.File.(interface{ Stat() (os.FileInfo, error) }).Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(f.path); err != nil || !os.SameFile(ours, named) {
		return fmt.Errorf("%s has been deleted or replaced", f.path)
	}
	return nil
}

// Create makes the lock files in a new data directory. Of two hosts that try at once, one gets an
// error that wraps fs.ErrExist.
func Create(dir string) error {
	for _, name := range []string{activeName, standbyName} {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o660)
		if err != nil {
			return err
		}
		_, err = file.Write(make([]byte, disk.PageSize))
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return disk.OS{}.SyncDir(dir)
}

// Present reports whether dir is the data directory of a queue manager on shared storage.
func Present(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, activeName))
	return err == nil
}

func holders(dir string) (active, standby *Holder, err error) {
	l, err := openLease(dir)
	if err != nil {
		return nil, nil, err
	}
	defer l.Close()
	if active, err = l.active.holder(); err == nil {
		standby, err = l.standby.holder()
	}
	return active, standby, err
}

// A Lease is one process's role. Its methods wait for as long as the storage does.
type Lease struct {
	dir             string
	active, standby *lockFile
	waiting         bool
}

func openLease(dir string) (l *Lease, err error) {
	l = &Lease{dir: dir}
	if l.active, err = open(dir, activeName, disk.Commit); err != nil {
		return nil, err
	}
	if l.standby, err = open(dir, standbyName, disk.Commit); err != nil {
		return nil, errors.Join(err, l.active.Close())
	}
	return l, nil
}

// Acquire makes the caller the active instance. If there is one, and both agree to a standby, it
// makes the caller that.
func Acquire(dir string, withStandby bool) (*Lease, error) {
	l, err := openLease(dir)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(settleTime); ; time.Sleep(pollInterval) {
		last := time.Now().After(deadline)
		settled, err := l.tryRoles(withStandby, last)
		if settled && err == nil {
			return l, nil
		}
		if settled || last {
			return nil, errors.Join(err, l.Close())
		}
	}
}

// tryRoles tries to become the active instance or the standby. Its outcome is not settled if another host may be
// in the middle of a start, an end or a takeover.
func (l *Lease) tryRoles(withStandby, last bool) (settled bool, err error) {
	standby, err := l.standby.holder()
	if err != nil {
		return true, err
	}
	// An existing standby has the first claim, unless it does not take the lock.
	if standby == nil || last {
		if taken, err := l.active.take(Holder{PermitsStandby: withStandby}); taken || err != nil {
			return true, err
		}
	}
	switch active, err := l.active.read(); {
	case err != nil:
		return true, err
	case !active.PermitsStandby:
		return false, fmt.Errorf("%w: it is in use on host %q", ErrNoStandby, active.Host)
	case !withStandby:
		return false, fmt.Errorf("%w, on host %q", ErrActiveElsewhere, active.Host)
	case standby != nil:
		return false, fmt.Errorf("%w, on host %q", ErrStandbyExists, standby.Host)
	}
	l.waiting, err = l.standby.take(Holder{})
	if l.waiting || err != nil {
		return true, err
	}
	return false, ErrStandbyExists
}

// Waiting reports whether Acquire has made the caller the standby, and Await has not yet succeeded.
func (l *Lease) Waiting() bool { return l.waiting }

// Await returns nil when the standby has become the active instance.
func (l *Lease) Await(ctx context.Context) error {
	for l.waiting {
		if l.standby.held() != nil || l.active.held() != nil {
			if err := l.rejoin(); err != nil {
				return err
			}
		}
		lockErr := disk.Lock(l.active.File)
		if lockErr != nil && !errors.Is(lockErr, disk.ErrLocked) {
			return lockErr
		}
		switch active, err := l.active.read(); {
		case err != nil:
			return err
		case active.Dismisses:
			return ErrDismissed
		case lockErr == nil:
			l.waiting = false
			return errors.Join(l.active.write(Holder{PermitsStandby: true}), l.reopenStandby())
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// reopenStandby lets go of the standby's lock. NFS takes no new one on a file whose lock has lapsed.
func (l *Lease) reopenStandby() error {
	fresh, err := open(l.dir, standbyName, disk.Commit)
	if err != nil {
		return err
	}
	_ = l.standby.Close() // It has nothing to flush.
	l.standby = fresh
	return nil
}

// rejoin opens the files anew, after they have been replaced or this host has been cut off for
// longer than a lease.
func (l *Lease) rejoin() error {
	fresh, err := openLease(l.dir)
	if err != nil {
		return err
	}
	_ = l.Close() // It holds nothing.
	l.active, l.standby = fresh.active, fresh.standby
	taken, err := l.standby.take(Holder{})
	if !taken && err == nil {
		return ErrStandbyExists
	}
	return err
}

// Held returns nil if the active instance's lock was still the caller's during the call.
func (l *Lease) Held() error { return l.active.held() }

// Dismiss tells the standby to end rather than take over, and gives it a moment to do so.
func (l *Lease) Dismiss() error {
	if err := l.active.write(Holder{Dismisses: true}); err != nil {
		return err
	}
	for deadline := time.Now().Add(settleTime); time.Now().Before(deadline); time.Sleep(pollInterval / 4) {
		if standby, err := l.standby.holder(); standby == nil {
			return err
		}
	}
	return nil
}

// Close gives up the role.
func (l *Lease) Close() error { return errors.Join(l.active.Close(), l.standby.Close()) }

// HoldersWithin returns the active instance and the standby, either of which may be nil. It gives up
// on storage that does not answer, and leaves a goroutine to wait for that.
func HoldersWithin(dir string, patience time.Duration) (active, standby *Holder, err error) {
	type answer struct {
		active, standby *Holder
		err             error
	}
	answered := make(chan answer, 1)
	go func() {
		active, standby, err := holders(dir)
		answered <- answer{active, standby, err}
	}()
	select {
	case a := <-answered:
		return a.active, a.standby, a.err
	case <-time.After(patience):
		return nil, nil, fmt.Errorf("%s has not answered for %v", dir, patience)
	}
}
