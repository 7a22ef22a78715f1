package doctor

import (
	"fmt"
	"time"

	"github.com/troika-mq/troika/internal/lease"
)

const (
	sharingSetting = "shared file system"
	// slowLease is the longest lease that draws no advice. A dead host's queue manager is down that long.
	slowLease = 30 * time.Second
	// holdersTimeout bounds the look at the locks.
	holdersTimeout = 5 * time.Second
)

// A partner is the other instance of a multi-instance queue manager, if it runs on this host.
type partner int

const (
	noPartner partner = iota
	activePartner
	standbyPartner
)

// partnerHere is for an instance that is not running, and so holds neither lock itself.
func (s *Survey) partnerHere(subject Subject) partner {
	if !subject.Paths.Shared {
		return noPartner
	}
	active, standby, _ := lease.HoldersWithin(subject.Paths.DataDir, holdersTimeout) // checkSharing reports that.
	switch {
	case active != nil && active.Host == s.Host:
		return activePartner
	case standby != nil && standby.Host == s.Host:
		return standbyPartner
	default:
		return noPartner
	}
}

// checkSharing checks the shared storage of a multi-instance queue manager, as this host has it.
func (s *Survey) checkSharing(subject Subject) {
	checked := map[string]bool{}
	for _, dir := range []string{subject.Paths.DataDir, subject.Paths.LogDir} {
		mount, err := lease.MountOf(dir)
		if err != nil {
			s.fault(sharingSetting, err.Error(), "mount it on this host at the same path as on the other")
			continue
		}
		if checked[mount.Point] {
			continue
		}
		checked[mount.Point] = true
		s.checkMount(dir, mount, subject.Settings.HangTimeout)
		if err := lease.Probe(dir, func(string) {}); err != nil {
			s.fault(sharingSetting, err.Error(),
				"export it with rw and sync, give mqm the same ids on all hosts, and try amqmfsck -v")
		}
	}
	switch active, standby, err := lease.HoldersWithin(subject.Paths.DataDir, holdersTimeout); {
	case err != nil:
		s.fault(sharingSetting, "its locks cannot be read: "+err.Error(), "check the server and the way to it")
	case active != nil && !active.PermitsStandby:
		s.advise("standby", fmt.Sprintf("the active instance on %s permits none", active.Host),
			"start both instances with strmqm -x")
	case active != nil && standby == nil:
		s.fault("standby", fmt.Sprintf("none is running, so nothing takes over from %s", active.Host),
			"run strmqm -x "+subject.Paths.Name+" on the other host")
	}
}

func (s *Survey) checkMount(dir string, mount lease.Mount, hangTimeout time.Duration) {
	switch err := mount.Check(); {
	case err != nil:
		s.fault(sharingSetting, err.Error(), "end the instance, and mount it anew")
	case !mount.NFS():
		s.advise(sharingSetting, fmt.Sprintf("%s is on %s, and only NFSv4 is tested between hosts", dir, mount.Type),
			"use NFSv4, mounted with "+lease.RightOptions)
	case hangTimeout < 2*mount.Lease:
		s.advise("HangTimeout", fmt.Sprintf("it is %v, and with a lease of %v a restart of the NFS server may take longer",
			hangTimeout, mount.Lease),
			"raise it in the SharedStorage stanza")
	case mount.Lease > slowLease:
		s.advise("NFS lease",
			fmt.Sprintf("it is %v, and the standby waits that long after the active host has died", mount.Lease),
			"lower lease-time in the server's nfs.conf, if its other clients allow")
	}
}
