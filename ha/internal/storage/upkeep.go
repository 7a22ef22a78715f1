package storage

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/ha/internal/extent"
	"github.com/troika-mq/troika/internal/disk"
)

const (
	// minSpare extents are kept ready, so that the log neither waits for one nor, on a full disk,
	// runs out before it has recycled one.
	minSpare = 2
	tick     = 250 * time.Millisecond
	// An idle log is sealed after sealTicks, and forgets its recent entries after dropCacheTicks.
	sealTicks, dropCacheTicks = 2, 20
	// The files' presence is checked every presenceTicks, and their content every scrubTicks.
	presenceTicks, scrubTicks = 8, 4 * 3600
)

// upkeep is the state of the background work. Only Run touches what is not atomic.
type upkeep struct {
	wake chan struct{}
	full atomic.Bool
	// refused is set when a write has found no space, whatever the file system says is free.
	refused atomic.Bool
	// head is the newest extent that Maintain has seen, and checkpointed the one at which it last took a checkpoint.
	head         atomic.Uint64
	checkpointed uint64
	more         bool
	reserved     bool
}

// Wake makes Run look for work at once.
func (s *Storage) Wake() {
	select {
	case s.upkeep.wake <- struct{}{}:
	default:
	}
}

// Full reports that the disk is nearly full. What is left is for work that frees space.
func (s *Storage) Full() bool { return s.upkeep.full.Load() }

// Exhausted reports that the log cannot take another large entry.
func (s *Storage) Exhausted() bool {
	return s.Full() && !s.log.Fits(s.MaxPack())
}

// Run takes checkpoints, readies extents and watches the disk until ctx ends. It calls changed
// when Full changes.
func (s *Storage) Run(ctx context.Context, changed func()) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var scrubbing sync.Mutex
	defer scrubbing.Lock()
	var ticks, idleTicks int
	var last extent.Position
	for s.Wake(); ; {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-s.upkeep.wake:
		case <-ticker.C:
			ticks, idleTicks = ticks+1, idleTicks+1
			if s.log.Last() != last {
				last, idleTicks = s.log.Last(), 0
			}
			err = s.tidy(ticks, idleTicks)
			if ticks%scrubTicks == 0 && scrubbing.TryLock() {
				go func() {
					defer scrubbing.Unlock()
					_ = s.Scrub(ctx) // reports damage itself
				}()
			}
		}
		if err == nil || LacksRoom(err) {
			err = s.Maintain(changed)
		}
		if err != nil && !LacksRoom(err) {
			_ = s.fail(err)
			return
		}
	}
}

func (s *Storage) tidy(ticks, idleTicks int) error {
	switch {
	case idleTicks == sealTicks:
		return s.log.Seal()
	case idleTicks == dropCacheTicks:
		s.log.DropCache()
	case ticks%presenceTicks == 0:
		return s.checkPresence()
	}
	return nil
}

// Maintain does the work that is due: a checkpoint when the log has entered a new extent or much has
// been dropped, and then enough spare extents.
func (s *Storage) Maintain(changed func()) error {
	u := &s.upkeep
	if err := s.watchSpace(changed); err != nil {
		return err
	}
	start, head := s.log.Bounds()
	_, dropped := s.index.Bytes()
	var err error
	size := int64(s.files.Size())
	due := head.Extent != u.head.Swap(head.Extent) || dropped >= size || s.chooseStart(s.appliedIndex()) != start
	if spacing := s.checkpointSpacing(); spacing > 1 && !s.Full() {
		due = head.Extent-u.checkpointed >= spacing || dropped >= int64(spacing)*size
	}
	if due || u.more || s.Full() && dropped > 0 {
		u.checkpointed = head.Extent
		u.more, err = s.Checkpoint()
	} else {
		s.checkpointMu.Lock()
		err = s.reclaim()
		s.checkpointMu.Unlock()
	}
	if u.more {
		s.Wake()
	}
	if err != nil || s.Full() || s.files.Newest() >= head.Extent+minSpare && s.files.Newest()+1 >= s.wantedNewest() {
		return err
	}
	s.Wake() // one at a time, so that checkpoints and the watch on space keep pace
	err = s.files.Prepare(s.files.Newest() + 1)
	if LacksRoom(err) {
		return s.setFull(true, changed)
	}
	return err
}

// checkpointSpacing returns how many extents lie between checkpoints. Each writes the machine's whole state, so while
// that is large they are spread out until it adds at most an eighth to what the log writes.
func (s *Storage) checkpointSpacing() uint64 {
	const ratio = 8
	return 1 + uint64(ratio*int64(len(s.current().State))/int64(s.files.Size()))
}

func (s *Storage) appliedIndex() uint64 {
	s.applyMu.Lock()
	defer s.applyMu.Unlock()
	return s.applied.Applied.Index
}

// wantedNewest returns the extent up to which old ones are recycled instead of deleted. It is one
// beyond need, so that a checkpoint that comes a little late does not cost a new extent.
func (s *Storage) wantedNewest() uint64 {
	start, head := s.log.Bounds()
	return max(head.Extent+minSpare, start.Extent+uint64(s.options.Primary)-1) + 1
}

// reserveSize is the size of a file that is deleted when the disk fills, to leave room for
// checkpoints and for copying the few records that would pin an extent.
func (s *Storage) reserveSize() int64 { return min(max(int64(s.files.Size())/4, 1<<20), 8<<20) }

func (s *Storage) watchSpace(changed func()) error {
	free, err := s.options.FS.Free(s.options.Dir)
	if err != nil {
		return disk.ReadFailure(s.options.Dir, -1, err)
	}
	low := int64(s.files.Size()) + s.reserveSize() + 2<<20
	if s.Full() {
		low += int64(s.files.Size()) + s.reserveSize()
	}
	refused := s.upkeep.refused.Swap(false)
	if free >= low && !refused && !s.upkeep.reserved {
		if err := s.makeReserve(); LacksRoom(err) {
			free = 0
		} else if err != nil {
			return err
		}
	}
	return s.setFull(free < low || refused, changed)
}

func (s *Storage) makeReserve() error {
	path := filepath.Join(s.options.Dir, reserveName)
	file, err := s.options.FS.Open(path, disk.Bulk)
	if err != nil {
		return err
	}
	size, err := file.Size()
	if err == nil && size < s.reserveSize() {
		err = disk.Occupy(file, s.reserveSize())
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, s.options.FS.Remove(path))
	}
	s.upkeep.reserved = true
	return nil
}

func (s *Storage) setFull(full bool, changed func()) error {
	if s.upkeep.full.Swap(full) == full {
		return nil
	}
	changed()
	if !full {
		s.options.Logger.Info("The log's file system has room again.", "directory", s.options.Dir)
		return nil
	}
	s.upkeep.reserved = false
	err := removeIfPresent(s.options.FS, filepath.Join(s.options.Dir, reserveName))
	s.options.Logger.Error("The log's file system is nearly full. Persistent puts are refused unless the active "+
		"instance and one other have room; gets and commands go on. Free some space or take messages off queues.",
		"directory", s.options.Dir)
	return err
}
