package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFailoverServersAreNeverGuessed(t *testing.T) {
	const group = "NativeHALocalInstance:\n Name=a\nNativeHAInstance:\n Name=a\n ReplicationAddress=athos\n" +
		"NativeHAInstance:\n Name=b\n ReplicationAddress=porthos\nNativeHAInstance:\n Name=c\n ReplicationAddress=aramis\n"
	for _, test := range []struct{ stanza, host, want string }{
		{"", "ATHOS", "[porthos:5673 aramis:5673]"},
		{"", "balancer", "[]"},
		{"AMQPChannel:\n Port=5673\n", "athos", "[]"},
		{"AMQPChannel:\n Name=OTHER\n Port=1\n", "athos", "[porthos:5673 aramis:5673]"},
		{"amqpchannel:\r\n name = APP\r\n FailoverServers=x(1), y\r\n", "balancer", "[x:1 y:5672]"},
		{"AMQPChannel:\n FailoverServers=x(port)\n", "", "FailoverServers"},
		{"AMQPChannel:\n Port=70000\n", "", "from 1 to 65535"},
	} {
		path := filepath.Join(t.TempDir(), "qm.ini")
		if err := os.WriteFile(path, []byte(group+test.stanza), 0o600); err != nil {
			t.Fatal(err)
		}
		qm, err := ReadQueueManager(path)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(qm.AMQPFailoverServers("APP", 5673, test.host))
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%q at %s: got %s, want %s", test.stanza, test.host, got, test.want)
		}
	}
}
