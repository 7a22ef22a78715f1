package doctor

import (
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/catalog"
)

func TestStoredValuesThatAreNowRefusedAreNamed(t *testing.T) {
	var s Survey
	s.checkAttributes(append(catalog.Defaults("QM1"),
		catalog.New(catalog.QLocal, "QUIET").With("MAXFSIZE", "20"),
		catalog.New(catalog.QLocal, "ORDERS").With("CUSTOM", "CAPEXPRY(600)"),
		catalog.New(catalog.QMgr, "QM1").With("INITKEY", "secret")))
	if len(s.Findings) != 2 || !strings.HasPrefix(s.Findings[0].Problem, "QLOCAL(ORDERS) has CUSTOM(CAPEXPRY(600))") ||
		!strings.Contains(s.Findings[0].Remedy, "CUSTOM(' ')") ||
		s.Findings[0].Advice || strings.Contains(s.Findings[1].Problem, "secret") {
		t.Errorf("got %+v", s.Findings)
	}
}
