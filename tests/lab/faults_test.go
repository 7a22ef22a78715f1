//go:build lab

package lab

import (
	"fmt"
	"strings"
)

// fail harms the active instance's host. Another must take over, with the floating IP and HAProxy,
// and the applications must go on. After mend the group must be whole again.
func (l *lab) fail(harm, mend func(*host)) {
	l.t.Helper()
	victim := l.settled()
	harm(victim)
	l.activeAmong(l.others(victim))
	l.traffic.AwaitWork(1)
	mend(victim)
	l.settled()
	l.traffic.AwaitWork(1)
}

func (l *lab) stopUnit() {
	l.fail(func(h *host) {
		h.run("systemctl stop " + unit)
		want(l.t, h.property("Result"), "success")
	}, func(h *host) { h.run("systemctl start " + unit) })
}

// signal sends the host's instance one. The result waits until systemd has restarted it for this reason.
func (h *host) signal(name string) (awaitRestart func(reason string)) {
	before := h.property("InvocationID")
	h.run("systemctl kill --kill-who=main --signal " + name + " " + unit)
	return func(reason string) {
		eventually(h.t, "systemd has restarted the instance for the reason "+reason, func() bool {
			return h.property("InvocationID") != before &&
				strings.Contains(h.run("journalctl --no-pager INVOCATION_ID="+before), "Failed with result '"+reason+"'")
		})
	}
}

// killProcess asks for no other active instance, since this one is back soon enough to be elected.
func (l *lab) killProcess() {
	l.settled().signal("KILL")("signal")
	l.settled()
	l.traffic.AwaitWork(1)
}

func (l *lab) freezeProcess() {
	var awaitRestart func(string)
	l.fail(func(h *host) { awaitRestart = h.signal("STOP") }, func(*host) { awaitRestart("watchdog") })
}

func (l *lab) killHost() {
	l.fail((*host).kill, func(h *host) {
		l.workWithout(h)
		h.powerOn()
		h.awaitBoot()
		h.forgetAnsible()
	})
}

// forgetAnsible ends the ssh connection that Ansible has kept to the host's earlier life.
func (h *host) forgetAnsible() {
	// It may have ended.
	_, _ = try("", "ssh", "-F", labDir+"/ssh_config", "-S", labDir+"/control/"+h.name, "-O", "exit", h.name)
}

// partition parts the active instance from its peers on the replication network alone, which shows too
// that they use no other.
func (l *lab) partition() {
	l.fail(func(victim *host) {
		var rules strings.Builder
		for _, h := range l.others(victim) {
			fmt.Fprintf(&rules, "iifname by-%s oifname by-%s drop\niifname by-%[2]s oifname by-%[1]s drop\n",
				victim.name, h.name)
		}
		run(l.t, "table bridge cut {\nchain forward {\ntype filter hook forward priority 0\n"+rules.String()+"}\n}\n",
			"nft", "-f", "-")
	}, func(*host) { run(l.t, "", "nft", "delete", "table", "bridge", "cut") })
}
