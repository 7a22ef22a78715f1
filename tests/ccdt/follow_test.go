package ccdt

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ccdt"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/tests/rig"
)

func TestOneQueueManagerByTable(t *testing.T) {
	g := member(t, "QM1")
	good := entry(t, g, 1)

	t.Run("a name is checked and a group is not", func(t *testing.T) {
		path := table(t, good)
		for name, want := range map[string]string{"G": `is queue manager "QM1"`, "QM1": `the table has "G"`} {
			if _, err := client.Connect(patient(t), name, client.Options{CCDTURL: path}); !errors.Is(err,
				client.ErrQueueManagerName) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gives %v, want %s", name, err, want)
			}
		}
	})
	t.Run("entries that fail are passed over", func(t *testing.T) {
		unknown, secure, mute := entry(t, g, 0), entry(t, g, 0), entry(t, g, 0)
		unknown.Name, secure.TLS, mute.Addresses = "A.UNKNOWN", &ccdt.TLS{CipherSpec: "ANY"}, nil
		// Tried one after another, these would outlast the test's patience.
		for range 30 {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			check(t, err)
			defer listener.Close()
			mute.Addresses = append(mute.Addresses, listener.Addr().String())
		}
		connect(t, "*G", client.Options{CCDTURL: table(t, unknown, secure, mute, good)})
		if _, err := client.Connect(patient(t), "*G", client.Options{CCDTURL: table(t, secure)}); !errors.Is(err,
			client.ErrKeyRepository) {
			t.Errorf("an entry with TLS, and no key repository, gives %v", err)
		}
	})
	t.Run("a bad table names its fault", func(t *testing.T) {
		path := table(t, good)
		connect(t, "*G", client.Options{CCDTURL: path})
		data, err := os.ReadFile(path)
		check(t, err)
		for text, want := range map[string]string{
			"AMQR\x00": "binary channel table", "{\n\n]": "line 3: this is not JSON",
			strings.Replace(string(data), `"type"`, `"exits": {"security": {"name": "x"}}, "type"`,
				1): "line 5: exits.security.name is refused",
		} {
			check(t, os.WriteFile(path, []byte(text), 0o600))
			if _, err := client.Connect(patient(t), "*G", client.Options{CCDTURL: path}); !errors.Is(err,
				client.ErrChannelTable) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	})
	t.Run("mqclient.ini names a table on a web server", func(t *testing.T) {
		good.Heartbeat = 4321
		server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(table(t, good)))))
		defer server.Close()
		t.Chdir(t.TempDir())
		t.Setenv("MQAPPLNAME", "Pay Roll")
		check(t, os.WriteFile("mqclient.ini",
			[]byte("CHANNELS:\n ChannelDefinitionDirectory="+server.URL+"\n ChannelDefinitionFile=ccdt.json\n"), 0o600))
		connect(t, "*G", client.Options{})
		if status := g.MQSC("DISPLAY CHSTATUS(*) ALL"); !strings.Contains(status, "HBINT(4321)") ||
			!strings.Contains(status, "(Pay Roll)") {
			t.Error(status)
		}
	})
}

func TestReconnectionInAGroup(t *testing.T) {
	first, second := member(t, "QM1"), member(t, "QM2")
	first.MQSC("DEFINE QLOCAL(MOVED)")
	type watched struct {
		*client.Conn
		attempts atomic.Int32
	}
	// Each table has only the first queue manager, until that is gone.
	var paths []string
	start := func(mode config.DefRecon, asked client.ReconnectMode) *watched {
		w, e := new(watched), entry(t, first, 1)
		e.Reconnect = mode
		paths = append(paths, table(t, e))
		w.Conn = connect(t, "*G",
			client.Options{CCDTURL: paths[len(paths)-1], Reconnect: asked, OnEvent: func(client.Event) { w.attempts.Add(1) }})
		return w
	}
	roaming, insisting := start(config.ReconnectYes, 0), start(config.ReconnectNo, client.ReconnectAny)
	faithful := start(config.ReconnectQMgr, 0)
	off := []*watched{start(config.ReconnectNo, 0), start(config.ReconnectDisabled, client.ReconnectAny)}
	first.Instances[0].Kill()
	for _, w := range off {
		if _, err := w.Open(patient(t), "Q", client.OpenOptions{Output: true}); !errors.Is(err, client.ErrConnectionBroken) {
			t.Errorf("with reconnection off: %v", err)
		}
	}
	rig.Eventually(t, "the search is under way", func() bool { return roaming.attempts.Load() > 2 })
	for _, path := range paths {
		write(t, path, entry(t, first, 1), entry(t, second, 0))
	}
	rig.Eventually(t, "the changed table is followed",
		func() bool { return roaming.QueueManager() == "QM2" && insisting.QueueManager() == "QM2" })
	first.Start()
	_, err := faithful.Open(patient(t), "MOVED", client.OpenOptions{Output: true})
	if err != nil || faithful.QueueManager() != "QM1" {
		t.Errorf("with DEFRECON(QMGR): %s, %v", faithful.QueueManager(), err)
	}
}

func TestTheMoverRidesOutAFailover(t *testing.T) {
	const messages = 300
	g := rig.Start(t,
		rig.Options{CreateFlags: []string{"-lf", "64"}, Ini: "NativeHALocalInstance:\n   HeartbeatTimeout=2000\n"})
	g.MQSC("DEFINE QLOCAL(IN) DEFPSIST(YES)\nDEFINE QLOCAL(OUT) DEFPSIST(YES)")
	path := filepath.Join(t.TempDir(), "ccdt.json")
	g.Instances[0].Run("", "ccdt", "generate", "--channel", rig.Channel, "-o", path, "QM1="+g.ConnName())
	conn := connect(t, "QM1", client.Options{CCDTURL: path})
	in, err := conn.Open(patient(t), "IN", client.OpenOptions{Output: true})
	check(t, err)
	out, err := conn.Open(patient(t), "OUT", client.OpenOptions{Input: true})
	check(t, err)
	for i := range messages {
		_, err := in.Put(patient(t), &client.Message{Body: fmt.Append(nil, i), Properties: map[string]any{"n": int64(i)}},
			client.PutOptions{})
		check(t, err)
	}
	var output bytes.Buffer
	mover := g.Instances[0].Command(t.Context(), "amqsmhac", "-s", "IN", "-t", "OUT", "-m", "QM1")
	mover.Env, mover.Stdout, mover.Stderr = append(mover.Env, "MQSERVER=", "MQCCDTURL="+path), &output, &output
	check(t, mover.Start())
	for i := range messages + 1 {
		m, err := out.Get(patient(t), client.GetOptions{Wait: client.WaitForever})
		check(t, err)
		if string(m.Body) != fmt.Sprint(i) || m.Properties["n"] != int64(i) {
			t.Fatalf("message %d is %s with %v", i, m.Body, m.Properties)
		}
		if i == 0 {
			g.WaitQuorum(3).Kill()
			g.Active()
			// This one can only have been moved after the failover.
			_, err := in.Put(patient(t), &client.Message{Body: fmt.Append(nil, messages),
				Properties: map[string]any{"n": int64(messages)}}, client.PutOptions{})
			check(t, err)
		}
	}
	check(t, mover.Process.Signal(os.Interrupt))
	if err := mover.Wait(); err != nil || !strings.Contains(output.String(), "EVENT : Connection Reconnected") {
		t.Errorf("%v: %s", err, &output)
	}
	if n := depth(t, g, "IN") + depth(t, g, "OUT"); n > 0 {
		t.Errorf("%d messages too many", n)
	}
}
