package storage

import (
	"time"

	"github.com/troika-mq/troika/ha/internal/kept"
)

// Use says how the storage uses its disk.
type Use struct {
	// FirstExtent is the oldest extent of the log, RestartExtent the oldest that a restart replays,
	// and CurrentExtent the one being written.
	FirstExtent, RestartExtent, CurrentExtent uint64
	// LiveBytes is the size of the kept records, and DiskBytes that of all files.
	LiveBytes, DiskBytes int64
	// RestartBytes is the log written since the last checkpoint.
	RestartBytes   int64
	CheckpointLSN  uint64
	CheckpointTime time.Time
	Full           bool
}

// Use returns the present figures without touching the disk.
func (s *Storage) Use() Use {
	c := s.current()
	start, head := s.log.Bounds()
	u := Use{
		FirstExtent: start.Extent, RestartExtent: head.Extent, CurrentExtent: head.Extent,
		DiskBytes:    int64(s.files.Newest()+1-start.Extent) * int64(s.files.Size()),
		RestartBytes: s.log.BytesAfter(c.Applied.Index), CheckpointLSN: c.LSN, CheckpointTime: c.Time, Full: s.Full(),
	}
	u.LiveBytes, _ = s.index.Bytes()
	if _, at, ok := s.log.Locate(c.Applied.Index + 1); ok {
		u.RestartExtent = at.Extent
	}
	for _, v := range c.views {
		if v.Kind == kept.KeptFile || v.Number < start.Extent {
			u.DiskBytes += v.Size
		}
	}
	if !u.Full {
		u.DiskBytes += s.reserveSize()
	}
	return u
}
