package tls

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
	"github.com/troika-mq/troika/tests/traffic"
)

func editIni(t *testing.T, i *rig.Instance, edit func(string) string) {
	ini, err := os.ReadFile(i.Paths.Ini())
	check(t, err)
	check(t, os.WriteFile(i.Paths.Ini(), []byte(edit(string(ini))), 0o600))
}

// try returns what a command prints, whether or not it succeeds.
func try(t *testing.T, i *rig.Instance, args ...string) string {
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	output, err := i.Instance.Run(ctx, "", args...)
	return fmt.Sprint(output, err)
}

func TestAPlainGroupBeyondLoopbackDoesNotStart(t *testing.T) {
	t.Parallel()
	g := rig.Create(t, rig.Options{})
	i, port := g.Instances[0], fmt.Sprintf("(%d)", g.Instances[2].ReplicationPort)
	// 0.0.0.0 is no loopback address, and yet a call to it would stay on this host.
	contains(t, try(t, i, "ha", "replace", "--instance", "gamma", "--address", "0.0.0.0", g.Name), "add CipherSpec=NULL")
	editIni(t, i, func(ini string) string { return strings.Replace(ini, "127.0.0.1"+port, "0.0.0.0"+port, 1) })
	for _, command := range [][]string{
		{"check", i.Paths.Ini()}, {"doctor", "--ini", i.Paths.Ini(), g.Name}, {"doctor", g.Name}, {"run", g.Name},
	} {
		contains(t, try(t, i, command...), "KeyRepository=ssl/key", "add CipherSpec=NULL")
	}
}

func TestAPlainGroupMovesToTLSHostByHostUnderLoad(t *testing.T) {
	t.Parallel()
	const plain, mixed = "CipherSpec=NULL\n", "KeyRepository=ssl/key\nAllowPlainText=Yes\n"
	g := rig.Start(t, rig.Options{Ini: "NativeHALocalInstance:\nHeartbeatTimeout=2000\n" + plain})
	load, ca := traffic.Start(t, g, 1, traffic.Light), pkitest.New(t, "Ours")
	round := func(old, new string) {
		for _, i := range g.Instances {
			editIni(t, i, func(ini string) string { return strings.Replace(ini, old, new, 1) })
			if g.Active() == i {
				i.Run("", "ha", "switch", g.Name)
			}
			i.Stop()
			load.AwaitWork(3) // the other two work together, whatever each has
			i.Start()
			g.Settled()
		}
	}
	for _, i := range g.Instances {
		ca.Write(repository(i), instanceCertificate(ca, i.Name))
	}
	round(plain, mixed)
	contains(t, try(t, g.Instances[0], "doctor", g.Name), "still admits callers that have no certificate")
	round("AllowPlainText=Yes\n", "")
	load.Check()

	odd := g.Settled()[2]
	odd.Stop()
	editIni(t, odd, func(ini string) string { return ini + plain })
	contains(t, try(t, odd, "run", g.Name), "it has TLS, and the caller has not")
}

func TestARevokedInstanceIsCutOffUntilItHasANewCertificate(t *testing.T) {
	t.Parallel()
	g, ca := rig.Create(t, rig.Options{Ini: replicationIni + "HeartbeatTimeout=2000\n"}), filepath.Join(t.TempDir(), "ca")
	troikaTLS(t, "ca", ca)
	for _, i := range g.Instances {
		troikaTLS(t, "issue", repository(i), "--ca", ca, "--qmgr", g.Name, "--instance", i.Name)
	}
	g.Start()
	instances := g.Settled()
	active, odd := instances[0], instances[2]
	troikaTLS(t, "revoke", "--ca", ca, repository(odd))
	for _, i := range instances[:2] {
		execute(t, "cp", ca+".crl", filepath.Dir(repository(i)))
	}
	logs(t, active, func() { g.MQSC("REFRESH SECURITY TYPE(SSL)") }, "is revoked by")
	rig.Eventually(t, "the revoked instance has left the quorum", func() bool {
		return active.Status(t.Context()).Quorum == 2
	})
	g.MQSC("DEFINE QLOCAL(STILL.WORKS)")
	troikaTLS(t, "renew", repository(odd), "--ca", ca)
	odd.Stop()
	odd.Start()
	g.WaitQuorum(3)
}
