package storage

import (
	"context"

	"github.com/troika-mq/troika/ha/internal/record"
)

// A Salvage is storage whose whole log has been played into a machine. It writes nothing.
type Salvage struct{ storage *Storage }

// OpenSalvage checks storage that is not open, and plays it as Verify does.
func OpenSalvage(ctx context.Context, options Options, machine Machine) (*Salvage, error) {
	s, _, recovered, err := inspect(ctx, options.withDefaults(), machine)
	if err != nil {
		return nil, err
	}
	if err := s.playAll(ctx, recovered); err != nil {
		s.reader.Close()
		return nil, err
	}
	return &Salvage{s}, nil
}

// Identity returns the identity of the instance that the storage belongs to.
func (v *Salvage) Identity() Identity { return v.storage.Identity() }

// Drop leaves a kept record out of the export.
func (v *Salvage) Drop(lsn uint64) { v.storage.index.Drop(lsn) }

// Export returns the machine's state and kept records, followed by more records to keep.
func (v *Salvage) Export(more [][]byte) *Export {
	s := v.storage
	c := &checkpoint{progress: s.applied, State: s.machine.State(), views: s.index.Views()}
	var added []byte
	for _, data := range more {
		c.LSN++
		added = record.Append(added, c.LSN, data)
	}
	e := &Export{LSN: c.LSN, storage: s, checkpoint: c, added: added}
	e.prelude, e.Size = c.preludeWith(len(added))
	return e
}

// Close closes the files.
func (v *Salvage) Close() { v.storage.reader.Close() }
