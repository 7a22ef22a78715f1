package extent

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/internal/disk"
)

const (
	extentSuffix = ".LOG"
	// An empty file with this suffix is named after the newest extent that may be written, so that
	// the loss of the last files is noticed.
	endSuffix = ".END"
	// fillingName is an extent that is still being written with zeros.
	fillingName = "filling.tmp"
)

// Files is the directory of extents. It makes them ahead of need, and recycles old ones.
type Files struct {
	// Synced, if set before a Log is opened, is told how long each of its batches took to write.
	Synced func(time.Duration)
	// MakeRoom, if set likewise, is called when the disk refuses a batch for lack of space. It reports
	// whether it has freed any.
	MakeRoom func() bool

	fs     disk.FS
	reader *disk.Reader
	dir    string
	pages  int

	mu     sync.Mutex // held while an extent is being added
	newest atomic.Uint64
}

// NewFiles describes a directory of extents of so many pages. It touches nothing.
func NewFiles(fs disk.FS, reader *disk.Reader, dir string, pages int) *Files {
	return &Files{fs: fs, reader: reader, dir: dir, pages: pages}
}

// Create makes the directory with count empty extents, numbered from zero.
func (f *Files) Create(count int) error {
	if err := f.fs.MkdirAll(f.dir); err != nil {
		return err
	}
	if err := f.fill(); err != nil {
		return err
	}
	if err := f.name(filepath.Join(f.dir, fillingName), 0); err != nil {
		return err
	}
	end, err := f.fs.Open(f.endPath(0), disk.Write)
	if err != nil {
		return err
	}
	if err := errors.Join(end.Close(), f.fs.SyncDir(f.dir)); err != nil {
		return err
	}
	return f.Prepare(uint64(count - 1))
}

// Size returns the bytes in an extent.
func (f *Files) Size() int { return f.pages * disk.PageSize }

// Path returns an extent's file name.
func (f *Files) Path(number uint64) string {
	return fmt.Sprintf("%s/S%07d%s", f.dir, number, extentSuffix)
}

func (f *Files) endPath(number uint64) string {
	return fmt.Sprintf("%s/S%07d%s", f.dir, number, endSuffix)
}

// Newest returns the number of the last extent that is ready.
func (f *Files) Newest() uint64 { return f.newest.Load() }

// Prepare adds new extents until number is ready.
func (f *Files) Prepare(number uint64) error {
	for f.Newest() < number {
		if err := f.addNew(number); disk.IsFull(err) {
			return fmt.Errorf("%w: %w", ErrFull, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (f *Files) addNew(upTo uint64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.Newest() >= upTo {
		return nil
	}
	// Filling the disk only to fail would take the room that term and checkpoint writes need.
	if free, err := f.fs.Free(f.dir); err == nil && free < int64(f.Size())+1<<20 {
		return fmt.Errorf("%w: %d KB are free in %s", ErrFull, free>>10, f.dir)
	}
	if err := f.fill(); err != nil {
		return err
	}
	return f.add(filepath.Join(f.dir, fillingName))
}

// Recycle turns an extent that nothing needs into the next empty one.
func (f *Files) Recycle(number uint64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.reader.Forget(f.Path(number))
	if size, err := f.sizeOf(number); err != nil || size != int64(f.Size()) {
		return f.Remove(number)
	}
	if f.worthReplacing(number) {
		return f.Remove(number)
	}
	if err := f.add(f.Path(number)); !errors.Is(err, disk.ErrInherited) {
		return err
	}
	return f.Remove(number)
}

// worthReplacing reports that writes to an extent need free space, as those to a new one would not,
// and that there is ample room for a new one.
func (f *Files) worthReplacing(number uint64) bool {
	file, err := f.fs.Open(f.Path(number), disk.Bulk)
	if err != nil {
		return false // Recycling meets the same error.
	}
	defer func() { _ = file.Close() }() // not written
	if !file.Traits().NeedlessCopies {
		return false
	}
	free, err := f.fs.Free(f.dir)
	return err == nil && free > 4*int64(f.Size())+16<<20
}

// Remove deletes an extent that nothing needs.
func (f *Files) Remove(number uint64) error {
	defer f.reader.Forget(f.Path(number))
	if err := f.fs.Remove(f.Path(number)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f *Files) fill() error {
	path := filepath.Join(f.dir, fillingName)
	file, err := f.fs.Open(path, disk.Bulk)
	if err != nil {
		return err
	}
	if err := errors.Join(disk.Fill(file, int64(f.Size())), file.Close()); err != nil {
		return errors.Join(err, f.fs.Remove(path))
	}
	return nil
}

// add makes the file at path the next extent.
func (f *Files) add(path string) error {
	number := f.Newest() + 1
	if err := f.name(path, number); err != nil {
		return err
	}
	if err := f.fs.Rename(f.endPath(number-1), f.endPath(number)); err != nil {
		return disk.ReadFailure(f.endPath(number-1), -1, err)
	}
	if err := f.fs.SyncDir(f.dir); err != nil {
		return err
	}
	f.newest.Store(number)
	return nil
}

// name gives the file at path a number and a new salt, which invalidates its old batches.
func (f *Files) name(path string, number uint64) error {
	var salt [8]byte
	_, _ = rand.Read(salt[:]) // never fails
	file, err := f.fs.Open(path, disk.Bulk)
	if err != nil {
		return err
	}
	h := header{pages: uint32(f.pages), number: number, salt: le.Uint64(salt[:]), block: file.Traits().Block}
	_, err = file.WriteAt(h.encode(), 0)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := f.fs.Rename(path, f.Path(number)); err != nil {
		return err
	}
	return f.fs.SyncDir(f.dir)
}

// List returns the numbers of the extents in the directory, and that of the newest.
func (f *Files) List() (numbers []uint64, newest uint64, err error) {
	f.mu.Lock() // a listing can miss a file that is being renamed
	defer f.mu.Unlock()
	names, err := f.fs.List(f.dir)
	if err != nil {
		return nil, 0, disk.ReadFailure(f.dir, -1, err)
	}
	ended := false
	for _, name := range names {
		suffix := filepath.Ext(name)
		number, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimPrefix(name, "S"), suffix), 10, 64)
		switch {
		case err != nil:
		case suffix == extentSuffix:
			numbers = append(numbers, number)
		case suffix == endSuffix:
			ended, newest = true, max(newest, number)
		}
	}
	if !ended {
		return nil, 0, &disk.Damage{
			Path: f.dir, Offset: -1, Cause: "the " + endSuffix + " file that names the newest extent is missing",
		}
	}
	return numbers, newest, nil
}

func (f *Files) sizeOf(number uint64) (int64, error) {
	file, err := f.fs.Open(f.Path(number), disk.Read)
	if err != nil {
		return 0, disk.ReadFailure(f.Path(number), -1, err)
	}
	size, err := file.Size()
	return size, errors.Join(err, file.Close())
}

// CheckSize returns a Damage if an extent is missing or has been cut short.
func (f *Files) CheckSize(number uint64) error {
	size, err := f.sizeOf(number)
	if err == nil && size != int64(f.Size()) {
		err = &disk.Damage{
			Path: f.Path(number), Offset: -1, Cause: fmt.Sprintf("it has %d bytes instead of %d", size, f.Size()),
		}
	}
	return err
}

func (f *Files) readHeader(number uint64) (header, error) {
	path := f.Path(number)
	if err := f.CheckSize(number); err != nil {
		return header{}, err
	}
	b := make([]byte, headerSize)
	if err := f.reader.ReadAt(path, b, 0); err != nil {
		return header{}, err
	}
	h, err := decodeHeader(b)
	switch {
	case errors.Is(err, errHeader):
		return h, &disk.Damage{Path: path, Cause: err.Error()}
	case err != nil:
		return h, fmt.Errorf("%s: %w", path, err)
	case h.number != number || int(h.pages) != f.pages:
		return h, &disk.Damage{
			Path: path, Cause: fmt.Sprintf("its header is that of extent %d, of %d pages", h.number, h.pages),
		}
	}
	return h, nil
}

// DropSpare deletes the newest empty extent for its space, unless that is the only one. It reports
// whether it has. It may be called during a write.
func (l *Log) DropSpare() (bool, error) {
	l.Files.mu.Lock()
	defer l.Files.mu.Unlock()
	// While the head cannot move, the log cannot enter an extent beyond the next.
	l.mu.RLock()
	newest := l.Newest()
	spare := newest > l.head.Extent+1
	if spare {
		l.newest.Store(newest - 1)
	}
	l.mu.RUnlock()
	if !spare {
		return false, nil
	}
	if err := l.fs.Rename(l.endPath(newest), l.endPath(newest-1)); err != nil {
		l.newest.Store(newest)
		return false, err
	}
	if err := l.fs.SyncDir(l.dir); err != nil {
		return false, err
	}
	return true, errors.Join(l.Remove(newest), l.fs.SyncDir(l.dir))
}
