package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/troika-mq/troika/ha/internal/epoch"
	"github.com/troika-mq/troika/ha/internal/meta"
	"github.com/troika-mq/troika/internal/disk"
)

// creatingName is present while the directory's files belong to no instance, and may be replaced.
const creatingName = "creating"

// withoutMeta tells a blank directory from one that has lost its metadata.
func withoutMeta(options Options) error {
	names, err := options.FS.List(options.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.Contains(names, creatingName) {
		return ErrBlank
	}
	for _, name := range []string{extentsName, keptName} {
		files, err := options.FS.List(filepath.Join(options.Dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if len(files) > 0 {
			return &disk.Damage{Path: filepath.Join(options.Dir, metaName), Offset: -1, Cause: "the file is missing"}
		}
	}
	return ErrBlank
}

// finishDirectory tidies a directory whose metadata exists.
func finishDirectory(options Options) error {
	return errors.Join(
		removeIfPresent(options.FS, filepath.Join(options.Dir, creatingName)),
		options.FS.MkdirAll(filepath.Join(options.Dir, keptName)),
		options.FS.SyncDir(options.Dir))
}

func removeIfPresent(fsys disk.FS, path string) error {
	if err := fsys.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// SetAside moves the storage to a new subdirectory whose name starts with label, which it returns,
// and leaves the directory blank. The metadata goes last, so a crash leaves damage or a blank.
func SetAside(options Options, label string) (string, error) {
	aside := filepath.Join(options.Dir, fmt.Sprintf("%s-%s", label, time.Now().UTC().Format("20060102T150405.000Z")))
	if err := removeIfPresent(options.FS, filepath.Join(options.Dir, reserveName)); err != nil {
		return "", err
	}
	if err := options.FS.MkdirAll(aside); err != nil {
		return "", err
	}
	for _, name := range []string{extentsName, keptName, metaName} {
		err := options.FS.Rename(filepath.Join(options.Dir, name), filepath.Join(aside, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if err := errors.Join(options.FS.SyncDir(aside), options.FS.SyncDir(options.Dir)); err != nil {
			return "", err
		}
	}
	return aside, nil
}

// DiscardAside deletes all that was set aside under a label, and returns the directories.
func DiscardAside(options Options, label string) ([]string, error) {
	names, err := options.FS.List(options.Dir)
	var gone []string
	for _, name := range names {
		if match, _ := filepath.Match(label+"-*Z", name); match {
			aside := filepath.Join(options.Dir, name)
			gone = append(gone, aside)
			err = errors.Join(err,
				removeFiles(options.FS, filepath.Join(aside, extentsName)),
				removeFiles(options.FS, filepath.Join(aside, keptName)),
				removeFiles(options.FS, aside),
				options.FS.SyncDir(options.Dir))
		}
	}
	return gone, err
}

// removeFiles deletes a directory, if there is one, and the files in it.
func removeFiles(fsys disk.FS, dir string) error {
	names, err := fsys.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, name := range names {
		err = errors.Join(err, fsys.Remove(filepath.Join(dir, name)))
	}
	return errors.Join(err, fsys.Remove(dir))
}

func touch(fsys disk.FS, path string) error {
	file, err := fsys.Open(path, disk.Write)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), fsys.SyncDir(filepath.Dir(path)))
}

// Inheritance is what the next owner of shared storage takes over.
var Inheritance = epoch.Contents{Copied: metaName, Linked: []string{extentsName, keptName}}

// FencedBy returns the options with all access to the disk behind an owner's fence.
func (o Options) FencedBy(owner *epoch.Owner) Options {
	o.FS, o.Meta = owner.FS(), owner.Meta(meta.File(filepath.Join(o.Dir, metaName)))
	return o
}
