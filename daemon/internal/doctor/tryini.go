package doctor

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"slices"

	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
)

// TryIni returns what would keep a file from working on this host as the qm.ini of an instance,
// which may be running, stopped or not created yet.
func TryIni(ctx context.Context, paths layout.QueueManager, path string) []control.Finding {
	var s Survey
	s.Host, _ = os.Hostname() // A finding does without.
	settings, err := config.ReadQueueManager(path)
	if err != nil {
		s.fault("qm.ini", err.Error(), "mend that line")
		return s.Findings
	}
	if group := settings.NativeHA; group != nil {
		s.Instance, group.LocalAddress = group.Local.Name, group.ListenAddress(ctx, config.LookUp)
		s.checkMembers(ctx, group)
		s.checkFloatingIsFree(ctx, settings)
	}
	s.checkProtection(paths, settings)
	clashes := s.checkNeighbours(paths, settings)
	ports := slices.DeleteFunc(settings.Ports(), func(port config.Port) bool {
		return slices.ContainsFunc(clashes, func(clash installer.Clash) bool { return clash.Port == port })
	})
	s.checkPorts(ctx, ports, noPartner, heldPorts(ctx, paths)...)
	s.checkFloatingIP(paths, settings)
	return s.Findings
}

// heldPorts returns those that the running instance gives up when it is restarted.
func heldPorts(ctx context.Context, paths layout.QueueManager) (held []config.Port) {
	status := control.Inspect(ctx, paths)
	if status.State.Ended() {
		return nil
	}
	for _, address := range status.Ports {
		held = append(held, config.Port{Address: address})
	}
	if len(held) == 0 { // It has not said.
		return config.ReadAddresses(paths.Ini()).Ports()
	}
	return held
}

// checkFloatingIsFree covers instances that are listed by name, which reading the file cannot.
func (s *Survey) checkFloatingIsFree(ctx context.Context, settings *config.QueueManager) {
	if settings.FloatingIP == nil {
		return
	}
	floating := settings.FloatingIP.Address.Addr()
	for _, member := range settings.NativeHA.Members {
		ips, _ := config.LookUp(ctx, hostOf(member.Address)) // checkMembers reports a name without an address.
		if slices.ContainsFunc(ips, func(ip netip.Addr) bool { return ip.Unmap() == floating }) {
			s.fault("FloatingIP", fmt.Sprintf("%s is the address of instance %q", floating, member.Name),
				"choose an address that no host has")
		}
	}
}
