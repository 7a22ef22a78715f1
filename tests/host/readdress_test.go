package host

import (
	"net"
	"testing"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/tests/rig"
)

func TestAnInstanceMovesToAnotherAddressWithItsDisk(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Options{CreateFlags: smallLog})
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address, mover := config.FormatAddress(free.Addr().String()), g.Instances[2]
	readdress := "ha readdress --instance gamma --address " + address + " QM1"
	await(t, mover, readdress, 77, "is running: end it first")
	await(t, g.Instances[0], readdress, 77, "still answers")

	mover.Stop()
	for _, host := range g.Instances {
		await(t, host, readdress, 0, "instance 'gamma' at "+address)
	}
	must(t, free.Close())
	mover.Start()
	g.WaitQuorum(3)
	await(t, g.Instances[0], "ha status QM1", 0, address)
}
