package tls

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func instanceCertificate(ca *pkitest.Authority, name string) pki.Personal {
	return ca.Issue(pki.QueueManagerTemplate("QM1", name, []string{"127.0.0.1"}))
}

func TestOnlyInstancesGetInOnTheReplicationPort(t *testing.T) {
	t.Parallel()
	g, ca, foreign := rig.Create(t, rig.Options{Ini: replicationIni}), pkitest.New(t, "Ours"), pkitest.New(t, "Theirs")
	for _, i := range g.Instances {
		ca.Write(repository(i), instanceCertificate(ca, i.Name))
	}
	g.Start()
	instances := g.Settled()
	active, odd := instances[0], instances[2]

	logs(t, active, func() {
		conn, err := tls.Dial("tcp", fmt.Sprint("127.0.0.1:", active.ReplicationPort),
			ca.Config(ca.Issue(pki.ClientTemplate(odd.Name))))
		check(t, err)
		defer conn.Close()
		hello := fmt.Sprintf(`{"MinVersion":1,"MaxVersion":1,"From":{"QueueManager":"QM1","Instance":%q}}`, odd.Name)
		_, err = conn.Write(append(binary.BigEndian.AppendUint32([]byte("TROIKAHA"), uint32(len(hello))), hello...))
		check(t, err)
		check(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
		answer, _ := io.ReadAll(io.LimitReader(conn, 1024)) // The text is what counts.
		if !strings.Contains(string(answer), "Refusal") || strings.Contains(string(answer), "Voters") {
			t.Errorf("a client's certificate is answered with %q", answer)
		}
	}, "not a server certificate", "127.0.0.1")

	odd.Stop()
	ini, err := os.ReadFile(odd.Paths.Ini())
	check(t, err)
	host := fmt.Sprint("127.0.0.1:", g.Others(odd)[0].ReplicationPort)
	for _, test := range []struct {
		trusted *pkitest.Authority
		own     pki.Personal
		ini     string
		want    []string
	}{
		{ca, instanceCertificate(ca, active.Name), "", []string{"qm.ini line", "KeyRepository", "is not that of instance"}},
		{ca, ca.IssueUntil(pki.QueueManagerTemplate("QM1", odd.Name, nil), time.Now().Add(-time.Minute)), "",
			[]string{"KeyRepository", "expired on"}},
		{foreign, instanceCertificate(foreign, odd.Name), "",
			[]string{host, "KeyRepository", "not a trusted authority", "troika-tls import"}},
		{ca, instanceCertificate(ca, odd.Name), "CipherSpec=NULL",
			[]string{host, "it has TLS, and the caller has not", "set KeyRepository"}},
		{ca, instanceCertificate(ca, odd.Name), "CipherSpec=ECDHE_RSA_AES_128_GCM_SHA256",
			[]string{host, "one CipherSpec that suits their keys"}},
	} {
		test.trusted.Write(repository(odd), test.own)
		check(t, os.WriteFile(odd.Paths.Ini(), fmt.Appendf(ini, "NativeHALocalInstance:\n%s\n", test.ini), 0o600))
		ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
		output, _ := odd.Instance.Run(ctx, "", "run", g.Name) // The output says why it ended.
		cancel()
		contains(t, output, test.want...)
	}
	contains(t, errorLog(active), "refuses this instance's certificate", "it has TLS, and the caller has not")

	check(t, os.WriteFile(odd.Paths.Ini(), ini, 0o600))
	odd.Start()
	if g.Settled()[0] != active || strings.Contains(errorLog(active), "replication has no TLS") {
		t.Error("the refusals have moved the active instance, or it warns of plain text")
	}
}

func TestReplicationWithoutTLSWarnsAtEachStart(t *testing.T) {
	t.Parallel()
	i := rig.Create(t, rig.Options{}).Instances[0]
	for range 2 {
		logs(t, i, i.Start, "replication has no TLS", "has started as a replica")
		i.Stop()
	}
}

func TestAPeersBadCertificateDoesNotStopAMemberFromStarting(t *testing.T) {
	t.Parallel()
	g, ca, foreign := rig.Create(t, rig.Options{Ini: replicationIni}), pkitest.New(t, "Ours"), pkitest.New(t, "Theirs")
	for _, i := range g.Instances {
		ca.Write(repository(i), instanceCertificate(ca, i.Name))
	}
	g.Start()
	for _, i := range g.Instances {
		i.Stop()
	}
	odd, first, second := g.Instances[0], g.Instances[1], g.Instances[2]
	foreign.Write(repository(odd), instanceCertificate(foreign, odd.Name))
	logs(t, odd, odd.Start, "has started as a replica")
	logs(t, first, first.Start, "has started as a replica", "not a trusted authority")
	second.Start()
	g.WaitQuorum(2)
}
