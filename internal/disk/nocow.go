package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// File attributes of linux/fs.h, which exclude each other.
const (
	compress      = 0x00000004 // chattr +c
	noCopyOnWrite = 0x00800000 // chattr +C
)

// overwriteInPlace asks btrfs not to copy a file's blocks when they are written, since that needs
// free space. Only an empty file can be changed, so it returns false for one that has content and
// is copied. It returns true wherever a new file would be no better.
func overwriteInPlace(f *os.File) bool {
	fd := int(f.Fd())
	var volume unix.Statfs_t
	if err := unix.Fstatfs(fd, &volume); err != nil || uint32(volume.Type) != unix.BTRFS_SUPER_MAGIC {
		return true
	}
	flags, err := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS)
	if err != nil || flags&noCopyOnWrite != 0 {
		return true
	}
	if info, err := f.Stat(); err == nil && info.Size() > 0 {
		return false
	}
	// If this fails the file is copied, which the log's handling of a full disk allows for.
	_ = unix.IoctlSetPointerInt(fd, unix.FS_IOC_SETFLAGS, int(flags&^compress|noCopyOnWrite))
	return true
}
