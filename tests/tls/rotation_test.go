package tls

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/traffic"
)

// A site is a group and its applications, with certificates from troika-tls.
type site struct {
	*rig.Group
	t          *testing.T
	app        string // the applications' repository
	oldCA      string
	newCA      string
	active     *rig.Instance
	everything []string // all four repositories
}

func newSite(t *testing.T) *site {
	dir := t.TempDir()
	s := &site{t: t, app: filepath.Join(dir, "app"), oldCA: filepath.Join(dir, "old"), newCA: filepath.Join(dir, "new")}
	// A busy host must not hold an election of its own, which would be blamed on the rotation.
	s.Group = rig.Create(t, rig.Options{Ini: replicationIni + "   HeartbeatTimeout=2000\n"})
	troikaTLS(t, "ca", s.oldCA)
	troikaTLS(t, "ca", s.newCA)
	troikaTLS(t, "issue", s.app, "--ca", s.oldCA, "--client", "app")
	s.everything = []string{s.app}
	for _, i := range s.Instances {
		troikaTLS(t, "issue", repository(i), "--ca", s.oldCA, "--qmgr", s.Name, "--instance", i.Name)
		s.everything = append(s.everything, repository(i))
	}
	s.Start()
	s.MQSC("ALTER CHANNEL(" + rig.Channel + ") CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS13_OR_HIGHER) SSLPEER('CN=app')")
	s.active = s.Settled()[0]
	t.Setenv("MQSSLKEYR", s.app)
	return s
}

func (s *site) onEvery(command string, args ...string) {
	for _, stem := range s.everything {
		troikaTLS(s.t, append([]string{command, stem}, args...)...)
	}
}

func (s *site) hangUp() {
	for _, i := range s.Instances {
		logs(s.t, i, func() { check(s.t, syscall.Kill(i.PID(), syscall.SIGHUP)) }, "have been read again")
	}
}

// serials returns the serial numbers of the certificates on the replication ports and then on the
// active's client port: those that are presented, and those that the files hold.
func (s *site) serials() (presented, stored []string) {
	add := func(i *rig.Instance, port int) {
		conn, err := tls.Dial("tcp", fmt.Sprint("127.0.0.1:", port), &tls.Config{InsecureSkipVerify: true})
		check(s.t, err)
		defer conn.Close()
		presented = append(presented, conn.ConnectionState().PeerCertificates[0].SerialNumber.String())
		if r, err := pki.Open(repository(i), ""); err == nil {
			stored = append(stored, r.Personal[0].Certificate.SerialNumber.String())
		}
	}
	for _, i := range s.Instances {
		add(i, i.ReplicationPort)
	}
	add(s.active, s.active.Port)
	return presented, stored
}

func (s *site) hasTakenUp() {
	s.t.Helper()
	if presented, stored := s.serials(); !slices.Equal(presented, stored) {
		s.t.Fatalf("the instances present %v, and their files hold %v", presented, stored)
	}
}

// refuses spoils an instance's repository, sees a refresh leave all ports as they were, and mends it.
func (s *site) refuses(i *rig.Instance, spoil func(stem string), want string) {
	s.t.Helper()
	good, err := os.ReadFile(repository(i) + ".pem")
	check(s.t, err)
	before, _ := s.serials()
	spoil(repository(i))
	output, err := s.Group.Group.MQSC(s.t.Context(), "REFRESH SECURITY TYPE(SSL)")
	contains(s.t, output, "Instance "+i.Name+" keeps the certificates that it had", want)
	if after, _ := s.serials(); err == nil || !slices.Equal(before, after) {
		s.t.Errorf("the refresh ends with %v, and the certificates %v have become %v", err, before, after)
	}
	check(s.t, os.WriteFile(repository(i)+".pem", good, 0o600))
}

// connections lists the ids of the applications' connections. A reconnection would change one.
func (s *site) connections() []string {
	ids := regexp.MustCompile(`\bCONN\(\w+\)`).FindAllString(s.MQSC("DISPLAY CONN(*) WHERE(CHANNEL EQ "+rig.Channel+")"),
		-1)
	return slices.Sorted(slices.Values(ids))
}

func TestRotationUnderLoad(t *testing.T) {
	s := newSite(t)
	tr := traffic.Start(t, s.Group, 1, traffic.Light)
	var events atomic.Int64
	tr.Connect(func(client.Event) { events.Add(1) })
	tr.AwaitWork(3)
	connections, elections := s.connections(), len(s.active.Status(t.Context()).Elections)
	replica := s.Others(s.active)[0]
	step := func(takeUp func()) {
		t.Helper()
		takeUp()
		s.hasTakenUp()
		tr.AwaitWork(3)
	}
	refresh := func() { s.MQSC("REFRESH SECURITY TYPE(SSL)") }

	s.onEvery("renew", "--ca", s.oldCA)
	step(refresh)
	s.onEvery("renew", "--ca", s.oldCA)
	step(s.hangUp)

	mismatch := func(stem string) {
		r, err := pki.Open(stem, "")
		check(t, err)
		r.Personal[0].Key, err = pki.NewKey(false)
		check(t, err)
		content, err := pki.Encode(r.Items())
		check(t, errors.Join(err, os.WriteFile(r.Path, content, 0o600)))
	}
	s.refuses(s.active, mismatch, "does not match any certificate")
	s.refuses(replica, mismatch, "does not match any certificate")
	s.refuses(s.active, func(stem string) { troikaTLS(t, "renew", stem, "--ca", s.newCA) },
		"must trust a new authority before")

	stale := filepath.Join(t.TempDir(), "stale")
	troikaTLS(t, "issue", stale, "--ca", s.oldCA, "--client", "app")
	troikaTLS(t, "import", stale, s.newCA+".crt")
	s.onEvery("import", s.newCA+".crt")
	step(refresh)
	s.onEvery("renew", "--ca", s.newCA)
	step(s.hangUp)
	s.onEvery("remove", "--trusted", s.oldCA+".crt")
	step(refresh)

	if now := s.connections(); len(connections) != 7 || !slices.Equal(connections, now) || events.Load() != 0 {
		t.Errorf("the connections %v have become %v, with %d events", connections, now, events.Load())
	}
	if status := s.active.Status(t.Context()); elections == 0 || len(status.Elections) != elections || status.Quorum != 3 {
		t.Errorf("%d elections have become %+v, with a quorum of %d", elections, status.Elections, status.Quorum)
	}
	if _, err := connect(t, s.Group, client.Options{Channel: rig.Channel,
		KeyRepository: client.KeyRepository{Path: stale}}); !errors.Is(err, client.ErrTLS) {
		t.Errorf("a certificate from the old authority gives %v", err)
	}
	if _, err := connect(t, s.Group, client.Options{Channel: rig.Channel, ConnName: replica.ConnName()}); !errors.Is(err,
		client.ErrStandby) {
		t.Errorf("a replica gives a TLS client %v", err)
	}

	// The survivors and the applications all began under the old authority.
	s.active.Kill()
	tr.AwaitWork(3)
	history := s.Active().Status(t.Context()).Elections
	contains(t, history[len(history)-1].Reason, "process") // and not a timeout
	s.active.Start()
	s.Settled()
	tr.Check()
}
