package extent

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/troika-mq/troika/internal/disk"
)

// replaceInherited replaces the extents to which a former owner of shared storage may still write: the
// empty ones go, and the head becomes a copy that ends with its last whole batch. A crash at any
// step leaves the same entries.
func (l *Log) replaceInherited() error {
	numbers, newest, err := l.List()
	if err != nil {
		return err
	}
	head := l.head.Extent
	if newest > head {
		if err := errors.Join(l.fs.Rename(l.endPath(newest), l.endPath(head)), l.fs.SyncDir(l.dir)); err != nil {
			return err
		}
		l.newest.Store(head)
	}
	// They go first, because a full disk has no other room for the copy.
	for _, number := range numbers {
		if number > head {
			if err := l.Remove(number); err != nil {
				return err
			}
		}
	}
	if err := l.copyHead(); err != nil {
		return fmt.Errorf("copying the extent that the last active instance was writing: %w", err)
	}
	// On a full disk nothing else makes the next extent ahead of need.
	if l.Size()-int(l.head.Offset) < maxBatch+2*disk.MaxBlock {
		if err := l.Prepare(head + 1); !errors.Is(err, ErrFull) {
			return err
		}
	}
	return nil
}

func (l *Log) copyHead() error {
	path, draft := l.Path(l.head.Extent), filepath.Join(l.dir, fillingName)
	file, err := l.fs.Open(draft, disk.Bulk)
	if err != nil {
		return err
	}
	buffer := disk.Aligned(min(l.Size(), maxBatch))
	for offset := 0; offset < l.Size() && err == nil; offset += len(buffer) {
		piece := buffer[:min(len(buffer), l.Size()-offset)]
		clear(piece)
		if used := min(int(l.head.Offset)-offset, len(piece)); used > 0 {
			err = l.reader.ReadAt(path, piece[:used], int64(offset))
		}
		if err == nil {
			_, err = file.WriteAt(piece, int64(offset))
		}
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, l.fs.Remove(draft))
	}
	l.reader.Forget(path)
	return errors.Join(l.fs.Rename(draft, path), l.fs.SyncDir(l.dir))
}
