package tls

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ccdt"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/tests/rig"
)

func TestATablesEntryDecidesOnTLS(t *testing.T) {
	dir := t.TempDir()
	ca, app, path := filepath.Join(dir, "ca"), filepath.Join(dir, "app"), filepath.Join(dir, "ccdt.json")
	g := rig.Create(t, rig.Options{Single: true})
	troikaTLS(t, "ca", ca)
	troikaTLS(t, "issue", app, "--ca", ca, "--client", "app")
	troikaTLS(t, "issue", repository(g.Instances[0]), "--ca", ca, "--qmgr", g.Name)
	g.Start()
	g.MQSC("DEFINE CHANNEL(SECURE) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS12)")
	addresses, err := config.ParseConnName(g.ConnName())
	check(t, err)
	t.Setenv("MQSSLKEYR", app)
	for _, c := range []struct {
		channel string
		tls     *ccdt.TLS
		want    error
	}{
		{rig.Channel, nil, nil},
		{"SECURE", &ccdt.TLS{CipherSpec: "ANY_TLS12_OR_HIGHER", PeerName: "CN=*"}, nil},
		{"SECURE", nil, client.ErrTLS},
		{rig.Channel, &ccdt.TLS{CipherSpec: "ANY"}, client.ErrTLS},
		{"SECURE", &ccdt.TLS{CipherSpec: "ANY_TLS13"}, client.ErrTLS},
		{"SECURE", &ccdt.TLS{CipherSpec: "ANY", PeerName: "CN=another"}, client.ErrPeerName},
		{"SECURE", &ccdt.TLS{CipherSpec: "ANY", Label: "missing"}, client.ErrKeyRepository},
	} {
		check(t, os.WriteFile(path, ccdt.Marshal([]ccdt.Channel{{Name: c.channel, Addresses: addresses, TLS: c.tls}}), 0o600))
		conn, err := client.Connect(t.Context(), "", client.Options{CCDTURL: path})
		if !errors.Is(err, c.want) {
			t.Errorf("%s with %+v: got %v, want %v", c.channel, c.tls, err, c.want)
		}
		if err == nil {
			check(t, conn.Close())
		}
	}
}
