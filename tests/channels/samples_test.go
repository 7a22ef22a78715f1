//go:build samples

package channels

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tools/localgroup"
)

func TestRealSenderAndReceiverScriptsCarryMessages(t *testing.T) {
	port, err := localgroup.ReservePort()
	must(t, err)
	defer port.Release()
	hosts := strings.NewReplacer("<RCVR.QMGR.IP>", "127.0.0.1", "(1414)", fmt.Sprintf("(%d)", port.Number))
	sender, receiver := start(t, "SENDER"), start(t, "RECEIVER")
	for _, s := range []*site{sender, receiver} {
		name := "ibm-messaging__mq-ansible__" + strings.ToLower(s.Name) + "-config.mqsc"
		script, err := os.ReadFile(filepath.Join(os.Getenv("TROIKA_SAMPLES"), "corpus", "mqsc", name))
		must(t, err)
		s.MQSC(hosts.Replace(string(script)))
	}
	sender.put("REMOTE.Q", "1", "2")
	receiver.expect("RCVR.TARGET.Q", "1", "2")
}
