//go:build netns

package floating

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/tests/rig"
)

type lab struct {
	*rig.Group
	t       *testing.T
	address string
}

func create(t *testing.T, address, bits string) *lab {
	ini := "FloatingIP:\n Address=" + address + bits + "\n"
	return &lab{rig.Create(t, rig.Options{Hosts: buildNetwork(t), CreateFlags: []string{"-lf", "64"}, Ini: ini}), t,
		address}
}

func start(t *testing.T, address, bits string) *lab {
	l := create(t, address, bits)
	l.Start()
	// The listener can open only if the address is there before it.
	l.MQSC(fmt.Sprintf("DEFINE LISTENER(FLOATING) TRPTYPE(TCP) IPADDR('%s') PORT(1414) CONTROL(QMGR) REPLACE\nSTART "+
		"LISTENER(FLOATING) IGNSTATE(YES)", address))
	return l
}

func (l *lab) holds(i *rig.Instance) bool {
	return strings.Contains(ip(l.t, i.Name, "address show dev eth0"), " "+l.address+"/")
}

func (l *lab) serves(i *rig.Instance) bool { return i.Status(l.t.Context()).State == control.Running }

// followed waits until one of the candidates is active, is the only holder, and takes a client there.
func (l *lab) followed(candidates ...*rig.Instance) (holder *rig.Instance) {
	l.t.Helper()
	rig.Eventually(l.t, "the address is on the active instance alone", func() bool {
		holders := slices.DeleteFunc(slices.Clone(l.Instances), func(i *rig.Instance) bool { return !l.holds(i) })
		if len(holders) != 1 || !slices.Contains(candidates, holders[0]) || !l.serves(holders[0]) {
			return false
		}
		holder = holders[0]
		ctx, cancel := context.WithTimeout(l.t.Context(), rig.Patience/10)
		defer cancel()
		conn, err := client.Connect(ctx, "QM1", client.Options{ConnName: l.address + "(1414)", Channel: rig.Channel})
		return err == nil && conn.Close() == nil
	})
	return holder
}

func TestTheAddressAndTheNeighboursFollowASwitch(t *testing.T) {
	for address, bits := range map[string]string{"192.0.2.100": "/24", "2001:db8::100": "/64"} {
		t.Run(address, func(t *testing.T) {
			l := start(t, address, bits)
			l.followed(l.Instances...)
			for place, to := range l.Instances {
				// Nothing is sent to the address meanwhile, so only an announcement can change the entry.
				rig.Eventually(t, "the neighbours know that "+to.Name+" has the address", func() bool {
					_, _ = to.Instance.Run(t.Context(), "", "ha", "switch", "--to", to.Name, "QM1")
					return strings.Contains(ip(t, "", "neighbour show "+address), macOf(place))
				})
			}
			l.followed(l.Instances...)
		})
	}
}

func TestTheAddressGoesWithTheRole(t *testing.T) {
	l := start(t, "192.0.2.100", "/24")
	const gaveUp, took = "has given up the floating IP", "holds the floating IP"

	t.Log("a stop")
	old := l.followed(l.Instances...)
	if old.Stop(); l.holds(old) {
		t.Error("a stopped instance has left the address")
	}
	l.followed(l.Others(old)...)

	t.Log("a start, and the clean-up after a crash")
	const leftOver = "address add 192.0.2.100/24 dev eth0"
	ip(t, old.Name, leftOver)
	if old.Run("", "run", "--clean-up", "QM1"); l.holds(old) {
		t.Error("the clean-up has left the address")
	}
	ip(t, old.Name, leftOver)
	l.Start()
	old = l.followed(l.Instances...)
	if _, err := old.Instance.Run(t.Context(), "", "run", "--clean-up", "QM1"); err == nil {
		t.Error("a clean-up has acted on a running instance")
	}

	t.Log("a crash, with nobody to clean up")
	old.Kill()
	l.followed(l.Others(old)...)
	l.Start()

	t.Log("a freeze")
	old = l.followed(l.Instances...)
	old.Freeze()
	l.followed(l.Others(old)...)
	old.Thaw()
	l.WaitQuorum(3)

	t.Log("an abdication")
	old = l.followed(l.Instances...)
	ip(t, "", "link set back-"+old.Name+" nomaster")
	l.followed(l.Others(old)...)
	rig.Eventually(t, "it has removed the address itself", func() bool {
		content, _ := os.ReadFile(old.OutputFile())
		return strings.LastIndex(string(content), gaveUp) > strings.LastIndex(string(content), took)
	})
}

func TestAnActiveInstanceWithoutItsLinkGivesWay(t *testing.T) {
	l := start(t, "192.0.2.100", "/24")
	old := l.followed(l.Instances...)
	unfit, fit := l.Others(old)[0], l.Others(old)[1]
	// Replication has its own link, so no election would ever come by itself.
	ip(t, "", "link set front-"+unfit.Name+" down\nlink set front-"+old.Name+" down")
	l.followed(fit)
	rig.Eventually(t, "a switch to a host without its link is refused", func() bool {
		output, _ := fit.Instance.Run(t.Context(), "", "ha", "switch", "--to", unfit.Name, "QM1")
		return strings.Contains(output, "the link of its floating IP is down")
	})
	if output, _ := fit.Instance.Run(t.Context(), "", "doctor", "QM1"); !strings.Contains(output,
		"("+old.Name+"), FloatingIP Interface: the link for 192.0.2.100/24 on eth0 is down") {
		t.Errorf("troika doctor says:\n%s", output)
	}

	// With no link anywhere, local applications are still served.
	ip(t, "", "link set front-"+fit.Name+" down")
	rig.Eventually(t, "the address is gone", func() bool { return !slices.ContainsFunc(l.Instances, l.holds) })
	l.MQSC("DISPLAY QMGR")
	ip(t, "", "link set front-"+old.Name+" up")
	l.followed(old)
}

func TestAnAddressThatCannotFloatStopsTheStart(t *testing.T) {
	l := create(t, "192.0.2.11", "/24")
	alpha, beta := l.Instances[0], l.Instances[1]
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	if output, _ := alpha.Instance.Run(ctx, "", "run", "QM1"); !strings.Contains(output,
		"192.0.2.11 is this host's own address on eth0") || !l.holds(alpha) {
		t.Errorf("with the host's own address:\n%s", output)
	}
	run := beta.Command(ctx, "run", "QM1")
	limited := exec.CommandContext(ctx, run.Path,
		slices.Insert(run.Args[1:], 1, "setpriv", "--bounding-set=-net_admin", "--inh-caps=-all")...)
	limited.Env = run.Env
	if output, _ := limited.CombinedOutput(); !strings.Contains(string(output), "lacks CAP_NET_ADMIN") {
		t.Errorf("without the capability:\n%s", output)
	}
}
