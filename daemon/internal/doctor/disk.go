package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/internal/disk"
)

const (
	// A measurement takes syncProbes syncs, or as many as fit in syncTime.
	syncProbes = 21
	syncTime   = time.Second
	// diskTimeout is how long a disk may take over all of it.
	diskTimeout = 8 * time.Second
	// slowSync limits one application to 50 persistent messages a second.
	slowSync = 20 * time.Millisecond
	// spareExtents are the empty ones that a log keeps, and its reserve.
	spareExtents = 4
)

// A Disk is what was measured where the log is.
type Disk struct {
	FileSystem string
	Free, Size int64
	// Sync is the median time to write and sync a page, and WorstSync the longest.
	Sync, WorstSync time.Duration
	// Fault says why the measurement is incomplete.
	Fault string `json:",omitempty"`
}

var fileSystems = map[uint32]string{
	unix.EXT4_SUPER_MAGIC: "ext4", unix.XFS_SUPER_MAGIC: "xfs", unix.BTRFS_SUPER_MAGIC: "btrfs", 0x2fc12fc1: "zfs",
	unix.TMPFS_MAGIC: "tmpfs", unix.RAMFS_MAGIC: "ramfs", unix.OVERLAYFS_SUPER_MAGIC: "overlay",
	unix.NFS_SUPER_MAGIC: "nfs", unix.CIFS_SUPER_MAGIC: "cifs", unix.SMB2_SUPER_MAGIC: "cifs", unix.V9FS_MAGIC: "9p",
	unix.FUSE_SUPER_MAGIC: "fuse",
}

// measuring admits one measurement at a time, so that a hung disk holds only one goroutine.
var measuring = make(chan struct{}, 1)

func measureDisk(ctx context.Context, dir string) Disk {
	ctx, cancel := context.WithTimeout(ctx, diskTimeout)
	defer cancel()
	result := make(chan Disk, 1)
	select {
	case measuring <- struct{}{}:
		go func() {
			var d Disk
			if err := d.measure(dir); err != nil {
				d.Fault = err.Error()
			}
			<-measuring
			result <- d
		}()
	case <-ctx.Done():
	}
	select {
	case d := <-result:
		return d
	case <-ctx.Done():
		return Disk{Fault: fmt.Sprintf("the disk has not answered within %v", diskTimeout)}
	}
}

func (d *Disk) measure(dir string) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return err
	}
	block := int64(stat.Bsize) //nolint:unconvert // not on every architecture
	d.Free, d.Size = int64(stat.Bavail)*block, int64(stat.Blocks)*block
	if d.FileSystem = fileSystems[uint32(stat.Type)]; d.FileSystem == "" {
		d.FileSystem = fmt.Sprintf("type %#x", stat.Type)
	}
	file, err := nameless(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	// As in an extent, the pages are there before they are timed.
	if _, err := file.Write(make([]byte, syncProbes*disk.PageSize)); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	page := slices.Repeat([]byte{0xa5}, disk.PageSize)
	var times []time.Duration
	for began := time.Now(); len(times) == 0 || len(times) < syncProbes && time.Since(began) < syncTime; {
		start := time.Now()
		_, err := file.WriteAt(page, int64(len(times))*disk.PageSize)
		if err = errors.Join(err, unix.Fdatasync(int(file.Fd()))); err != nil {
			return err
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	d.Sync, d.WorstSync = times[len(times)/2], times[len(times)-1]
	return nil
}

// nameless returns a file in dir that goes when it is closed.
func nameless(dir string) (*os.File, error) {
	if file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	file, err := os.CreateTemp(dir, ".doctor-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (s *Survey) checkDisk(subject Subject) {
	d, dir := s.Disk, subject.Paths.LogDir
	if d.Fault != "" {
		s.fault("log directory", dir+" cannot be written and synced: "+d.Fault,
			"check its mount, its space, and that the owner of the data root owns it")
	}
	if d.FileSystem == "" {
		return
	}
	s.checkFileSystem(subject)
	log := subject.Settings.Log
	switch needed := int64(log.PrimaryFiles+log.SecondaryFiles+spareExtents) * int64(log.FilePages) * disk.PageSize; {
	case d.Free < needed:
		s.fault("free space",
			fmt.Sprintf("%s has %d MB free, and the log alone may need %d MB more", dir, d.Free>>20, needed>>20),
			"enlarge the file system, delete other files on it, or take messages off the deepest queues")
	case d.Free < d.Size/10:
		s.advise("free space", fmt.Sprintf("%s has %d MB free, less than a tenth of its file system", dir, d.Free>>20),
			"make room before queues grow")
	}
	measured := fmt.Sprintf("a sync in %s takes %v, and at worst %v", dir, round(d.Sync), round(d.WorstSync))
	switch {
	case s.Instance != "" && d.Sync > subject.HeartbeatTimeout/4:
		s.fault("sync latency", measured+", which risks needless elections",
			fmt.Sprintf("use a faster disk, or raise HeartbeatTimeout above %d on all three instances",
				4*d.WorstSync.Milliseconds()))
	case d.Sync > slowSync:
		s.advise("sync latency", measured+", and every commit waits for one",
			"use an SSD, or a disk that the log has to itself")
	}
}

func round(d time.Duration) time.Duration { return d.Round(10 * time.Microsecond) }
