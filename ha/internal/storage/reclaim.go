package storage

import (
	"maps"

	"github.com/troika-mq/troika/ha/internal/extent"
	"github.com/troika-mq/troika/ha/internal/kept"
)

// transferAllowance is the further log that is held while a checkpoint is being sent, so that the
// receiver finds the entries that follow it.
const transferAllowance = 1 << 30

// chooseStart returns where the log should begin after a checkpoint at an index.
//
// The log keeps its primary and secondary extents. For a replica that lags further it keeps as much
// again as a checkpoint would cost to send. A full disk leaves only what recovery needs.
func (s *Storage) chooseStart(applied uint64) extent.Start {
	start, head := s.log.Bounds()
	size := int64(s.files.Size())
	budget := uint64(s.options.Primary + s.options.Secondary)
	live, _ := s.index.Bytes()
	allowance := live
	needed, lagging := s.options.Laggard()
	if sending, ok := s.oldestHeld(); ok {
		allowance += live + transferAllowance
		if !lagging || needed < start.Base.Index || sending < needed {
			needed, lagging = sending, true
		}
	}
	if s.Full() {
		budget, lagging = 1, false
	}
	for start.Extent+budget <= head.Extent {
		next := s.log.StartAt(start.Extent + 1)
		if next.Base.Index > applied {
			break
		}
		wanted := lagging && needed >= start.Base.Index && needed < next.Base.Index
		if wanted && int64(head.Extent+1-start.Extent-budget)*size <= allowance {
			break
		}
		start = next
	}
	return start
}

// hold keeps the files of the durable checkpoint until release is called.
func (s *Storage) hold() (c *checkpoint, release func()) {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	c = s.checkpoint
	s.holds[c]++
	return c, func() {
		s.filesMu.Lock()
		defer s.filesMu.Unlock()
		s.holds[c]--
		if s.holds[c] == 0 {
			delete(s.holds, c)
		}
	}
}

func (s *Storage) oldestHeld() (index uint64, ok bool) {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	for c := range s.holds {
		if !ok || c.Applied.Index < index {
			index, ok = c.Applied.Index, true
		}
	}
	return index, ok
}

// adopt makes a durable checkpoint the current one, and retires the files that it does not use.
func (s *Storage) adopt(c *checkpoint) {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	for number := s.checkpoint.Start.Extent; number < c.Start.Extent; number++ {
		s.retired[kept.File{Kind: kept.Extent, Number: number}] = struct{}{}
	}
	for _, v := range s.checkpoint.views {
		s.retired[v.File] = struct{}{}
	}
	s.checkpoint = c
	s.unretireNeeded()
}

// unretireNeeded takes the files of the current checkpoint and of the log off the retired list.
func (s *Storage) unretireNeeded() {
	for _, v := range s.checkpoint.views {
		delete(s.retired, v.File)
	}
	maps.DeleteFunc(s.retired, func(file kept.File, _ struct{}) bool {
		return file.Kind == kept.Extent && file.Number >= s.checkpoint.Start.Extent
	})
}

// findRetired lists the files that the last run left behind.
func (s *Storage) findRetired() error {
	extents, _, err := s.files.List()
	for _, number := range extents {
		s.retired[kept.File{Kind: kept.Extent, Number: number}] = struct{}{}
	}
	if err != nil {
		return err
	}
	keptFiles, err := s.keptDir.List()
	for _, number := range keptFiles {
		s.retired[kept.File{Kind: kept.KeptFile, Number: number}] = struct{}{}
	}
	s.unretireNeeded()
	return err
}

// reclaim recycles or deletes the retired files that no transfer holds. The caller holds
// checkpointMu.
func (s *Storage) reclaim() error {
	s.filesMu.Lock()
	free := maps.Clone(s.retired)
	for c := range s.holds {
		for _, v := range c.views {
			delete(free, v.File)
		}
	}
	for file := range free {
		delete(s.retired, file)
	}
	s.filesMu.Unlock()
	for file := range free {
		var err error
		switch {
		case file.Kind == kept.KeptFile:
			err = s.keptDir.Remove(file.Number)
			s.reader.Forget(s.path(file))
		case s.files.Newest() < s.wantedNewest()+s.checkpointSpacing()-1:
			err = s.files.Recycle(file.Number)
		default:
			err = s.files.Remove(file.Number)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
