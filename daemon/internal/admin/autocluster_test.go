package admin

import (
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
)

func TestASenderTakesItsNameFromTheReceiver(t *testing.T) {
	for _, c := range []struct{ receiver, qmgr, want string }{
		{"UNICLUS_QM1", "QM1", "UNICLUS_REPO"},
		{"UNI.UNICLUS", "UNI", "REPO.UNICLUS"},
		{"TO.UNI", "UNI", "TO.REPO"},
		{"TO.ME", "QM1", "use +QMNAME+"},
		{"A.VERY.LONG.NAME.QM1", "QM1", "over 20 characters"},
	} {
		receiver := catalog.New(catalog.ClusterReceiver, c.receiver).With("SHORTTMR", "5").With("CONNAME", "here")
		sender, err := senderTo(config.Repository{Name: "REPO", ConnName: "there"}, receiver, c.qmgr, "UNICLUS")
		if err != nil && !strings.Contains(err.Error(), c.want) ||
			err == nil && (sender.Name() != c.want || sender.Text("CONNAME") != "there" || sender.Int("SHORTTMR") != 5) {
			t.Errorf("%s of %s: %v, %v", c.receiver, c.qmgr, sender, err)
		}
	}
}
