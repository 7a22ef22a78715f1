package servercmd

import (
	"context"
	"net"
	"slices"
	"strconv"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
)

var haReaddress = cli.Command{
	Name:    "readdress",
	Usage:   "--instance INSTANCE --address HOST(PORT) [QMGR]",
	Summary: "Give an instance that keeps its disk another ReplicationAddress.",
	Help:    "End that instance, run this on all three hosts, and start it again. The other two go on working.",
	Run:     runHAReaddress,
}

func runHAReaddress(ctx context.Context, call *cli.Call) error {
	name := call.Flags.String("instance", "", "the `INSTANCE` that moves")
	address := call.Flags.String("address", "", "its new ReplicationAddress, as `HOST(PORT)`; the port may stay as it is")
	qm, err := parseQueueManager(call)
	if err != nil {
		return err
	}
	if err := installer.BecomeOwner(qm.Root); err != nil {
		return failure(err)
	}
	settings, err := config.ReadQueueManager(qm.Ini())
	if err != nil {
		return failure(err)
	}
	group := settings.NativeHA
	if group == nil {
		return exitf(exitRefused, "A single instance has no ReplicationAddress.")
	}
	at := slices.IndexFunc(group.Members, func(m config.Member) bool { return m.Name == *name })
	if at < 0 {
		return call.Usagef("--instance must name one of the NativeHAInstance stanzas")
	}
	member := group.Members[at]
	_, digits, _ := net.SplitHostPort(member.Address) // Reading qm.ini has checked it.
	port, _ := strconv.Atoi(digits)
	if member.Address, err = config.ParseAddress(*address, port); err != nil {
		return call.Usagef("--address %v", err)
	}
	if member.Name == group.Local.Name && !control.Inspect(ctx, qm).State.Ended() {
		return exitf(exitRefused, "Queue manager '%s' was not changed: instance %q is running: end it first.", qm.Name, member.Name)
	}
	if err := moveMember(ctx, qm, member); err != nil {
		return jobFailure(qm, "was not changed", err)
	}
	call.Printf("This host has instance '%s' at %s.\n", member.Name, config.FormatAddress(member.Address))
	return nil
}
