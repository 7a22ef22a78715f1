package servercmd

import (
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

func TestANewHostIsToldOfTheCertificateThatItNeeds(t *testing.T) {
	for _, tls := range []*config.TLS{nil, {}} {
		settings := &config.QueueManager{NativeHA: &config.NativeHA{TLS: tls}}
		script := newHostScript(layout.QueueManager{Name: "QM1", Directory: "QM1"}, settings, "athos")
		if strings.Contains(script, "KeyRepository") != (tls != nil) {
			t.Errorf("with TLS %v, the script is\n%s", tls, script)
		}
	}
}
