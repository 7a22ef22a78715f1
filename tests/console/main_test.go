// Package console tests troika status, troika diag and the web console against real instances. The
// tests that drive a browser are behind the tag "console".
package console

import (
	"os"
	"slices"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, g *rig.Group, application string) *client.Conn {
	t.Helper()
	conn, err := client.Connect(t.Context(), g.Name,
		client.Options{ConnName: g.ConnName(), Channel: localgroup.Channel, AppName: application})
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func put(t *testing.T, conn *client.Conn, queue string, messages ...*client.Message) {
	t.Helper()
	q, err := conn.Open(t.Context(), queue, client.OpenOptions{Output: true})
	check(t, err)
	for _, m := range messages {
		_, err = q.Put(t.Context(), m, client.PutOptions{})
		check(t, err)
	}
}

func text(body string) *client.Message {
	return &client.Message{Body: []byte(body), Persistence: client.Persistent}
}

func copies(n int, m *client.Message) []*client.Message {
	return slices.Repeat([]*client.Message{m}, n)
}

// addUser adds a user whose password is its name twice.
func addUser(g *rig.Group, name string, flags ...string) {
	g.Active().Run(name+name+"\n", append(append([]string{"user", "add"}, flags...), g.Name, name)...)
}
