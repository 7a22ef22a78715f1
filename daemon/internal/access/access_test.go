package access

import (
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig/wait"
)

// definitions is a queue manager that is nothing else.
type definitions map[catalog.Key]*catalog.Object

func (d definitions) Name() string                           { return "QM1" }
func (d definitions) Object(key catalog.Key) *catalog.Object { return d[key] }
func (d definitions) Objects(family catalog.Family) []*catalog.Object {
	return slices.DeleteFunc(slices.Collect(maps.Values(d)),
		func(o *catalog.Object) bool { return o.Key().Family != family })
}

// A site is a new queue manager with the stored users app, in group apps, and admin, in group mqm.
type site struct {
	*testing.T
	*Guard
	objects definitions
	log     []string
}

func newSite(t *testing.T, commands ...string) *site {
	s := &site{T: t, objects: definitions{}}
	for _, o := range catalog.Defaults("QM1") {
		s.objects[o.Key()] = o
	}
	s.Guard = NewGuard(s.objects, t.TempDir())
	s.passwords.fits = func(password, hash string) bool { return password == hash }
	s.store(catalog.New(catalog.User, "app").WithPasswordHash("right").WithGroups([]string{"apps"}))
	s.store(catalog.New(catalog.User, "admin").WithPasswordHash("right").WithGroups([]string{"mqm"}))
	s.run(commands...)
	if err := s.Refresh(); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *site) store(o *catalog.Object) {
	s.objects[o.Key()] = o
	s.Changed(o.Key())
}

func (s *site) remove(key catalog.Key) {
	delete(s.objects, key)
	s.Changed(key)
}

// run stores what each command sets. A record replaces the one before it.
func (s *site) run(commands ...string) {
	s.Helper()
	for _, text := range commands {
		c, err := mqsc.Parse(text)
		if err != nil {
			s.Fatalf("%s: %v", text, err.Result().Lines())
		}
		switch c.Object {
		case "CHLAUTH":
			c.Attrs["TYPE"] = c.Options["TYPE"]
			if r := catalog.NewRule(c.Name, c.Attrs); c.Option("ACTION") == "REMOVE" {
				s.remove(r.Key())
			} else {
				s.store(r)
			}
		case "AUTHREC":
			kind, profile := principal, c.Option("PROFILE")
			if c.Option(group) != "" {
				kind = group
			}
			if c.Option("OBJTYPE") == "QMGR" {
				profile = "self"
			}
			s.store(
				catalog.NewGrant(c.Option("OBJTYPE"), profile, kind, c.Option(kind)).With("AUTHLIST", c.Options["AUTHADD"]...))
		case "QMGR":
			s.store(s.objects[catalog.QMgr.Key("QM1")].WithAll(c.Attrs))
		default:
			s.store(s.objects[c.Types[0].Key(c.Name)].WithAll(c.Attrs))
		}
	}
}

func (s *site) report(message string, attributes ...any) {
	s.log = append(s.log, fmt.Sprintln(append([]any{message}, attributes...)...))
}

func (s *site) logged(text string) bool { return strings.Contains(strings.Join(s.log, ""), text) }

func partner(channel, address, user, subject string) *Partner {
	name, _ := pki.ParseName(subject)
	issuer, _ := pki.ParseName("CN=Our CA")
	return &Partner{Channel: channel, Address: netip.MustParseAddr(address), User: user, Subject: name, Issuer: issuer,
		TLS: true}
}

func TestWhoAdministers(t *testing.T) {
	const owner = 500
	for _, c := range []struct {
		account account
		want    bool
	}{
		{account{uid: 0, name: "root"}, true},
		{account{uid: owner, name: "500"}, true},
		{account{uid: 1, name: "mqm"}, true},
		{account{uid: 1, name: "operator", groups: []string{"staff", "mqm"}}, true},
		{account{uid: 1, name: "MQM", groups: []string{"root", "mqm2"}}, false},
		{lookUp(4_000_000_000, 4_000_000_000), false},
	} {
		if got := c.account.administers(owner); got != c.want {
			t.Errorf("%+v: administrator %v", c.account, got)
		}
	}
}

func TestANameServiceNamesWhatTheFilesLack(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\ncase $1 in passwd) echo ann:x:$2 ;; group) echo payments:x:$2; exit 2 ;; esac\n"
	if err := os.WriteFile(filepath.Join(dir, "getent"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	wait.Until(t, "the account has its names", func() bool { // a slow answer is not waited for
		a := lookUp(4_000_000_001, 4_000_000_002, 4_000_000_003)
		return a.name == "ann" && a.number == "4000000001" &&
			slices.Equal(a.groups, []string{"4000000002", "4000000003", "payments"})
	})
}
