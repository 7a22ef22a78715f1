package channels

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/wire"
)

// saved returns a field of what a site has saved of channel A.B.
func (s *site) saved(field string) string {
	s.t.Helper()
	output := s.says("DISPLAY CHSTATUS(A.B) SAVED ALL")
	found := regexp.MustCompile(field + `\((\w*)\)`).FindStringSubmatch(output)
	if found == nil {
		s.t.Fatalf("%s is missing from:\n%s", field, output)
	}
	return found[1]
}

// resolveByLUWID does what IBM's manual says: COMMIT if the two ends name the same unit of work, or else BACKOUT.
func resolveByLUWID(sender, receiver *site) (action string) {
	sender.t.Helper()
	if sender.saved("INDOUBT") == "NO" {
		return ""
	}
	action = "BACKOUT"
	if sender.saved("CURLUWID") == receiver.saved("LSTLUWID") {
		action = "COMMIT"
	}
	sender.do("RESOLVE CHANNEL(A.B) ACTION(%s)", action)
	return action
}

// cutAt has A send five messages to a queue with room for two, and stops the channel at a step of that batch.
func cutAt(t *testing.T, s step) (a, b *site, wiretap *tap) {
	a, b = start(t, "A"), start(t, "B")
	wiretap = newTap(t, b)
	link(a, b, wiretap.connName, "")
	a.do("DEFINE QREMOTE(OUT) RNAME(IN) RQMNAME(B)")
	b.do("DEFINE QLOCAL(IN) MAXDEPTH(2)")
	a.put("OUT", "1", "2", "3", "4", "5")
	sprung := wiretap.at(s, func() { wiretap.closed.Store(true) })
	a.do("START CHANNEL(A.B)")
	await(t, s.name, sprung)
	a.do("STOP CHANNEL(A.B) MODE(FORCE)")
	a.status("A.B", "STATUS(STOPPED)")
	b.status("A.B", "AMQ8420I")
	b.do("ALTER QLOCAL(IN) MAXDEPTH(100)")
	return a, b, wiretap
}

func allArriveOnce(a, b *site, wiretap *tap) {
	a.t.Helper()
	a.put("OUT", "last")
	wiretap.closed.Store(false)
	a.do("START CHANNEL(A.B)")
	b.expect("IN", "1", "2", "3", "4", "5", "last")
}

func TestResolvingByLUWIDLosesAndRepeatsNothingOfABatchThatDoesNotFit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		step
		action  string
		arrived int
	}{
		{step{"the receiver has yet to answer", wire.TypePrepare, false}, "", 0},
		{beforeCommit, "BACKOUT", 0},
		{afterCommit, "COMMIT", 2},
	} {
		t.Run(strings.ReplaceAll(c.name, " ", "-"), func(t *testing.T) {
			a, b, wiretap := cutAt(t, c.step)
			a.Instances[0].Stop()
			a.Start()
			if action := resolveByLUWID(a, b); action != c.action {
				t.Errorf("the rule says %q, want %q", action, c.action)
			}
			a.status("A.B", "INDOUBT(NO)", "XQMSGSA("+strconv.Itoa(5-c.arrived)+")")
			allArriveOnce(a, b, wiretap)
		})
	}
}

func TestAReceiverThatIsDefinedAgainKnowsItsLastBatch(t *testing.T) {
	t.Parallel()
	a, b, wiretap := cutAt(t, afterCommit)
	b.do("DELETE CHANNEL(A.B)")
	contains(t, b.says("DISPLAY CHSTATUS(*) SAVED"), "AMQ8420I")
	b.do("DEFINE CHANNEL(A.B) CHLTYPE(RCVR)")
	if action := resolveByLUWID(a, b); action != "COMMIT" {
		t.Errorf("the rule says %q of a batch that has arrived", action)
	}
	a.do("RESET CHANNEL(A.B)")
	allArriveOnce(a, b, wiretap)
}

// CURDEPTH leaves out what the sender has taken, and INDOUBT shows only the end of a batch. UNCOM covers it all.
func TestATransmissionQueueHasUncommittedMessagesAtEveryStepOfABatch(t *testing.T) {
	t.Parallel()
	a, b := start(t, "A"), start(t, "B")
	wiretap := newTap(t, b)
	link(a, b, wiretap.connName, "BATCHSZ(2) BATCHINT(999999)")
	a.do("DEFINE QREMOTE(OUT) RNAME(IN) RQMNAME(B)\nSTART CHANNEL(A.B)")
	b.do("DEFINE QLOCAL(IN)")
	const status = "DISPLAY QSTATUS(B) CURDEPTH UNCOM"
	for _, s := range []step{{"the receiver is asked what it has put", wire.TypePrepare, false}, beforeCommit,
		afterCommit} {
		a.put("OUT", "1")
		a.await(status, "CURDEPTH(0)", "UNCOM(1)")
		a.status("A.B", "INDOUBT(NO)")
		var delayed string
		sprung := wiretap.at(s, func() { delayed = a.says(status) })
		a.put("OUT", "2")
		await(t, s.name, sprung)
		contains(t, delayed, "CURDEPTH(0)", "UNCOM(2)")
		a.await(status, "CURDEPTH(0)", "UNCOM(NO)")
		b.expect("IN", "1", "2")
		contains(t, b.says("DISPLAY QLOCAL(IN) CURDEPTH"), "CURDEPTH(0)")
	}
}

func TestTheNextBatchIsSentWhileAFullOneCommitsAndIsNotInDoubt(t *testing.T) {
	t.Parallel()
	a, b := start(t, "A"), start(t, "B")
	wiretap := newTap(t, b)
	link(a, b, wiretap.connName, "BATCHSZ(2)")
	a.do("DEFINE QREMOTE(OUT) RNAME(IN) RQMNAME(B)")
	b.do("DEFINE QLOCAL(IN)")
	a.put("OUT", "1", "2", "3", "4", "5")
	seen := make(chan struct{})
	sprung := wiretap.at(afterCommit, func() {
		select {
		case <-seen:
		case <-t.Context().Done():
		}
		wiretap.closed.Store(true)
	})
	a.do("START CHANNEL(A.B)")
	b.await("DISPLAY QSTATUS(IN) CURDEPTH UNCOM", "CURDEPTH(4)", "UNCOM(2)")
	close(seen)
	await(t, afterCommit.name, sprung)
	a.do("STOP CHANNEL(A.B) MODE(FORCE)")
	a.status("A.B", "STATUS(STOPPED)", "CURMSGS(2)", "XQMSGSA(3)")
	if action := resolveByLUWID(a, b); action != "COMMIT" {
		t.Errorf("the rule says %q of a batch that has arrived", action)
	}
	allArriveOnce(a, b, wiretap)
}
