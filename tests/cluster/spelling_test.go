package cluster

import "testing"

func TestASenderLearnsItsRepositorysName(t *testing.T) {
	repository, other := start(t, "A.LONG.REPOSITORY.NAME"), start(t, "QM2")
	other.join("C", other)
	other.MQSC("DEFINE CHANNEL(C.+QMNAME+) CHLTYPE(CLUSSDR) CLUSTER(C) CONNAME('" + repository.ConnName() + "')")
	repository.MQSC("ALTER QMGR REPOS(C)\n" +
		"DEFINE CHANNEL(C.A.LONG.REPOSITORY.) CHLTYPE(CLUSRCVR) CLUSTER(C) CONNAME('" + repository.ConnName() + "')")
	repository.shows("DISPLAY CLUSQMGR(QM2)", 1, "CHANNEL(C.QM2)")
	other.shows("DISPLAY CHANNEL(C.+QMNAME+)", 1, "AMQ8227E")
	other.shows("DISPLAY CLUSQMGR(A.*) DEFTYPE", 1, "DEFTYPE(CLUSSDRB)")

	const status = "DISPLAY CHSTATUS(C.A.LONG.REPOSITORY.) "
	other.shows(status+"WHERE(BATCHES GT 0) MONITOR", 1, "XQMSGSA(0)")
	other.shows(status+"MONITOR", 0, "( , )")
	other.shows(status+"SAVED ALL", 0, "BATCHES(")
}
