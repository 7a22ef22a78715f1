package channels

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/tests/rig"
)

func TestTheChannelCommands(t *testing.T) {
	t.Parallel()
	a, b := pair(t, "DISCINT(1)")
	a.put("OUT", "1", "2")
	contains(t, a.says("PING CHANNEL(A.B) DATALEN(32768)"), "AMQ8020I")
	contains(t, a.says("DISPLAY CHSTATUS(A.B)"), "AMQ8420I")
	a.do("START CHANNEL(A.B)")
	b.expect("IN", "1", "2")
	a.status("A.B", "AMQ8420I") // after DISCINT
	a.do("ALTER CHANNEL(A.B) CHLTYPE(SDR) DISCINT(0)")
	a.put("OUT", "3")
	b.expect("IN", "3")
	a.status("A.B", "STATUS(RUNNING)", "LSTSEQNO(3)", "RQMNAME(B)", "INDOUBT(NO)")
	for _, command := range []string{"START", "RESET", "DELETE"} {
		contains(t, a.says(command+" CHANNEL(A.B)"), "AMQ9514E")
	}

	b.do("STOP CHANNEL(A.B)")
	a.status("A.B", "STATUS(RETRYING)", "is stopped")
	b.await("DISPLAY CHSTATUS(A.B) SAVED", "RQMNAME(A)", "STATUS(STOPPED)")
	b.do("RESET CHANNEL(A.B) SEQNUM(40)\nSTART CHANNEL(A.B)")
	a.status("A.B", "STATUS(RETRYING)", "AMQ9526E", "expects 40")
	a.do("STOP CHANNEL(A.B)\nRESET CHANNEL(A.B) SEQNUM(700)")
	a.put("OUT", "4")
	a.Instances[0].Stop()
	a.Start()
	a.status("A.B", "STATUS(STOPPED)", "XQMSGSA(1)")
	a.do("START CHANNEL(A.B)")
	b.expect("IN", "4")
	b.await("DISPLAY CHSTATUS(A.B) SAVED ALL", "LSTSEQNO(700)", "RQMNAME(A)", "STATUS(RUNNING)")
	a.await("DISPLAY CHSTATUS(A.B) SAVED", "STATUS(RUNNING)")

	a.do("STOP CHANNEL(A.B) MODE(FORCE)\nALTER CHANNEL(A.B) CHLTYPE(SDR) SEQWRAP(100) SHORTRTY(1) LONGRTY(1) " +
		"LONGTMR(0)\nSTART CHANNEL(A.B)")
	a.status("A.B", "STATUS(STOPPED)", "no retry is left", "SEQWRAP")
	a.await("DISPLAY CHSTATUS(A.B) SAVED", "STATUS(STOPPED)")
	b.await("DISPLAY CHSTATUS(A.B) SAVED", "STATUS(INACTIVE)")
	a.do("DELETE CHANNEL(A.B)")
	contains(t, a.says("DISPLAY CHSTATUS(*) SAVED"), "AMQ8420I")
}

func TestARequesterFetchesFromAServerAndIsCalledBackByASender(t *testing.T) {
	t.Parallel()
	a, b := start(t, "A"), start(t, "B")
	a.do(`DEFINE QLOCAL(B) USAGE(XMITQ)
		DEFINE QREMOTE(OUT) RNAME(IN) RQMNAME(B)
		DEFINE CHANNEL(PULL) CHLTYPE(SVR) XMITQ(B)
		DEFINE CHANNEL(CALL) CHLTYPE(SDR) XMITQ(B) CONNAME('%s')`, b.ConnName())
	b.do(`DEFINE QLOCAL(IN)
		DEFINE CHANNEL(PULL) CHLTYPE(RQSTR) CONNAME('%[1]s')
		DEFINE CHANNEL(CALL) CHLTYPE(RQSTR) CONNAME('%[1]s')
		START CHANNEL(PULL)`, a.ConnName())
	a.put("OUT", "1")
	b.expect("IN", "1")
	a.Instances[0].Kill()
	a.Start()
	a.put("OUT", "2")
	b.expect("IN", "2")
	b.do("STOP CHANNEL(PULL)")
	a.status("PULL", "AMQ8420I")
	a.put("OUT", "3")
	b.do("START CHANNEL(CALL)")
	b.expect("IN", "3")
	a.status("CALL", "STATUS(RUNNING)")
}

func TestChannelAuthenticationAndMCAUSER(t *testing.T) {
	t.Parallel()
	a, b := pair(t, "")
	b.do(`DEFINE QLOCAL(SECRET)
		SET CHLAUTH('A.*') TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(NOACCESS)
		ALTER QMGR CHLAUTH(ENABLED) DEADQ(SYSTEM.DEAD.LETTER.QUEUE)`)
	a.do("DEFINE QREMOTE(SECRET) RNAME(SECRET) RQMNAME(B)\nSTART CHANNEL(A.B)")
	a.status("A.B", "STATUS(RETRYING)", "AMQ9777E")
	contains(t, a.says("DISPLAY ROUTE(OUT)"), "AMQ9777E")
	b.do(`SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('partner') AUTHADD(CONNECT,SETALL)
		SET AUTHREC PROFILE(IN) OBJTYPE(QUEUE) PRINCIPAL('partner') AUTHADD(PUT,SETALL)
		SET CHLAUTH(A.B) TYPE(QMGRMAP) QMNAME(A) MCAUSER('partner')`)
	a.put("SECRET", "forbidden")
	a.put("OUT", "allowed")
	b.expect("IN", "allowed")
	deadLetter(b, mq.NotAuthorized, "forbidden")
	b.status("A.B", "MCAUSER(partner)")
}

func TestARestoredSenderIsHeldAndThenRepeatsNothing(t *testing.T) {
	t.Parallel()
	a, b := pair(t, "")
	a.do("START CHANNEL(A.B)")
	a.put("OUT", "1")
	b.expect("IN", "1")
	a.status("A.B", "LSTSEQNO(1)")
	b.do("STOP CHANNEL(A.B)")
	a.status("A.B", "STATUS(RETRYING)")
	a.put("OUT", "paid")
	host, file := a.Instances[0], filepath.Join(t.TempDir(), "backup")
	host.Run("", "backup", "A", file)
	b.do("START CHANNEL(A.B)")
	b.expect("IN", "paid")

	host.Stop()
	host.Run("", "dltmqm", "A")
	host.Run("", "restore", file)
	host.Start()
	shows := func(texts ...string) {
		t.Helper()
		var output string
		rig.Eventually(t, "the channel has "+texts[0], func() bool {
			output, _ = a.Group.Group.MQSC(a.patient(), "DISPLAY CHSTATUS(A.B) ALL")
			return strings.Contains(output, texts[0])
		})
		contains(t, output, texts...)
	}
	shows("troika release", "STATUS(STOPPED)", "XQMSGSA(1)")
	// the first fails
	output, _ := host.Instance.Run(a.patient(), "START CHANNEL(A.B)\nDISPLAY CHSTATUS(A.B)\n", "runmqsc", "A")
	contains(t, output, "AMQ9540E", "STATUS(STOPPED)")
	host.Run("", "release", "A")
	shows("AMQ9526E", "XQMSGSA(1)")
	contains(t, b.says("DISPLAY QLOCAL(IN) CURDEPTH"), "CURDEPTH(0)")
}
