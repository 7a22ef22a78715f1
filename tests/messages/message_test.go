package messages

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
)

func coloured(body, colour string) *client.Message {
	return with(text(body), func(m *client.Message) { m.Properties = map[string]any{"colour": colour} })
}

// fullMessage has no field that a put takes at its default, but for Expiry.
func fullMessage() *client.Message {
	return &client.Message{
		Body: []byte("\x00\x1b[2Jbody"), Persistence: client.Persistent, Priority: new(7), ID: client.ID{1},
		CorrelID: client.ID{2},
		Properties: map[string]any{"s": "<ü>", "b": true, "i": int32(-1), "f": 2.5, "raw": []byte{1}, "none": nil,
			"JMSType": "order"},
		Type: client.Reply, Report: client.ReportPassID, Format: "MINE", CCSID: 819, Encoding: 273,
		ReplyToQueue: "R", ReplyToQueueManager: "OTHER", Feedback: 65536, Flags: client.InGroup,
		GroupID: client.ID{3}, Sequence: 4,
		UserID: "someone", AccountingToken: [32]byte{5}, AppIdentityData: "who", PutAppType: 28, PutAppName: "else\x1bwhere",
		PutTime: time.Date(2021, 12, 30, 23, 59, 58, 970e6, time.UTC), AppOriginData: "from",
	}
}

func (a *app) putFull(queue string) {
	a.Helper()
	_, err := a.conn.Put1(a.Context(), queue, "", fullMessage(), client.PutOptions{Context: client.SetAllContext})
	a.check(err)
}

func (a *app) isFull(m *client.Message) {
	a.Helper()
	if want := fullMessage(); !reflect.DeepEqual(m, want) {
		a.Fatalf("\n got %+v\nwant %+v", m, want)
	}
}

func TestTheWholeMessageTravelsAndItsContextPassesOn(t *testing.T) {
	a := start(t, "DEFINE QLOCAL(IN)\nDEFINE QLOCAL(OUT)")
	in := a.open("IN", client.OpenOptions{Input: true, SaveContext: true})
	out := a.open("OUT", client.OpenOptions{Output: true, Context: client.PassAllContext})
	passing := client.PutOptions{Context: client.PassAllContext, ContextFrom: in}
	a.putFull("IN")
	m := a.get(in, client.GetOptions{})
	a.isFull(m)

	m.UserID, m.PutAppName = "ignored", "ignored"
	confirm, err := out.PutAsync(t.Context(), m, passing)
	a.check(err)
	_, err = confirm.Wait(t.Context())
	a.check(err)
	for _, options := range []client.PutOptions{{Context: client.PassIdentity, ContextFrom: in},
		{Context: client.NoContext}, {}} {
		_, err = out.Put(t.Context(), m, options)
		a.check(err)
	}
	got := a.browse("OUT")
	a.isFull(got[0])
	if got[1].UserID != "someone" || got[1].PutAppName != "tester" || got[2].PutAppName != "" ||
		got[3].AppIdentityData != "" {
		t.Errorf("%+v\n%+v\n%+v", got[1], got[2], got[3])
	}
	_, err = out.Put(t.Context(), m, client.PutOptions{Context: client.SetAllContext})
	a.refused(err, 2095)
	_, err = out.Put(t.Context(), m, client.PutOptions{Context: client.PassAllContext})
	a.refused(err, 2097)

	raw := a.get(a.open("OUT", client.OpenOptions{Input: true, RawHeaders: true}), client.GetOptions{})
	if raw.Format != "MQHRF2" || raw.Properties != nil {
		t.Fatalf("%+v", raw)
	}
	a.check(raw.ParseProperties())
	a.isFull(raw)
}

func TestSelectorsHoldForGetsBrowsingAndConsumers(t *testing.T) {
	a := start(t, "DEFINE QLOCAL(Q)")
	selecting := func(selector string) *client.Queue {
		return a.open("Q", client.OpenOptions{Input: true, Browse: true, Selector: selector})
	}
	a.put("Q", text("plain"), coloured("cherry", "red"), coloured("sky", "blue"))
	red := selecting("colour = 'red'")
	if m := a.get(red, client.GetOptions{Browse: client.BrowseFirst}); string(m.Body) != "cherry" {
		t.Fatalf("browsed %q", m.Body)
	}
	a.get(red, client.GetOptions{UnderCursor: true})
	_, err := red.Get(t.Context(), client.GetOptions{Wait: 50 * time.Millisecond})
	a.refused(err, client.ErrNoMessage)

	consumer, err := selecting("colour LIKE 'b%' AND JMSDeliveryMode = 'PERSISTENT'").Consume(t.Context(),
		client.ConsumeOptions{})
	a.check(err)
	a.put("Q", coloured("rose", "red"), coloured("coal", "black"))
	for _, want := range []string{"sky", "coal"} {
		d, err := consumer.Next(t.Context())
		if a.check(err); string(d.Body) != want || d.Properties["colour"] == nil {
			t.Fatalf("got %+v, want %s", d.Message, want)
		}
		a.check(d.Ack())
	}
	a.check(consumer.Close(t.Context()))
	a.holds("Q", "plain", "rose")

	for selector, want := range map[string]string{"colour == 1": `character 9, "="`,
		strings.Repeat("a", 1<<20): "the limit is"} {
		_, err = a.conn.Open(t.Context(), "Q", client.OpenOptions{Input: true, Selector: selector})
		a.refused(err, client.ErrSelectorSyntax)
		a.contains(err.Error(), want)
	}
}

func member(body string, flags client.MessageFlags) *client.Message {
	return with(text(body), func(m *client.Message) { m.Flags = flags })
}

func (a *app) putInOrder(q *client.Queue, m *client.Message) {
	a.Helper()
	_, err := q.Put(a.Context(), m, client.PutOptions{LogicalOrder: true})
	a.check(err)
}

func TestGroupsComeWholeAndInOrder(t *testing.T) {
	a := start(t, "DEFINE QLOCAL(Q)")
	first, second, reader := a.open("Q", both), a.open("Q", both), a.open("Q", both)
	a.putInOrder(first, member("a1", client.InGroup))
	a.putInOrder(second, member("b1", client.InGroup))
	whole := client.GetOptions{LogicalOrder: true, WholeGroups: true, Wait: 20 * time.Millisecond}
	_, err := reader.Get(t.Context(), whole)
	a.refused(err, client.ErrNoMessage)
	a.putInOrder(second, member("b2", client.LastInGroup))
	a.putInOrder(first, member("a2", client.LastInGroup))

	other := a.browse("Q")[1].GroupID
	if m := a.get(reader, client.GetOptions{GroupID: other, Browse: client.BrowseFirst}); string(m.Body) != "b1" {
		t.Errorf("by its group: %q", m.Body)
	}
	for i, want := range []string{"a1", "a2", "b1", "b2"} {
		if m := a.get(reader, whole); string(m.Body) != want || m.Sequence != i%2+1 ||
			(m.Flags&client.LastInGroup != 0) != (i%2 == 1) {
			t.Fatalf("got %+v, want %s", m, want)
		}
	}
}

func TestReportsOfArrivalDeliveryAndExpiry(t *testing.T) {
	a := start(t, "DEFINE QLOCAL(Q)\nDEFINE QLOCAL(REPORTS)")
	reports := a.open("REPORTS", both)
	expect := func(id client.ID, feedback int, body string) {
		t.Helper()
		if m := a.get(reports, client.GetOptions{CorrelID: id}); m.Type != client.Report || m.Feedback != feedback ||
			string(m.Body) != body {
			t.Fatalf("got %+v, want feedback %d", m, feedback)
		}
	}
	id := a.put("Q", with(text("parcel"), func(m *client.Message) {
		m.ReplyToQueue, m.Report, m.Expiry = "REPORTS", client.ReportArrival|client.ReportDeliveryWithData, time.Hour
	}))
	expect(id, client.FeedbackArrival, "")
	if m := a.get(a.open("Q", both), client.GetOptions{}); m.Expiry > time.Hour || m.Expiry < 50*time.Minute {
		t.Errorf("it has %v left", m.Expiry)
	}
	expect(id, client.FeedbackDelivery, "parcel")

	id = a.put("Q", with(text("snow"), func(m *client.Message) {
		m.ReplyToQueue, m.Report, m.Expiry = "REPORTS", client.ReportExpiryWithFullData, time.Millisecond
	}))
	expect(id, client.FeedbackExpiry, "snow")
	a.holds("Q")
}

func TestALongMessageIsCutOnlyIfThatIsAccepted(t *testing.T) {
	a := start(t, "DEFINE QLOCAL(Q)")
	q := a.open("Q", both)
	a.put("Q", text("0123456789"))
	m, err := q.Get(t.Context(), client.GetOptions{MaxLength: 4})
	if a.refused(err, client.ErrTruncated); string(m.Body) != "0123" || m.Truncated != 6 {
		t.Errorf("%+v", m)
	}
	a.holds("Q", "0123456789")
	if m = a.get(q, client.GetOptions{MaxLength: 9, AcceptTruncated: true}); string(m.Body) != "012345678" ||
		m.Truncated != 1 {
		t.Errorf("%+v", m)
	}
	a.holds("Q")
}

func TestOnlyWhatAConsumerHasSeenCountsAsPoison(t *testing.T) {
	a := start(t, "DEFINE QLOCAL(Q) BOTHRESH(1)\nDEFINE QLOCAL(DEAD)\nALTER QMGR DEADQ(DEAD)\nDEFINE QLOCAL(REPORTS)")
	id := a.put("Q", with(coloured("poison", "green"),
		func(m *client.Message) { m.ReplyToQueue, m.Report = "REPORTS", client.ReportException }))
	a.put("Q", text("prefetched"))
	b := a.another()
	consumer, err := b.open("Q", both).Consume(t.Context(), client.ConsumeOptions{})
	a.check(err)
	_, err = consumer.Next(t.Context())
	a.check(err)
	a.check(b.conn.Close())

	dead := a.get(a.open("DEAD", client.OpenOptions{Input: true, Selector: "colour = 'green'"}), client.GetOptions{})
	header, original, err := dead.DeadLetter()
	a.check(err)
	if a.check(original.ParseProperties()); header.Queue != "Q" || header.Reason != 2362 ||
		string(original.Body) != "poison" || original.Properties["colour"] != "green" {
		t.Errorf("%+v %+v", header, original)
	}
	if report := a.get(a.open("REPORTS", both),
		client.GetOptions{CorrelID: id}); client.Reason(report.Feedback) != header.Reason {
		t.Errorf("%+v", report)
	}
	a.holds("Q", "prefetched")
	a.holds("DEAD")
}
