package extent

import "errors"

// DropSpare deletes the newest empty extent for its space, unless that is the only one. It reports
// whether it has. It may be called during a write.
func (l *Log) DropSpare() (bool, error) {
	l.Files.mu.Lock()
	defer l.Files.mu.Unlock()
	// While the head is held still, the log is not about to enter an extent beyond the next.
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
