//go:build ldap

package security

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/go-ldap/ldap/v3"

	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

const (
	suffix  = "dc=example,dc=com"
	people  = "ou=people," + suffix
	teams   = "ou=teams," + suffix
	manager = "cn=manager," + suffix
	reader  = "cn=reader," + suffix
)

// slapdConfig takes a bind with a name and no password, and limits an answer as Active Directory does.
const slapdConfig = `include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
include /etc/ldap/schema/inetorgperson.schema
modulepath /usr/lib/ldap
moduleload back_mdb
moduleload memberof
allow bind_anon_dn
sizelimit size.soft=1000 size.hard=1000 size.prtotal=1300
TLSCertificateFile DIR/key.pem
TLSCertificateKeyFile DIR/key.pem
TLSCACertificateFile DIR/ca.pem
TLSVerifyClient allow
database mdb
maxsize 100000000
suffix ` + suffix + `
rootdn ` + manager + `
rootpw manager
directory DIR
index objectClass,uid,mail,member eq
access to attrs=userPassword by anonymous auth by * none
access to * by dn.exact=` + reader + ` read by * none
`

func userDN(name string) string  { return "uid=" + ldap.EscapeDN(name) + "," + people }
func groupDN(name string) string { return "cn=" + ldap.EscapeDN(name) + "," + teams }

func entry(dn string, lines ...string) string {
	return "dn: " + dn + "\n" + strings.Join(lines, "\n") + "\n\n"
}

// person has its passwordOf, and the mail address NAME@example.com.
func person(name string, more ...string) string {
	return entry(userDN(name), append(more, "objectClass: inetOrgPerson", "uid: "+name, "cn: Mx "+name, "sn: "+name,
		"mail: "+name+"@example.com", "userPassword: "+passwordOf(name))...)
}

func team(name string, lines ...string) string {
	return entry(groupDN(name), append(lines, "objectClass: groupOfNames", "cn: "+name)...)
}

// A slapd is a real OpenLDAP server on ports 389 and 636 of one address.
type slapd struct {
	*testing.T
	dir, host string
	authority *pkitest.Authority
	process   *exec.Cmd
}

func startSlapd(t *testing.T, host string, entries ...string) *slapd {
	d := &slapd{T: t, dir: t.TempDir(), host: host, authority: pkitest.New(t, "Directory CA")}
	d.authority.Write(filepath.Join(d.dir, "ca"))
	d.authority.Write(filepath.Join(d.dir, "key"),
		d.authority.Issue(&x509.Certificate{Subject: pkix.Name{CommonName: "ldap"},
			IPAddresses: []net.IP{net.ParseIP(host)}}))
	d.ok(os.WriteFile(d.file("slapd.conf"), []byte(strings.ReplaceAll(slapdConfig, "DIR", d.dir)), 0o600))
	load := exec.Command("/usr/sbin/slapadd", "-q", "-f", d.file("slapd.conf"))
	load.Stdin = strings.NewReader(entry(suffix, "objectClass: domain", "dc: example") +
		entry(people, "objectClass: organizationalUnit", "ou: people") +
		entry(teams, "objectClass: organizationalUnit", "ou: teams") +
		entry(reader, "objectClass: person", "cn: reader", "sn: reader", "userPassword: reader's secret") +
		strings.Join(entries, ""))
	if output, err := load.CombinedOutput(); err != nil {
		t.Fatalf("slapadd, of the package slapd: %v\n%s", err, output)
	}
	t.Cleanup(d.stop)
	d.start()
	return d
}

func (d *slapd) ok(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *slapd) file(name string) string { return filepath.Join(d.dir, name) }

func (d *slapd) start() {
	log, err := os.OpenFile(d.file("log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	d.ok(err)
	defer log.Close()
	d.process = exec.Command("/usr/sbin/slapd", "-d", "stats", "-f", d.file("slapd.conf"),
		"-h", fmt.Sprintf("ldap://%s ldaps://%[1]s", d.host))
	d.process.Stderr, d.process.SysProcAttr = log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	before := d.count("slapd starting")
	d.ok(d.process.Start())
	rig.Eventually(d.T, "slapd has started", func() bool {
		if d.count("slapd stopped") > 0 {
			d.Fatal(d.log())
		}
		conn, err := net.Dial("tcp", d.host+":636")
		return err == nil && conn.Close() == nil && d.count("slapd starting") > before
	})
}

func (d *slapd) stop() {
	if d.process != nil {
		_ = d.process.Process.Kill()
		_ = d.process.Wait() // it says only that it was killed
		d.process = nil
	}
}

func (d *slapd) freeze() { d.ok(d.process.Process.Signal(syscall.SIGSTOP)) }
func (d *slapd) thaw()   { d.ok(d.process.Process.Signal(syscall.SIGCONT)) }

func (d *slapd) log() string {
	content, err := os.ReadFile(d.file("log"))
	d.ok(err)
	return string(content)
}

func (d *slapd) count(text string) int { return strings.Count(d.log(), text) }

// userBinds counts the passwords of people that it has been asked to check.
func (d *slapd) userBinds() int { return d.count(people + `" method=128`) }

// manage returns a connection that may change anything.
func (d *slapd) manage() *ldap.Conn {
	conn, err := ldap.DialURL("ldap://" + d.host)
	d.ok(err)
	d.Cleanup(func() { _ = conn.Close() })
	d.ok(conn.Bind(manager, "manager"))
	return conn
}
