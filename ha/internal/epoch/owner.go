package epoch

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/troika-mq/troika/internal/disk"
	"github.com/troika-mq/troika/internal/uptime"
)

// An epoch's mark is one page: one of these texts, and zeros. Its owner goes on only while it reads
// the first.
const (
	markName = "owner"
	owned    = "TROIKAEP1 owned\n"
	deposed  = "TROIKAEP1 deposed\n"
)

// ErrLost means that the log is no longer this instance's.
var ErrLost = errors.New("this instance has lost its hold on the shared storage")

// An Owner is one process's hold on a log, and its only way to the files. It is safe for concurrent
// use.
type Owner struct {
	fs   disk.FS
	held func() error
	lost chan struct{}

	mu        sync.Mutex
	err       error
	mark      disk.File // nil until the takeover is done
	inherited map[string]bool
	// verifiedAt is when the last successful Check began, and underWay holds when each unfinished call did.
	verifiedAt uptime.Instant
	underWay   map[*uptime.Instant]struct{}
}

// New returns an Owner for a caller that holds the lock which makes it the active instance. held
// asks the storage whether that is still so.
func New(fs disk.FS, held func() error) *Owner {
	return &Owner{
		fs: fs, held: held, lost: make(chan struct{}), verifiedAt: uptime.Now(), underWay: map[*uptime.Instant]struct{}{},
	}
}

func (o *Owner) writeMark(dir, text string) error {
	page := disk.Aligned(disk.PageSize)
	copy(page, text)
	return o.writeFile(filepath.Join(dir, markName), page, disk.Bulk)
}

// openMark opens the mark past the page cache, so that every read asks the storage. It locks it too,
// since NFS fails the reads of a file whose lock has lapsed.
func (o *Owner) openMark(dir string) error {
	mark, err := o.fs.Open(filepath.Join(dir, markName), disk.Commit)
	if err != nil {
		return err
	}
	if err := disk.Lock(mark); err != nil {
		return errors.Join(err, mark.Close())
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.mark = mark
	return nil
}

// verifyOwnership returns nil if no takeover had begun when it was called. A successor therefore finds all that
// was durable by then.
func (o *Owner) verifyOwnership() error {
	o.mu.Lock()
	mark, err := o.mark, o.err
	o.mu.Unlock()
	if err != nil || mark == nil {
		return err
	}
	text := make([]byte, len(owned))
	if _, err := mark.ReadAt(text, 0); err != nil {
		return o.lose(err)
	}
	if !bytes.Equal(text, []byte(owned)) {
		return o.lose(errors.New("another instance has taken over"))
	}
	return nil
}

func (o *Owner) lose(cause error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil {
		// The cause is not wrapped, or an I/O error would pass for damage to the log.
		o.err = fmt.Errorf("%w: %s", ErrLost, cause.Error())
		close(o.lost)
	}
	return o.err
}

// Check asks the storage whether the lock and the log are still this Owner's.
func (o *Owner) Check() error {
	began := uptime.Now()
	if err := o.verifyOwnership(); err != nil {
		return err
	}
	if err := o.held(); err != nil {
		return o.lose(err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.verifiedAt = max(o.verifiedAt, began)
	return nil
}

// VerifiedAt returns when the last successful Check began.
func (o *Owner) VerifiedAt() uptime.Instant {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.verifiedAt
}

// Silence returns for how long the storage has left a Check, or any other call, unanswered.
func (o *Owner) Silence() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	longest := uptime.Since(o.verifiedAt)
	for began := range o.underWay {
		longest = max(longest, uptime.Since(*began))
	}
	return longest
}

// timed makes a call that counts towards Silence, unless the log is lost.
func (o *Owner) timed(call func() error) error {
	began := uptime.Now()
	o.mu.Lock()
	if o.err != nil {
		defer o.mu.Unlock()
		return o.err
	}
	o.underWay[&began] = struct{}{}
	o.mu.Unlock()
	defer func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.underWay, &began)
	}()
	return call()
}

// Lost is closed when the Owner has found that the log is no longer its own. Err then says how.
func (o *Owner) Lost() <-chan struct{} { return o.lost }

// Err returns nil, or an error that wraps ErrLost.
func (o *Owner) Err() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.err
}

// Abandon refuses all further use, and does not wait for the storage.
func (o *Owner) Abandon(cause error) { _ = o.lose(cause) }

// Close abandons the log and closes the mark.
func (o *Owner) Close() error {
	o.Abandon(errors.New("it has been given up"))
	o.mu.Lock()
	mark := o.mark
	o.mark = nil
	o.mu.Unlock()
	if mark == nil {
		return nil
	}
	return mark.Close()
}
