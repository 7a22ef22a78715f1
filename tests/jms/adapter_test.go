//go:build jms

package jms

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

// tableOfMembers writes a channel table in which each member has an entry of its own, and one for the group.
func tableOfMembers(t *testing.T, members ...*rig.Group) string {
	type object = map[string]any
	var channels []object
	for _, member := range members {
		for _, name := range []string{member.Name, localgroup.ClusterName} {
			channels = append(channels, object{"name": rig.Channel, "type": "clientConnection",
				"clientConnection": object{"queueManager": name,
					"connection": []object{{"host": "127.0.0.1", "port": member.Instances[0].Port}}}})
		}
	}
	path := filepath.Join(t.TempDir(), "ccdt.json")
	check(t, os.WriteFile(path, must(json.Marshal(object{"channel": channels})), 0o600))
	return path
}

// The cases play the application server, and run on the jars that are in the archive.
func TestResourceAdapter(t *testing.T) {
	dir := t.TempDir()
	unpack := command(t, "jar", "-xf", jar("troika-ra.rar"))
	unpack.Dir = dir
	check(t, unpack.Run())
	classPath := dir + ":" + dir + "/*:" + programs()
	compile(dir, classPath, must(filepath.Glob("adapter/*.java"))...)

	u := rig.CreateUniform(t, rig.UniformOptions{Options: rig.Options{Single: true}, Members: 3,
		MQSC: "DEFINE QLOCAL(EVERYWHERE) REPLACE\n"})
	u.Members[0].Start()
	u.Members[1].Start()
	t.Setenv("TABLE_OF_MEMBERS", tableOfMembers(t, u.Members[:2]...))
	t.Setenv("TABLE_WITH_ONE_DOWN", tableOfMembers(t, u.Members...))
	t.Setenv("TABLE_OF_THE_GROUP", u.Table)
	junit(t, u.Members[0], classPath, "InboundCases", "OutboundCases", "RecoveryCases")
}
