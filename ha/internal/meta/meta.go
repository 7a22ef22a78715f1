// Package meta keeps an instance's few small values (identity, term, vote, checkpoint) in bbolt.
//
// bbolt checks only its two root pages, and falls back without a word to the transaction before
// when the newer one is damaged. A forgotten vote must never go unnoticed, so every update is
// followed by an empty one, and a digest of all keys and values is checked on loading.
package meta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/troika-mq/troika/internal/disk"
)

const (
	digestKey = "digest"
	// spareBytes are written and freed at once, so that updates find room on a full disk.
	spareBytes = 256 << 10
	lockWait   = time.Second
)

var bucket = []byte("instance")

// Values maps keys to values. In an update, a nil value deletes its key.
type Values map[string][]byte

// A DB takes updates that are atomic, and durable once they return. One that fails may or may not have
// been stored, and only the same update may follow it.
type DB interface {
	Update(Values) error
	// Mend checks what is stored, and stores it again if it is damaged or gone.
	Mend() error
	Close() error
}

// A Store is a place for one DB.
type Store interface {
	// Load returns all values and changes nothing. The error is fs.ErrNotExist if there are none.
	Load() (Values, error)
	// Open returns the DB, holding the values that Load returned or those of a new one.
	Open(Values, *slog.Logger) (DB, error)
}

// File is a Store in the bbolt file of that name.
type File string

// guarded runs a use of bbolt, which trusts its pages and follows a damaged one out of its memory
// map, and turns such a crash into a Damage.
func (f File) guarded(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = f.damage(cause)
		}
	}()
	return use()
}

func (f File) damage(cause any) error {
	return &disk.Damage{Path: string(f), Offset: -1, Cause: fmt.Sprint(cause)}
}

// Load implements Store.
func (f File) Load() (values Values, err error) {
	info, err := os.Stat(string(f))
	if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() && info.Size() < 2*int64(os.Getpagesize()) {
		return nil, f.damage("the file ends too early")
	}
	err = f.guarded(func() error {
		db, err := bolt.Open(string(f), 0, &bolt.Options{ReadOnly: true, Timeout: lockWait})
		switch {
		case errors.Is(err, bolterrors.ErrTimeout):
			return fmt.Errorf("%s is in use by a running instance", f)
		case err != nil:
			return f.openFailure(err)
		}
		defer func() { _ = db.Close() }() // only read
		values, err = f.read(db)
		return err
	})
	return values, err
}

// openFailure returns a Damage only if the file's content is what bbolt could not open. The host's
// refusals, such as a lack of locks, descriptors or memory, say nothing about that.
func (f File) openFailure(cause error) error {
	// bbolt also takes a root page that it could not read for an invalid one.
	if _, err := os.ReadFile(string(f)); err != nil {
		return disk.ReadFailure(string(f), -1, err)
	}
	for _, corrupt := range []error{bolterrors.ErrInvalid, bolterrors.ErrChecksum, bolterrors.ErrVersionMismatch} {
		if errors.Is(cause, corrupt) {
			return f.damage(cause)
		}
	}
	// That of a file shorter than its root pages say has no value of its own.
	if strings.HasPrefix(cause.Error(), "file size too small") {
		return f.damage(cause)
	}
	return fmt.Errorf("opening %s: %w", f, cause)
}

// read returns the values if they match their digest.
func (f File) read(db *bolt.DB) (Values, error) {
	info, err := os.Stat(string(f))
	if err != nil {
		return nil, disk.ReadFailure(string(f), -1, err)
	}
	values, room := Values{}, info.Size()
	err = db.View(func(tx *bolt.Tx) error {
		return tx.Bucket(bucket).ForEach(func(key, value []byte) error {
			room -= int64(len(key) + len(value) + 1)
			if room < 0 {
				return errors.New("its values are larger than the file")
			}
			values[string(key)] = bytes.Clone(value)
			return nil
		})
	})
	if err != nil {
		return nil, f.damage(err)
	}
	stored := values[digestKey]
	delete(values, digestKey)
	if !bytes.Equal(stored, binary.LittleEndian.AppendUint64(nil, values.digest())) {
		return nil, f.damage("its values fail their checksum")
	}
	return values, nil
}

// Open implements Store. It writes the file anew, since Load cannot vouch for the pages that hold
// no values; only a full disk makes it go on with the old one.
func (f File) Open(values Values, logger *slog.Logger) (DB, error) {
	b := &boltDB{file: f, logger: logger, values: maps.Clone(values), digest: values.digest()}
	err := b.rewrite()
	if free, _ := (disk.OS{}).Free(filepath.Dir(string(f))); err != nil && (disk.IsFull(err) || free < 16<<20) {
		if _, missing := os.Stat(string(f)); missing == nil {
			b.db, err = open(string(f))
		}
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

func open(path string) (*bolt.DB, error) {
	return bolt.Open(path, 0o660, &bolt.Options{Timeout: lockWait})
}

// A boltDB has all its values in memory too, so it can replace a file that is damaged while open.
type boltDB struct {
	file   File
	logger *slog.Logger
	mu     sync.Mutex
	db     *bolt.DB
	values Values
	digest uint64
}

// rewrite puts a fresh file with the values in place of the present one.
func (b *boltDB) rewrite() error {
	fresh := string(b.file) + ".tmp"
	if err := os.Remove(fresh); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A file that is created for Bulk is overwritten in place even on btrfs.
	empty, err := disk.OS{}.Open(fresh, disk.Bulk)
	if err != nil {
		return err
	}
	if err := empty.Close(); err != nil {
		return err
	}
	db, err := open(fresh)
	if err != nil {
		return err
	}
	first := maps.Clone(b.values)
	first["spare"] = make([]byte, spareBytes)
	if err = b.store(db, first); err == nil {
		err = b.store(db, Values{"spare": nil})
	}
	if err == nil {
		err = os.Rename(fresh, string(b.file))
	}
	if err != nil {
		return errors.Join(err, db.Close(), os.Remove(fresh))
	}
	if damaged := b.db; damaged != nil {
		go b.file.guarded(damaged.Close) //nolint:errcheck // a crash may have left its locks held
	}
	b.db = db
	return disk.OS{}.SyncDir(filepath.Dir(string(b.file)))
}

func (b *boltDB) store(db *bolt.DB, changes Values) error {
	err := db.Update(func(tx *bolt.Tx) error {
		values, err := tx.CreateBucketIfNotExists(bucket)
		if err != nil {
			return err
		}
		for key, value := range changes {
			if value == nil {
				err = errors.Join(err, values.Delete([]byte(key)))
			} else {
				err = errors.Join(err, values.Put([]byte(key), value))
			}
		}
		return errors.Join(err, values.Put([]byte(digestKey), binary.LittleEndian.AppendUint64(nil, b.digest)))
	})
	if err != nil {
		return err
	}
	return db.Update(func(*bolt.Tx) error { return nil })
}

func (b *boltDB) Update(changes Values) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key, value := range changes {
		if old, ok := b.values[key]; ok {
			b.digest -= sum(key, old)
			delete(b.values, key)
		}
		if value != nil {
			b.digest += sum(key, value)
			b.values[key] = value
		}
	}
	return b.orRewrite(func() error { return b.store(b.db, changes) })
}

func (b *boltDB) Mend() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.orRewrite(func() error {
		values, err := b.file.read(b.db)
		if err == nil && values.digest() != b.digest {
			err = b.file.damage("it holds older values")
		}
		if !disk.IsDamage(err) {
			return nil // Any other error says nothing about the file.
		}
		return err
	})
}

// orRewrite runs a use of the file, and replaces the file if that fails.
func (b *boltDB) orRewrite(use func() error) error {
	if b.db == nil {
		return b.rewrite()
	}
	cause := b.file.guarded(use)
	if cause == nil {
		return nil
	}
	if disk.IsFull(cause) {
		return fmt.Errorf("writing %s: %w", b.file, cause)
	}
	if err := b.rewrite(); err != nil {
		go b.file.guarded(b.db.Close) //nolint:errcheck // a crash may have left its locks held
		b.db = nil
		// bbolt does not wrap the error of a file that cannot grow, but then a new one has no room either.
		if disk.IsFull(err) {
			return fmt.Errorf("writing %s: %s, and then %w", b.file, cause.Error(), err)
		}
		// Neither error is wrapped: whatever they are, the caller must not go on.
		return fmt.Errorf("writing %s: %s, and then %s", b.file, cause.Error(), err.Error())
	}
	b.logger.Warn("A file has been written anew from memory, and nothing is lost. Check the disk.", "cause", cause)
	return nil
}

func (b *boltDB) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.db == nil {
		return nil
	}
	return b.db.Close()
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func sum(key string, value []byte) uint64 {
	return uint64(crc32.Update(crc32.Checksum([]byte(key+"\x00"), castagnoli), castagnoli, value))
}

func (v Values) digest() (total uint64) {
	for key, value := range v {
		total += sum(key, value)
	}
	return total
}
