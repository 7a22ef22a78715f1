//go:build samples

package e2e

import (
	"net"
	"os"
	"testing"
)

func TestSamples(t *testing.T) {
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, link := range interfaces {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the samples name other people's hosts, and %s could reach them: run \"make samples\"", link.Name)
		}
	}
	runScripts(t, "testdata/samples", "SAMPLES="+os.Getenv("TROIKA_SAMPLES"))
}
