//go:build faults

package faults

import (
	"fmt"
	"strings"
	"sync"

	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

const bridgeAddress = "192.0.2.1"

// The applications live on the bridge itself, so a rule for what it forwards never touches them.
const bridgeScript = `link set lo up
link add bridge0 type bridge
address add ` + bridgeAddress + `/24 dev bridge0
link set bridge0 up
`

func address(place int) string { return fmt.Sprintf("192.0.2.%d", 11+place) }

func enter(name string) []string { return []string{"nsenter", "--net=/run/netns/" + name} }

// buildNetwork gives each instance a network namespace, on a bridge that leads nowhere else.
var buildNetwork = sync.OnceValue(func() error {
	script := bridgeScript
	for _, name := range localgroup.InstanceNames {
		script += fmt.Sprintf(
			"netns add %s\nlink add to-%[1]s type veth peer name eth0 netns %[1]s\nlink set to-%[1]s master bridge0 up\n", name)
	}
	if err := run(script, "ip", "-batch", "-"); err != nil {
		return err
	}
	for place, name := range localgroup.InstanceNames {
		script := "link set lo up\naddress add " + address(place) + "/24 dev eth0\nlink set eth0 up\n"
		if err := run(script, append(enter(name), "ip", "-batch", "-")...); err != nil {
			return err
		}
	}
	return nil
})

// packets matches all that one instance sends to another.
func packets(from, to *rig.Instance) string {
	return fmt.Sprintf("iifname to-%s oifname to-%s ether type ip", from.Name, to.Name)
}

// calls matches only the connections that one instance makes to another, as a firewall does.
func calls(from, to *rig.Instance) string {
	return fmt.Sprintf("%s tcp dport %d", packets(from, to), to.ReplicationPort)
}

// cut drops the matching packets without a word, until heal is called.
func (l *lab) cut(matches ...string) (heal func()) {
	rules := strings.Join(matches, " drop\n") + " drop\n"
	l.cuts++
	table := fmt.Sprint("cut", l.cuts)
	l.stir()
	l.must(run("table bridge "+table+" {\nchain forward {\ntype filter hook forward priority 0\n"+rules+"}\n}\n",
		"nft", "-f", "-"))
	return func() { l.must(run("", "nft", "delete", "table", "bridge", table)) }
}
