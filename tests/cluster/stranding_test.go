package cluster

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
)

// The answer to QM2's question comes by the channel that carries the message which raised it.
func TestAMessageFromTheOnlyRepositoryDoesNotHoldUpItsAnswer(t *testing.T) {
	t.Parallel()
	full, gateway := start(t, "QM1"), start(t, "QM2")
	full.MQSC("ALTER QMGR REPOS(C)\nDEFINE QLOCAL(Q) CLUSTER(C)")
	full.join("C", full)
	gateway.join("C", full)
	gateway.MQSC("DEFINE QALIAS(A) TARGET(Q) CLUSTER(C)")
	full.knows("A", 1)
	gateway.drained()
	gateway.shows("DISPLAY CLUSQMGR(QM1)", 1, "STATUS(RUNNING)")
	full.warm(gateway)
	full.drained()
	full.send(full.open("A", client.BindOnOpen), 3)
	if got := bodies(full.take("Q", 3)); got != "0 1 2" {
		t.Errorf("Q has %q", got)
	}
}

func TestDeletingAStoppedSenderGivesItsMemberWorkAgain(t *testing.T) {
	t.Parallel()
	members := form(t, 2)
	from, to := members[0], members[1]
	from.warm(to)
	from.pause("C.QM2")
	from.MQSC("DELETE CHANNEL(C.QM2)")
	from.shows("DISPLAY CLUSQMGR(QM2)", 0, "STATUS(STOPPED)")
}

func TestARestoredMemberReroutesNothingThatMayHaveArrived(t *testing.T) {
	t.Parallel()
	members := form(t, 2)
	from, to := members[0], members[1]
	to.MQSC("DEFINE QLOCAL(Q) CLUSTER(C)")
	from.knows("Q", 1)
	from.drained()
	from.pause("C.QM2")
	from.send(from.open("Q", client.BindNotFixed), 1)
	host, file := from.Instances[0], filepath.Join(t.TempDir(), "backup")
	host.Run("", "backup", from.Name, file)
	from.MQSC("START CHANNEL(C.QM2)")
	to.take("Q", 1)

	from.kill()
	host.Run("", "dltmqm", from.Name)
	host.Run("", "restore", "-p", strconv.Itoa(host.Port), file)
	host.Start()
	from.Active()
	host.Run("", "release", from.Name)
	from.connect()
	from.MQSC("DEFINE QLOCAL(Q) CLUSTER(C)\nSTART CHANNEL(C.QM2)")
	from.shows("DISPLAY CHSTATUS(C.QM2) ALL", 1, "AMQ9526E")

	// A message that leaves a later channel in the alphabet shows that this one has had its turn.
	third := start(t, "QM3")
	from.join("D", from)
	from.MQSC("DEFINE NAMELIST(BOTH) NAMES(C,D)\nALTER QMGR REPOS(' ') REPOSNL(BOTH)")
	third.join("D", from)
	third.MQSC("DEFINE QLOCAL(LATER) CLUSTER(D)")
	from.knows("LATER", 1)
	from.shows("DISPLAY CLUSQMGR(QM3)", 1, "STATUS(RUNNING)")
	from.MQSC("STOP CHANNEL(D.QM3)")
	from.shows("DISPLAY CHSTATUS(D.QM3)", 1, "STATUS(STOPPED)")
	from.send(from.open("LATER", client.BindNotFixed), 1)
	from.MQSC("DEFINE QLOCAL(LATER) CLUSTER(D)")
	from.take("LATER", 1)
	if from.depth("Q") != 0 {
		t.Fatal("a message that QM2 has had was re-routed")
	}

	from.MQSC("STOP CHANNEL(C.QM2)\nRESET CHANNEL(C.QM2)")
	from.take("Q", 1)
}

// The channel to QM2 has carried nothing since the backup, so its sequence numbers agree.
func TestARestoredMemberHoldsWhatMayHaveBeenReroutedUntilItsChannelIsReset(t *testing.T) {
	t.Parallel()
	members := form(t, 2)
	from, to := members[0], members[1]
	to.MQSC("DEFINE QLOCAL(Q) CLUSTER(C)")
	from.knows("Q", 1)
	from.drained()
	from.pause("C.QM2")
	q := from.open("Q", client.BindNotFixed)
	_, err := q.Put(t.Context(), text("rerouted"), client.PutOptions{})
	from.check(err)
	from.put("Q", "QM2", text("bound"))
	host, file := from.Instances[0], filepath.Join(t.TempDir(), "backup")
	host.Run("", "backup", from.Name, file)
	from.MQSC("DEFINE QLOCAL(Q) CLUSTER(C)")
	from.take("Q", 1)

	from.kill()
	host.Run("", "dltmqm", from.Name)
	host.Run("", "restore", "-p", strconv.Itoa(host.Port), file)
	host.Start()
	from.Active()
	if output := host.Run("", "release", from.Name); !strings.Contains(output, "Channel 'C.QM2' stays held") {
		t.Errorf("the release says %q", output)
	}
	from.connect()
	from.shows("DISPLAY CHSTATUS(C.QM2)", 1, "TRK9410W")
	from.MQSC("START CHANNEL(C.QM2)")
	from.shows("DISPLAY CHSTATUS(C.QM2)", 1, "QM2 has had none by this channel")
	if depth := to.depth("Q"); depth != 0 {
		t.Fatalf("QM2 has been sent %d messages", depth)
	}

	host.Run("", "dmpmqmsg", "-m", from.Name, "-I", "SYSTEM.CLUSTER.TRANSMIT.QUEUE", "-g", fmt.Sprintf("c%-24s", "C.QM2"),
		"-s", "rerouted", "-f", file+".dump")
	from.MQSC("RESET CHANNEL(C.QM2)")
	from.put("Q", "QM2", text("new"))
	if got := bodies(to.take("Q", 2)); got != "bound new" {
		t.Errorf("Q has %q", got)
	}
}
