//go:build faults

package faults

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/troika-mq/troika/tests/rig"
)

const pageSize = 4096

// A target is a file to damage, and how many of its first bytes are worth damaging.
type target struct {
	path string
	used int64
}

// A fileKind finds a file of its kind in a log directory. The error is fs.ErrNotExist if there is
// none at the moment.
type fileKind struct {
	name string
	find func(dir string, random *rand.Rand) (target, error)
}

var fileKinds = []fileKind{
	{"head", func(dir string, _ *rand.Rand) (target, error) {
		extents, err := writtenExtents(dir)
		if err != nil {
			return target{}, err
		}
		return extents[len(extents)-1], nil
	}},
	{"extent", func(dir string, random *rand.Rand) (target, error) {
		extents, err := writtenExtents(dir)
		if err != nil || len(extents) < 2 {
			return target{}, errors.Join(err, fs.ErrNotExist)
		}
		// The oldest is the one most likely to hold parked messages.
		return extents[random.IntN(2)*random.IntN(len(extents)-1)], nil
	}},
	{"kept", func(dir string, random *rand.Rand) (target, error) {
		return anyFile(filepath.Join(dir, "kept", "*.DAT"), random)
	}},
	{"db", func(dir string, random *rand.Rand) (target, error) {
		t, err := anyFile(filepath.Join(dir, "instance.db"), random)
		t.used = min(t.used, 8*pageSize) // The rest is spare.
		return t, err
	}},
}

func anyFile(pattern string, random *rand.Rand) (target, error) {
	paths, _ := filepath.Glob(pattern) // The pattern is well formed.
	if len(paths) == 0 {
		return target{}, fs.ErrNotExist
	}
	path := paths[random.IntN(len(paths))]
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return target{}, errors.Join(err, fs.ErrNotExist)
	}
	return target{path, info.Size()}, nil
}

// writtenExtents returns the extents that hold batches, oldest first. A batch starts on a page with
// the salt from its extent's header.
func writtenExtents(dir string) (extents []target, err error) {
	paths, _ := filepath.Glob(filepath.Join(dir, "active", "*.LOG")) // The pattern is well formed.
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if last := bytes.LastIndex(data, data[24:32]); last >= pageSize {
			extents = append(extents, target{path, int64(last)})
		}
	}
	if len(extents) == 0 {
		return nil, fs.ErrNotExist
	}
	return extents, nil
}

// A harm damages a file at about an offset.
type harm struct {
	name string
	do   func(path string, offset int64) error
}

var harms = []harm{
	{"flip", flipBit},
	{"truncate", os.Truncate},
	{"delete", func(path string, _ int64) error { return os.Remove(path) }},
}

// flipBit passes over zeros, since they are mostly padding.
func flipBit(path string, offset int64) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for offset > 0 && data[offset] == 0 {
		offset--
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt([]byte{data[offset] ^ 1<<(offset%8)}, offset)
	return errors.Join(err, file.Sync(), file.Close())
}

// spoil harms a file of an instance, if it has one of the kind.
func (l *lab) spoil(i *rig.Instance, kind fileKind, h harm) (done bool) {
	t, err := kind.find(i.Paths.LogDir, l.random)
	var offset int64
	if err == nil {
		offset = l.random.Int64N(t.used)
		err = h.do(t.path, offset)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	l.must(err)
	l.note("  %s %s at byte %d", h.name, t.path, offset)
	return true
}

// awaitFile parks a lone message, which comes to a kept file when its extent has left the log.
func (l *lab) awaitFile(i *rig.Instance, kind fileKind) {
	l.keeper.Park(2000)
	rig.Eventually(l.t, i.Name+" has a file of the kind "+kind.name, func() bool {
		_, err := kind.find(i.Paths.LogDir, rand.New(rand.NewPCG(0, 0)))
		return err == nil
	})
}

// damageStopped requires that the instance comes back sound: it then serves the parked messages.
func (l *lab) damageStopped(s scene, kind fileKind, h harm) {
	for done := false; !done; l.group.Settled() {
		l.awaitFile(s.victim, kind)
		if l.random.IntN(2) == 0 {
			s.victim.Kill()
		} else {
			s.victim.Stop()
		}
		done = l.spoil(s.victim, kind, h)
		s.victim.Start()
	}
	if active := l.group.Settled()[0]; active != s.victim {
		active.Run("", "ha", "switch", l.group.Name, "--to", s.victim.Name)
	}
}

// damageRunning lets the instance come upon the damage in its work, or else in "troika verify".
// Whatever a restart would refuse must be mended by then, or it could pile up on a majority.
func (l *lab) damageRunning(s scene, kind fileKind, h harm) {
	for done := false; !done; done = l.spoil(s.victim, kind, h) {
		l.awaitFile(s.victim, kind)
	}
	l.keeper.Browse()
	l.traffic.AwaitWork(l.random.IntN(10))
	rig.Eventually(l.t, s.victim.Name+" is sound again", func() bool {
		l.group.Settled()
		return l.verify(s.victim) == nil
	})
	s.victim.Stop()
	if err := l.verify(s.victim); err != nil {
		l.t.Fatalf("%s passed a check while it ran, and fails it now that it has stopped: %v", s.victim.Name, err)
	}
	s.victim.Start()
}
