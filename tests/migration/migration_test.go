// Package migration runs the commands of docs/start/migration.md as they are written there. A second Troika
// queue manager stands in for IBM MQ.
package migration

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// The hosts, as the first line of each of the guide's blocks names them.
const (
	ibmHost    = "the IBM MQ host"
	troikaHost = "the Troika host"
	appHost    = "an application's host"
	leftHost   = "a host that IBM MQ has left"
)

const password = "a password of some length"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type block struct{ host, script string }

func guide(t *testing.T) (blocks []block) {
	text, err := os.ReadFile("../../docs/start/migration.md")
	must(t, err)
	for _, found := range regexp.MustCompile("(?ms)^( *)```sh\n *# On ([^\n]*)\n(.*?)^ *```").FindAllStringSubmatch(
		string(text), -1) {
		blocks = append(blocks, block{found[2], strings.ReplaceAll("\n"+found[3], "\n"+found[1], "\n")})
	}
	if written := strings.Count(string(text), "```sh"); len(blocks) != written {
		t.Fatalf("only %d of the guide's %d blocks name their host", len(blocks), written)
	}
	return blocks
}

// An estate is the hosts. Each has its own data root, and all share one working directory.
type estate struct {
	t     *testing.T
	dir   string
	local *strings.Replacer
}

func newEstate(t *testing.T) *estate {
	var pairs []string
	for _, port := range []string{"1414", "5672"} {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer free.Close()
		pairs = append(pairs, port, fmt.Sprint(free.Addr().(*net.TCPAddr).Port))
	}
	e := &estate{t, t.TempDir(), strings.NewReplacer(append(pairs, "mq1.example.com", "127.0.0.1")...)}
	t.Cleanup(func() {
		for _, host := range []string{ibmHost, troikaHost} {
			e.try(host, "endmqm -p QM1")
		}
	})
	return e
}

func (e *estate) root(host string) string {
	return filepath.Join(e.dir, strings.NewReplacer(" ", "-", "'", "").Replace(host))
}

func (e *estate) try(host, script string) (output string, code int) {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-ec", strings.ReplaceAll(e.local.Replace(script), "/var/mqm", e.root(host)))
	cmd.Dir, cmd.Stdin = e.dir, strings.NewReader(password+"\n")
	cmd.Env = append(os.Environ(), "PATH="+rig.BinDir(e.t)+":"+os.Getenv("PATH"), layout.RootVariable+"="+e.root(host),
		"MQKEYRPWD="+password)
	text, err := cmd.CombinedOutput()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return string(text), exit.ExitCode()
	}
	must(e.t, err)
	return string(text), 0
}

func (e *estate) run(host, script string) string {
	e.t.Helper()
	output, code := e.try(host, script)
	if code != 0 {
		e.t.Fatalf("on %s, this exits %d:\n%s\n%s", host, code, script, output)
	}
	return output
}

// writeKeyStores leaves what runmqakm would.
func (e *estate) writeKeyStores() {
	authority := pkitest.New(e.t, "Example authority")
	for file, name := range map[string]string{"key.p12": "QM1", "app.p12": "orders"} {
		template := &x509.Certificate{}
		template.Subject.CommonName = name
		personal := authority.Issue(template)
		store, err := pkcs12.Modern.Encode(personal.Key, personal.Certificate,
			[]*x509.Certificate{authority.Certificate}, password)
		must(e.t, err)
		must(e.t, os.WriteFile(filepath.Join(e.dir, file), store, 0o600))
	}
}

const production = `crtmqm -lf 64 QM1; strmqm QM1
runmqsc QM1 <<'END'
DEFINE QLOCAL(APP.ORDERS) DEFPSIST(YES)
DEFINE QLOCAL('APP/replies') DEFPSIST(YES)
DEFINE CHANNEL(APP.SVRCONN) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS12_OR_HIGHER) SSLCAUTH(REQUIRED)
DEFINE CHANNEL(APP.SVRCONN) CHLTYPE(CLNTCONN) SSLCIPH(ANY_TLS12_OR_HIGHER) QMNAME(QM1) CONNAME('ibm1.example.com(1414)')
SET CHLAUTH(APP.SVRCONN) TYPE(SSLPEERMAP) SSLPEER('CN=orders') MCAUSER('orders')
SET AUTHREC OBJTYPE(QMGR) GROUP('apps') AUTHADD(CONNECT,INQ)
SET AUTHREC PROFILE('APP.**') OBJTYPE(QUEUE) GROUP('apps') AUTHADD(PUT,GET)
END
printf 'first\nsecond\nthird\n' | amqsput APP.ORDERS QM1
echo reply | amqsput APP/replies QM1`

// browse prints every message with its descriptor.
const browse = "for queue in APP.ORDERS APP/replies; do dmpmqmsg -q -m QM1 -i $queue -f stdout -d aH; done"

func TestTheGuideMovesAQueueManagerThereAndBack(t *testing.T) {
	e := newEstate(t)
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", rig.BinDir(t),
		"../../cmd/troika-tls").CombinedOutput(); err != nil {
		t.Fatalf("building troika-tls: %v\n%s", err, output)
	}
	e.writeKeyStores()
	e.run(ibmHost, production)
	queued, cutOver := e.run(ibmHost, browse), false
	for _, b := range guide(t) {
		if b.host == leftHost {
			continue
		}
		e.run(b.host, b.script)
		if !strings.Contains(b.script, "after-cut-over") {
			continue
		}
		if arrived := e.run(troikaHost, browse); arrived != queued || !strings.Contains(arrived, "third") {
			t.Fatalf("these were queued:\n%s\nand these have arrived:\n%s", queued, arrived)
		}
		// Work goes on at Troika: one message is processed, and another comes.
		e.run(troikaHost, "dmpmqmsg -m QM1 -I APP.ORDERS -r 1 -f stdout")
		e.run(appHost, "echo fourth | MQCCDTURL=$PWD/ccdt.json MQSSLKEYR=$PWD/app amqsputc APP.ORDERS QM1")
		queued, cutOver = e.run(troikaHost, browse), true
	}
	back := e.run(ibmHost, browse)
	if !cutOver || back != queued || strings.Contains(back, "first") || !strings.Contains(back, "fourth") {
		t.Fatalf("these were queued:\n%s\nand these have come back:\n%s", queued, back)
	}
}

// contents maps every path below a directory to what it holds.
func contents(t *testing.T, root string) map[string]string {
	all := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(filepath.Join(root, path)) // A directory has none.
		all[path] = string(content)
		return err
	}))
	return all
}

func TestWhatIBMHasLeftIsRecognisedAndUntouched(t *testing.T) {
	const stanza = "QueueManager:\n   Name=QM1\n   Prefix=/var/mqm\n   Directory=QM1\n"
	for name, files := range map[string]map[string]string{
		"the usual layout": {
			"mqs.ini": stanza, "qmgrs/QM1/qm.ini": "Log:\n   LogType=CIRCULAR\n",
			"log/QM1/amqhlctl.lfh": "control", "log/QM1/active/S0000000.LOG": "extent",
		},
		"a log elsewhere": {"mqs.ini": stanza, "qmgrs/QM1/qm.ini": "Log:\n   LogPath=/logs/QM1/\n",
			"qmgrs/QM1/amqalchk.fil": "checkpoint"},
		"shared storage": {"mqs.ini": stanza + "   DataPath=ROOT/share/QM1\n", "share/QM1/qm.ini": "Log:\n",
			"share/QM1/qmstatus.ini": "status"},
		"another prefix": {"mqs.ini": "QueueManager:\n   Name=QM1\n   Prefix=ROOT/ha\n   Directory=QM1\n",
			"ha/qmgrs/QM1/amqalchk.fil": "checkpoint", "sockets/QM1/socket": ""},
		"another directory": {"mqs.ini": "QueueManager:\n   Name=QM1\n   Prefix=ROOT\n   Directory=QM1.000\n",
			"qmgrs/QM1.000/amqalchk.fil": "checkpoint"},
		"a data path below the root": {"mqs.ini": stanza + "   DataPath=ROOT/qmgrs/QM1\n",
			"qmgrs/QM1/amqalchk.fil": "checkpoint", "sockets/QM1/socket": ""},
		"storage that is not mounted": {"mqs.ini": stanza + "   DataPath=ROOT/share/QM1\n",
			"sockets/@SYSTEM/socket": "", "sockets/QM1/socket": ""},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t)
			root := e.root(leftHost)
			for path, content := range files {
				must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o755))
				must(t, os.WriteFile(filepath.Join(root, path), []byte(strings.ReplaceAll(content, "ROOT", root)), 0o644))
			}
			before := contents(t, root)
			e.run(troikaHost, "crtmqm -lf 64 QM1; troika backup QM1 backup")
			for _, command := range []string{
				"strmqm QM1", "troika run QM1", "dltmqm QM1", "rmvmqinf QM1", "crtmqm QM1", "crtmqm QM2",
				"troika verify QM1", "troika doctor QM1", "troika backup QM1 other", "troika restore backup",
			} {
				output, code := e.try(leftHost, command)
				if code != 16 || !strings.Contains(output, "was made by IBM MQ") || !strings.Contains(output, "migration.md") ||
					strings.Contains(output, "dltmqm") {
					t.Errorf("%s exits %d:\n%s", command, code, output)
				}
			}
			if output := e.run(leftHost, "dspmq"); !strings.Contains(output, "STATUS(Status not available)") ||
				!strings.Contains(output, "migration.md") {
				t.Errorf("dspmq prints:\n%s", output)
			}
			for _, b := range guide(t) {
				if b.host == leftHost {
					e.run(leftHost, b.script)
				}
			}
			e.run(leftHost, "crtmqm -lf 64 QM1; troika verify QM1")
			if after := contents(t, root+".ibm"); !maps.Equal(before, after) {
				t.Errorf("IBM's files were\n%q\nand are\n%q", before, after)
			}
		})
	}
}
