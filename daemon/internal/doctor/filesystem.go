package doctor

import "fmt"

// checkFileSystem judges the kind of file system that holds the log.
func (s *Survey) checkFileSystem(subject Subject) {
	const setting, remedy = "file system", "put the log on ext4 or XFS on a disk of this host"
	on := fmt.Sprintf("%s is on %s", subject.Paths.LogDir, s.Disk.FileSystem)
	switch s.Disk.FileSystem {
	case "ext4", "xfs":
	case "tmpfs", "ramfs":
		s.fault(setting, on+", and a reboot loses every message in it", remedy)
	case "nfs":
		if !subject.Paths.Shared {
			s.fault(setting, on+", where only a queue manager made with crtmqm -md and -ld is fenced", remedy)
		}
	case "cifs", "9p", "fuse":
		s.fault(setting, on+", whose syncs and locks depend on another machine or program", remedy)
	case "overlay":
		s.advise(setting, on+", and goes when its container does", "mount a volume there")
	default:
		s.advise(setting, on+", on which Troika has not been tested", remedy)
	}
}
