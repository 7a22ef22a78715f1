//go:build faults

package faults

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/tests/rig"
)

// Requests of linux/fs.h that x/sys lacks.
const (
	freezeRequest   = 0xc0045877
	thawRequest     = 0xc0045878
	shutdownRequest = 0x8004587d
	noLogFlush      = 2

	loopMajor = 7
)

// A volume is an ext4 file system on a loop device.
type volume struct {
	image, dir string
	size       int64
}

func (v volume) format() error {
	if err := errors.Join(os.MkdirAll(v.dir, 0o755), os.WriteFile(v.image, nil, 0o600),
		os.Truncate(v.image, v.size)); err != nil {
		return err
	}
	if err := run("", "mkfs.ext4", "-q", "-b", "4096", "-m", "0", "-E", "lazy_itable_init=0", v.image); err != nil {
		return err
	}
	return v.mount()
}

func (v volume) mount() error {
	return run("", "mount", "-t", "ext4", "-o", "loop,noatime", v.image, v.dir)
}

// unmount waits while the volume is busy, since a loop device lets go of its image a little late.
func (v volume) unmount() error {
	for deadline := time.Now().Add(rig.Patience); ; time.Sleep(time.Millisecond) {
		if err := unix.Unmount(v.dir, 0); !errors.Is(err, unix.EBUSY) || time.Now().After(deadline) {
			return os.NewSyscallError("unmount "+v.dir, err)
		}
	}
}

// control sends a request to the volume's file system, and never to the one below its mount point.
func (v volume) control(request uint, argument int) error {
	dir, err := os.Open(v.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	var stat unix.Stat_t
	if err := unix.Fstat(int(dir.Fd()), &stat); err != nil || unix.Major(stat.Dev) != loopMajor {
		return errors.Join(fmt.Errorf("%s is not on a loop device", v.dir), err)
	}
	return os.NewSyscallError("ioctl "+v.dir, unix.IoctlSetPointerInt(int(dir.Fd()), request, argument))
}

// A disk holds one instance's data root. The image of that volume lies on a second one, whose page
// cache plays the drive's write cache: even a direct write is safe only once it has been flushed.
type disk struct{ root, drive volume }

func newDisk(name string) disk {
	drive := volume{filepath.Join(labDir, name+".img"), filepath.Join(labDir, name+".drive"), 96 << 20}
	return disk{volume{filepath.Join(drive.dir, "root.img"), filepath.Join(labDir, name), 64 << 20}, drive}
}

func (d disk) format() error  { return inTurn(d.drive.format, d.root.format) }
func (d disk) mount() error   { return inTurn(d.drive.mount, d.root.mount) }
func (d disk) unmount() error { return inTurn(d.root.unmount, d.drive.unmount) }

// freeze makes every write wait until thaw.
func (d disk) freeze() error { return d.root.control(freezeRequest, 0) }
func (d disk) thaw() error   { return d.root.control(thawRequest, 0) }

// cutPower lets nothing more reach the disk. What was not synced is gone once it is unmounted.
func (d disk) cutPower() error {
	return errors.Join(d.drive.control(shutdownRequest, noLogFlush), d.root.control(shutdownRequest, noLogFlush))
}

func (d disk) ballast() string { return filepath.Join(d.root.dir, "ballast") }

// fill takes every free block, as another program on the host might.
func (d disk) fill() error {
	file, err := os.Create(d.ballast())
	if err != nil {
		return err
	}
	defer file.Close()
	var size int64
	for step := int64(4 << 20); step >= 4096; {
		switch err := unix.Fallocate(int(file.Fd()), 0, size, step); {
		case err == nil:
			size += step
		case errors.Is(err, unix.ENOSPC):
			step /= 4
		default:
			return os.NewSyscallError("fallocate", err)
		}
	}
	return nil
}

// topUp adds to the ballast all free space but twice the reserve, which an instance may have just
// released.
func (d disk) topUp() error {
	const left = 2 << 20
	file, err := os.OpenFile(d.ballast(), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	var ballast unix.Stat_t
	var space unix.Statfs_t
	if err := errors.Join(unix.Fstat(int(file.Fd()), &ballast), unix.Fstatfs(int(file.Fd()), &space)); err != nil {
		return err
	}
	if more := int64(space.Bavail)*space.Bsize - left; more > 0 {
		if err := unix.Fallocate(int(file.Fd()), 0, ballast.Size, more); !errors.Is(err, unix.ENOSPC) {
			return os.NewSyscallError("fallocate", err)
		}
	}
	return nil
}

// free syncs, or a power cut could bring the ballast back.
func (d disk) free() error { return errors.Join(os.Remove(d.ballast()), d.sync()) }

func (d disk) sync() error {
	dir, err := os.Open(d.root.dir)
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(dir.Fd())), dir.Close())
}

func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
