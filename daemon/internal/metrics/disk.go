package metrics

import (
	"time"

	"github.com/prometheus/procfs/blockdevice"
	"golang.org/x/sys/unix"
)

// diskPatience is how long a scrape waits for the file system. A lost NFS server never answers,
// and that is when the other metrics matter most.
const diskPatience = time.Second

// A diskProbe has at most one call to the file system outstanding.
type diskProbe struct{ answer chan diskState }

type diskState struct {
	space  unix.Statfs_t        // zero if unknown
	device *blockdevice.IOStats // nil unless the directory is on one block device
}

func (d *diskProbe) add(self subject, dir string) {
	if d.answer == nil {
		answer := make(chan diskState, 1)
		d.answer = answer
		go func() { answer <- readDisk(dir) }()
	}
	var state diskState
	select {
	case state = <-d.answer:
		d.answer = nil
	case <-time.After(diskPatience):
	}
	if fs := state.space; fs.Blocks > 0 {
		used, free := float64(fs.Blocks-fs.Bfree)*float64(fs.Bsize), float64(fs.Bavail)*float64(fs.Bsize)
		self.gauge("ibmmq_qmgr_log_file_system_in_use_bytes", used, "Space taken on the log's file system.")
		self.gauge("ibmmq_qmgr_log_file_system_max_bytes", used+free,
			"The size of the log's file system, without what is reserved for root.")
	}
	if io := state.device; io != nil {
		const sector = 512
		self.counter("troika_disk_written_bytes_total", float64(io.WriteSectors)*sector,
			"Written to the log's device, by any program.")
		self.counter("troika_disk_busy_seconds_total", float64(io.IOsTotalTicks)/1000,
			"Time in which the log's device was at work.")
	}
}

func readDisk(dir string) (state diskState) {
	var file unix.Stat_t
	if unix.Statfs(dir, &state.space) != nil || unix.Stat(dir, &file) != nil {
		return diskState{}
	}
	fs, err := blockdevice.NewDefaultFS()
	if err != nil {
		return state
	}
	devices, _ := fs.ProcDiskstats() // a container may hide them
	for _, device := range devices {
		if unix.Mkdev(device.MajorNumber, device.MinorNumber) == file.Dev {
			state.device = &device.IOStats
		}
	}
	return state
}
