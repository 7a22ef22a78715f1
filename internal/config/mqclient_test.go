package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/layout"
)

const clientText = `channels:
  defrecon = qmgr
  MQReconnectTimeout=90
  ReconDelay=(1000,200) (2000, 0)
SSL:
  OutboundSNI=hostname
ApplicationDefaults:
  Type=ReqRep
  BalanceTimeout=Never
Application:
  Name=Pay Roll
  BalanceTimeout=030
  BalanceOptions=IgnTrans
`

func loadClientText(t *testing.T, text string) (*Client, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "c.ini")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("MQCLNTCF", path)
	return LoadClient(Process{}, "")
}

func TestClientSettings(t *testing.T) {
	c, err := loadClientText(t, "\ufeff"+strings.ReplaceAll(clientText, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	got := []any{c.Reconnect, c.ReconnectTimeout, c.ReconnectDelays, c.HostInSNI, c.Balancing("Pay Roll"),
		c.Balancing("other")}
	want := []any{ReconnectQMgr, 90 * time.Second,
		[]Delay{{time.Second, 200 * time.Millisecond}, {2 * time.Second, 0}}, true,
		Balancing{"REQREP", "30", "IGNTRANS"}, Balancing{"REQREP", "NEVER", ""}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestClientFaultsNameTheirLine(t *testing.T) {
	for _, c := range [][3]string{
		{"qmgr", "maybe", "line 2: DefRecon"},
		{"=90", "=-1", "line 3: MQReconnectTimeout"},
		{"MQReconnectTimeout=90", "ServerConnectionParms=APP/host", "line 3: ServerConnectionParms"},
		{"(2000, 0)", "2000", "line 4: ReconDelay"},
		{"OutboundSNI=hostname", "SSLFipsRequired=Yes", "line 6: SSLFipsRequired in SSL is refused"},
		{"Name=Pay Roll", "", "line 10: this Application has no Name"},
		{"030", "soon", "line 12: BalanceTimeout"},
	} {
		if _, err := loadClientText(t, strings.Replace(clientText, c[0], c[1], 1)); err == nil ||
			!strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}

func TestWhereTheClientsFileIsFound(t *testing.T) {
	home, root, work, named := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("MQCLNTCF", "")
	t.Chdir(work)
	for _, dir := range []string{home, root, work, named} {
		path := filepath.Join(dir, "mqclient.ini")
		if dir == named {
			t.Setenv("MQCLNTCF", path)
			if _, err := LoadClient(Process{}, layout.Root(root)); err == nil {
				t.Error("a missing MQCLNTCF is passed over")
			}
		}
		if err := os.WriteFile(path, []byte("Channels:\nChannelDefinitionDirectory="+dir), 0o600); err != nil {
			t.Fatal(err)
		}
		if c, err := LoadClient(Process{}, layout.Root(root)); err != nil || c.TableDir != dir {
			t.Errorf("got %+v, %v; want the file of %s", c, err, dir)
		}
	}
}

func FuzzClient(f *testing.F) {
	f.Add(clientText)
	f.Fuzz(func(t *testing.T, text string) {
		_, findings := CheckIni("mqclient.ini", []byte(text))
		for _, finding := range findings {
			if finding.Message == "" {
				t.Errorf("%+v", finding)
			}
		}
	})
}

func FuzzParseServer(f *testing.F) {
	f.Add("APP/TCP/a(1),b")
	f.Fuzz(func(t *testing.T, server string) {
		if channel, addresses, err := ParseServer(server); err == nil &&
			(!strings.Contains(server, channel) || len(addresses) == 0) {
			t.Fatalf("%q, %q", channel, addresses)
		}
	})
}
