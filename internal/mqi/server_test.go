package mqi_test

import (
	"errors"
	"os"
	"testing"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func TestAMoveChecksTheMembersName(t *testing.T) {
	group := rig.Start(t, rig.Options{Single: true})
	opts := mqi.Options{Process: config.Process{Variables: map[string]string{"MQSERVER": group.MQServer()}}}
	for to, want := range map[[2]string]error{
		{"QM1", ""}: nil, {"QM2", ""}: mq.QMgrNameError, {"", "127.0.0.1(0)"}: mqi.ErrNotInTable,
	} {
		if err := mqi.FindMember(t.Context(), opts, to[0], to[1]); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", to, err, want)
		}
	}
}
