package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

// listenAs opens a network whose one peer has yet to be given its address. Unless stem is empty it
// has TLS, with whatever certificate is there.
func listenAs(t *testing.T, name, other, stem string) *Network {
	t.Helper()
	config := Config{
		Listen: "127.0.0.1:0", Peers: map[string]string{other: ""}, Silence: patience, Changed: func() {},
		CipherSpec: pki.AnyCipher,
		Self: func() Report {
			return Report{Identity: Identity{QueueManager: "QM", Instance: name, ID: name + "#1", Group: "G"}}
		},
	}
	if stem != "" {
		config.Keys = new(pki.Holder)
		if err := config.Keys.Reload(pki.Settings{Path: stem, Role: pki.Client}, nil); err != nil {
			t.Fatal(err)
		}
	}
	n, err := Listen(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Close)
	return n
}

func meet(t *testing.T, stemA, stemB string) (a, b *Network) {
	a, b = listenAs(t, "a", "b", stemA), listenAs(t, "b", "a", stemB)
	a.Move("b", b.listener.Addr().String())
	b.Move("a", a.listener.Addr().String())
	a.Start()
	b.Start()
	return a, b
}

func await(t *testing.T, n *Network, name string, condition func(Peer) bool) Peer {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		if p, _ := n.Peer(name); condition(p) {
			return p
		} else if time.Now().After(deadline) {
			t.Fatalf("%s stays at %+v", name, p)
		}
	}
}

func TestOnlyAPeersOwnCertificateIsTaken(t *testing.T) {
	ca := pkitest.New(t, "CA")
	of := func(queueManager, instance string) string {
		return ca.Write("", ca.Issue(pki.QueueManagerTemplate(queueManager, instance, nil)))
	}
	client := pki.QueueManagerTemplate("QM", "b", nil)
	client.ExtKeyUsage = pki.ClientTemplate("").ExtKeyUsage
	for want, stem := range map[string]string{
		`not that of instance "b"`: of("QM", "a"),
		`of queue manager "QM"`:    of("OTHER", "b"),
		"not a server certificate": ca.Write("", ca.Issue(client)),
		"not a trusted authority":  ca.Write("", pkitest.New(t, "CA").Issue(pki.QueueManagerTemplate("QM", "b", nil))),
		"on all three instances":   "",
	} {
		a, b := meet(t, of("QM", "a"), stem)
		for side, p := range map[string]Peer{
			"dialling":  await(t, a, "b", func(p Peer) bool { return p.Tried }),
			"answering": await(t, b, "a", func(p Peer) bool { return p.Tried }),
		} {
			// Gone would depose a healthy leader.
			if p.Up || p.Gone || !strings.Contains(p.Refusal+p.Remedy, want) {
				t.Errorf("the %s side should say %q, and has %+v", side, want, p)
			}
		}
		if _, err := b.open(t.Context(), b.credential(), "a", a.listener.Addr().String(), hello{To: "a#1"}); !errors.As(err,
			new(refusal)) {
			t.Errorf("raft traffic with %q: %v", want, err)
		}
	}
}

func TestACallerWithNoCertificateOrAnExpiredOneLearnsNothing(t *testing.T) {
	ca := pkitest.New(t, "CA")
	a := listenAs(t, "a", "b", ca.Write("", ca.Issue(pki.QueueManagerTemplate("QM", "a", []string{"127.0.0.1"}))))
	a.running.Go(a.serve)
	for want, own := range map[string]pki.Personal{
		"0 certificates": {},
		"expired":        ca.IssueUntil(pki.QueueManagerTemplate("QM", "b", nil), time.Now().Add(-time.Minute)),
	} {
		conn, err := tls.Dial("tcp", a.listener.Addr().String(), ca.Config(own))
		if err != nil {
			t.Fatal(err)
		}
		var w welcome
		err = errors.Join(writeMessage(conn,
			hello{MinVersion: 1, MaxVersion: 1, From: Identity{QueueManager: "QM", Instance: "b"}}), readMessage(conn, &w))
		if err != nil || !strings.Contains(w.Refusal, want) || readMessage(conn, new(Report)) == nil {
			t.Errorf("want %q and no report, got %+v (%v)", want, w, err)
		}
		conn.Close()
	}
}

func TestAnEndedProcessIsSeenThroughTLS(t *testing.T) {
	ca := pkitest.New(t, "CA")
	a, b := meet(t, ca.Write("", ca.Issue(pki.QueueManagerTemplate("QM", "a", nil))),
		ca.Write("", ca.Issue(pki.QueueManagerTemplate("QM", "b", nil))))
	await(t, a, "b", func(p Peer) bool { return p.Up })
	b.Close()
	await(t, a, "b", func(p Peer) bool { return p.Gone })
}

func TestWithoutTLSOnlyConfiguredAddressesAreAnswered(t *testing.T) {
	n := listenAs(t, "a", "b", "")
	n.Move("b", "porthos:9414")
	n.Move("c", "[::1]:9414")
	answer := "192.0.2.2"
	n.lookup = func(context.Context, string, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr(answer)}, nil
	}
	admits := func(source, claimed string) bool {
		return n.checkSource(&net.TCPAddr{IP: net.ParseIP(source)}, claimed) == nil
	}
	if !admits("192.0.2.2", "b") || !admits("127.0.0.9", "c") || !admits("192.0.2.2", "misnamed") {
		t.Error("a peer's address is refused")
	}
	if admits("192.0.2.3", "b") || admits("127.0.0.1", "b") || admits("192.0.2.2", "c") ||
		admits("192.0.2.3", "misnamed") {
		t.Error("another address is admitted")
	}
	answer = "192.0.2.3"
	await(t, n, "b", func(Peer) bool { return admits("192.0.2.3", "b") })
	if admits("192.0.2.2", "b") {
		t.Error("the address that the name had before is admitted")
	}

	n.running.Go(n.serve)
	_, err := listenAs(t, "b", "a", "").open(t.Context(), nil, "a", n.listener.Addr().String(), hello{To: ""})
	if !errors.As(err, new(refusal)) || !strings.Contains(err.Error(), "127.0.0.1 is not the ReplicationAddress") {
		t.Errorf("a watch from another host gives %v", err)
	}
}

func TestAnAddressThatIsNotLocalIsNotDialledFrom(t *testing.T) {
	a, b := listenAs(t, "a", "b", ""), listenAs(t, "b", "a", "")
	for _, translated := range []string{"192.0.2.1:9414", "[2001:db8::1]:9414"} {
		a.config.Address = translated
		conn, err := a.connect(t.Context(), b.listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		conn.Close()
	}
}
