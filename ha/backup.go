package ha

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/troika-mq/troika/ha/internal/record"
	"github.com/troika-mq/troika/ha/internal/storage"
)

// A backup is a checkpoint stream after a description.
//
//	+----------+--------------------------------+-------------------+
//	| TROIKABK | frame with a BackupInfo (JSON) | checkpoint stream |
//	+----------+--------------------------------+-------------------+
const (
	backupMagic  = "TROIKABK"
	backupFormat = 1
)

// BackupInfo describes a backup.
type BackupInfo struct {
	Format       int
	QueueManager string
	// ID is that of the queue manager that was backed up. A restored one gets a new id.
	ID          string
	Instance    string
	ExtentPages int
	Time        time.Time
	LSN         LSN
	// Bytes is the length of what follows the description.
	Bytes int64
}

// Backup writes the state that this instance has applied so far, while work goes on. A replica's
// state may be some milliseconds older than the active's. A write to w must not block for ever.
func (n *Node) Backup(ctx context.Context, w io.Writer) (info BackupInfo, err error) {
	err = n.withStorage(ctx, func(ctx context.Context, st *storage.Storage) error {
		if !n.Status().InSync {
			return errors.New("this instance does not hold the queue manager's present state: take the backup on the active one")
		}
		if err := n.checkpoint(st); err != nil {
			return err
		}
		export := st.Export()
		defer func() { _ = export.Close() }() // never fails
		c := n.config
		info = BackupInfo{
			backupFormat, c.QueueManager, st.Identity().Group, c.Instance, c.ExtentPages, time.Now().UTC(), LSN(export.LSN),
			export.Size,
		}
		return writeBackup(ctx, w, info, export)
	})
	return info, err
}

func writeBackup(ctx context.Context, w io.Writer, info BackupInfo, stream io.WriterTo) error {
	description, err := json.Marshal(info)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(cancellable{ctx, w}, 256<<10)
	if _, err := out.Write(record.Append([]byte(backupMagic), 0, description)); err != nil {
		return err
	}
	if _, err := stream.WriteTo(out); err != nil {
		return err
	}
	return out.Flush()
}

// A Salvager is a Machine that skips the records that it cannot apply or restore.
type Salvager interface {
	Machine
	// Amendments follows the last record. It returns the kept records that could not be restored,
	// and records to keep after all the others, so that a Restore accepts the whole.
	Amendments() (drop []LSN, add [][]byte)
}

// Salvage plays the whole log of an instance that is not running into the machine, entries that may
// never have been committed included, and writes the result as a backup. It does not change the log.
func Salvage(ctx context.Context, config Config, machine Salvager, w io.Writer) (BackupInfo, error) {
	c := config.withDefaults()
	st, err := storage.OpenSalvage(ctx, c.storageOptions(), &adapter{machine: machine})
	if err != nil {
		return BackupInfo{}, c.missingAsDamage(err)
	}
	defer st.Close()
	drop, add := machine.Amendments()
	for _, lsn := range drop {
		st.Drop(uint64(lsn))
	}
	export, identity := st.Export(add), st.Identity()
	info := BackupInfo{
		backupFormat, c.QueueManager, identity.Group, c.Instance, identity.ExtentPages, time.Now().UTC(), LSN(export.LSN),
		export.Size,
	}
	return info, writeBackup(ctx, w, info, export)
}

type cancellable struct {
	ctx context.Context
	io.Writer
}

func (c cancellable) Write(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Writer.Write(p)
}

// ReadBackupInfo reads the start of a backup, and leaves r where Restore goes on.
func ReadBackupInfo(r io.Reader) (info BackupInfo, err error) {
	magic := make([]byte, len(backupMagic))
	if _, err := io.ReadFull(r, magic); err != nil || string(magic) != backupMagic {
		return info, errors.New("this is not a Troika backup")
	}
	frame, err := record.Read(r, nil)
	if err == nil {
		err = json.Unmarshal(frame.Data(), &info)
	}
	if err != nil {
		return info, fmt.Errorf("the backup's description is damaged: %w", err)
	}
	if info.Format != backupFormat {
		return info, fmt.Errorf("the backup has format %d, and this release reads format %d: restore it with a later release",
			info.Format, backupFormat)
	}
	return info, nil
}

// Restore makes the log of a new queue manager, in place of Create, from the rest of a backup, and
// plays it into the machine. The queue manager gets a new id, so that it cannot join the old group.
// A Native HA instance becomes the seed of a new group, which two blank instances then join. After
// an error the directory is of no use.
func Restore(ctx context.Context, config Config, machine Machine, r io.Reader) error {
	config = config.withDefaults()
	return config.create(ctx, machine, func(st *storage.Storage) error {
		return st.Import(r, newGroupID(config.QueueManager))
	})
}
