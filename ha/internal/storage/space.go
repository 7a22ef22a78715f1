package storage

import (
	"errors"
	"path/filepath"
	"sync"

	"github.com/troika-mq/troika/ha/internal/extent"
	"github.com/troika-mq/troika/ha/internal/meta"
	"github.com/troika-mq/troika/internal/disk"
)

// LacksRoom reports whether an error is only a lack of disk space, which can be recovered from.
func LacksRoom(err error) bool { return errors.Is(err, extent.ErrFull) || disk.IsFull(err) }

// makeRoom frees space for a write that has been refused, and reports whether it could. Prewritten
// files are no guarantee on ZFS, or under a snapshot, so there the empty extents serve as a further
// reserve. It takes no lock that a writer holds.
func (s *Storage) makeRoom() bool {
	s.upkeep.refused.Store(true)
	defer s.Wake()
	if s.options.FS.Remove(filepath.Join(s.options.Dir, reserveName)) == nil {
		_ = s.options.FS.SyncDir(s.options.Dir) // It only hastens the return of the space.
		return true
	}
	if s.log == nil {
		return false
	}
	dropped, _ := s.log.DropSpare() // The write's own error is the one to report.
	return dropped
}

// A guardedDB makes room for an update that needs it. If an update fails all the same, what is stored
// is unknown, so it takes no other and the caller must fail the storage.
type guardedDB struct {
	meta.DB
	storage *Storage
	mu      sync.Mutex
	failed  error
}

func (g *guardedDB) Update(values meta.Values) error {
	return g.persist(func() error { return g.DB.Update(values) })
}

func (g *guardedDB) Mend() error { return g.persist(g.DB.Mend) }

func (g *guardedDB) persist(write func() error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.failed != nil {
		return g.failed
	}
	err := write()
	for disk.IsFull(err) && g.storage.makeRoom() {
		err = write()
	}
	g.failed = err
	return err
}
