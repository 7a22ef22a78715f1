package client

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

func TestItImportsNothingOfTheServer(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}",
		".").Output()
	if err != nil {
		t.Fatal(err)
	}
	allowed := []string{"client", "internal/mqi", "internal/mq", "internal/header", "internal/wire", "internal/config",
		"internal/layout", "internal/mqsc", "internal/catalog", "internal/version", "internal/pki",
		"internal/pki/internal/keystore", "internal/ccdt", "internal/ccsid", "internal/topic", "internal/argv",
		"internal/typographic", "internal/cmqc", "internal/pcf"}
	for path := range strings.FieldsSeq(string(out)) {
		outside := path == "golang.org/x/sys/unix" || strings.HasPrefix(path, "golang.org/x/crypto/") ||
			strings.HasPrefix(path, "golang.org/x/text/")
		if !slices.Contains(allowed, strings.TrimPrefix(path, "github.com/troika-mq/troika/")) && !outside {
			t.Errorf("the library imports %s", path)
		}
	}
}

func TestAMessageThatTheWireWouldAlterIsRefused(t *testing.T) {
	for want, m := range map[mq.Reason]Message{
		mq.PriorityError:     {Priority: new(-1)},
		mq.PersistenceError:  {Persistence: 3},
		mq.ExpiryError:       {Expiry: -time.Second},
		mq.MDError:           {Format: "NINEBYTES"},
		mq.PropertyNameError: {Properties: map[string]any{"two words": 1}},
		mq.PropertyTypeError: {Properties: map[string]any{"size": uint64(1)}},
	} {
		if _, err := m.encode(new(mq.Descriptor), SetAllContext); ReasonOf(err) != Reason(want) {
			t.Errorf("%+v: %v", m, err)
		}
	}
	var d mq.Descriptor
	if _, err := (&Message{Expiry: time.Nanosecond}).encode(&d, DefaultContext); err != nil || d.Expiry != 1 {
		t.Errorf("the shortest expiry became %d: %v", d.Expiry, err)
	}
}
