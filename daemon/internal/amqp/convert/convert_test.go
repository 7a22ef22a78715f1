package convert

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/selector"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func store(m *amqp.Message) (md mq.Descriptor, data []byte) {
	parsed := must(Parse(must(m.MarshalBinary())))
	data = must(parsed.ToMQ(&md, nil))
	return md, data
}

func deliver(t *testing.T, md mq.Descriptor, data []byte) *amqp.Message {
	t.Helper()
	head, tail := FromMQ(nil, &md, data, "QM1")
	m := new(amqp.Message)
	if err := m.UnmarshalBinary(append(head, tail...)); err != nil {
		t.Fatal(err)
	}
	return m
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

const qpidID = "ID:0f8fad5b-d9cb-469f-a165-70867728950e:1:2:1-70000"

func full() *amqp.Message {
	at := time.UnixMilli(4102444800123)
	return &amqp.Message{
		Header:      &amqp.MessageHeader{Durable: true, Priority: 7, TTL: time.Minute},
		Annotations: amqp.Annotations{"x-opt-mine": "kept", "x-opt-jms-dest": int8(0), "x-opt-jms-reply-to": int8(2)},
		Properties: &amqp.MessageProperties{
			MessageID: strings.Repeat("long", 20), To: new("Q"), Subject: new("order"), ReplyTo: new("queue://QM2/REPLY"),
			CorrelationID: []byte{1},
			ContentType:   new("a/b"), ContentEncoding: new("gzip"), AbsoluteExpiryTime: &at, CreationTime: &at,
			GroupID: new("g"), GroupSequence: new(uint32(2)), ReplyToGroupID: new("r"),
		},
		ApplicationProperties: map[string]any{
			"colour": "<grey>", "n": int16(3), "u": uint32(4), "id": amqp.UUID{1}, "with space": true, "a.b": nil,
			"JMSType": "mine", "amqp.Body": "none", "usr.colour": "other", "mqps.Top": "forged",
		},
		Value:  "text",
		Footer: amqp.Annotations{"sum": int64(9)},
	}
}

func TestAnAMQPReceiverGetsWhatWasSent(t *testing.T) {
	md, data := store(full())
	equal(t, deliver(t, md, data), full())
	for _, sent := range []*amqp.Message{
		{Data: [][]byte{{0, 255}}}, {Value: []byte{1}}, {Value: int32(3)}, {Value: []any{"a", int64(1)}},
		{Sequence: [][]any{{true}, {"b"}}},
		{Value: map[string]any{"a \"b\"": " c\r\n", "n": 2.5, "none": nil}},
		{Value: map[string]any{"deep": map[string]any{"x": "y"}}},
		{Value: map[string]any{"control": "\x01"}}, {Value: ""}, {Header: &amqp.MessageHeader{}},
	} {
		md, data := store(sent)
		got := deliver(t, md, data)
		equal(t, []any{got.Value, got.Data, got.Sequence}, []any{sent.Value, sent.Data, sent.Sequence})
	}
}

func TestAnMQProgramGetsADescriptorAndProperties(t *testing.T) {
	md, data := store(full())
	properties, body, err := header.TakeProperties(&md, data)
	equal(t, []any{err, string(body), md.Format, md.Persistence, md.Priority, md.Expiry, md.MsgType, md.ReplyToQ,
		md.ReplyToQMgr, md.CorrelID},
		[]any{nil, "text", "MQSTR", int32(1), int32(7), int32(600), int32(mq.MsgTypeRequest), "REPLY", "QM2", mq.ID{1}})
	equal(t, []any{properties["colour"], properties["u"], properties["JMSType"], properties["JMSDestination"],
		properties["mqps.Top"]},
		[]any{"<grey>", int64(4), "order", "queue:///Q", nil})

	md, data = store(
		&amqp.Message{Data: [][]byte{[]byte("in "), []byte("two")}, Properties: &amqp.MessageProperties{MessageID: qpidID}})
	equal(t, []any{string(data), md.Format, md.Persistence}, []any{"in two", "", int32(mq.PersistenceAsQueue)})
}

func TestAnyStoredMessageCanBeDelivered(t *testing.T) {
	for _, test := range []struct {
		format string
		ccsid  int32
		data   string
		want   any
	}{
		{"MQSTR", 1208, "тройка", "тройка"}, {"MQSTR", 819, "\xe9t\xe9", "été"}, {"MQSTR", 500, "\xc1\xc2", "AB"},
		{"MQSTR", 1208, "\xc1\xc2", nil},
		{header.FormatRFH2, 1208, "not a header", nil}, {FormatAMQP, 1208, "not AMQP", nil},
	} {
		md := mq.NewDescriptor()
		md.Format, md.CCSID = test.format, test.ccsid
		got := deliver(t, md, []byte(test.data))
		if equal(t, got.Value, test.want); test.want == nil {
			equal(t, []any{string(got.GetData()), got.Annotations["x-opt-mq-format"]}, []any{test.data, test.format})
		}
	}
}

func TestIDsSurviveAnMQProgramThatCopiesThem(t *testing.T) {
	for _, id := range []any{qpidID, "0f8fad5b-d9cb-469f-a165-70867728950e", "order-1", uint64(0), codec.UUID{9},
		bytes.Repeat([]byte{0xF4}, 24)} {
		packed, exact := packID(id)
		equal(t, []any{unpackID(packed), exact}, []any{id, true})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var id mq.ID
		for i := range random.IntN(len(id) + 1) {
			id[i] = []byte{0, 1, 'a', 0x80, tagUUID, tagUlong, tagUUIDText, tagQpid}[random.IntN(8)]
		}
		if packed, _ := packID(unpackID(id)); packed != id && !id.IsZero() {
			t.Fatalf("%v comes back as %v", id, packed)
		}
	}
}

func TestSelectorsFindPackedIDs(t *testing.T) {
	md := mq.NewDescriptor()
	md.MsgID, _ = packID(uint64(7))
	md.CorrelID, _ = packID(qpidID)
	for text, want := range map[string]bool{
		"JMSCorrelationID='" + qpidID + "'": true, "JMSCorrelationID <> '" + qpidID + "'": false,
		"JMSCorrelationID = 'other'":       false,
		"JMSMessageID = 'ID:AMQP_ULONG:7'": true, "'JMSMessageID = ''x''' LIKE 'JMS%'": true,
	} {
		if got := must(selector.Parse(Selector(text))).Matches(&md, nil); got != want {
			t.Errorf("%s is %v", Selector(text), got)
		}
	}
}

// FuzzMessage takes its input as an AMQP message, and as the data of MQ messages.
func FuzzMessage(f *testing.F) {
	_, data := store(full())
	f.Add(must(full().MarshalBinary()))
	f.Add(data)
	_, data = store(&amqp.Message{Value: map[string]any{"a": int32(1)}})
	f.Add(data)
	f.Fuzz(func(t *testing.T, input []byte) {
		check := func(md mq.Descriptor, data []byte) {
			head, tail := FromMQ(nil, &md, data, "QM1")
			if _, err := Parse(append(head, tail...)); err != nil {
				t.Fatalf("what is delivered is malformed: %v", err)
			}
		}
		md := mq.NewDescriptor()
		for _, md.Format = range []string{header.FormatRFH2, FormatAMQP, mq.FormatString} {
			check(md, input)
		}
		if m, err := Parse(input); err == nil {
			if data, err := m.ToMQ(&md, nil); err == nil {
				check(md, data)
			}
		}
	})
}

func TestADelayIsAskedForOnlyOnce(t *testing.T) {
	inAnHour := time.Now().Add(time.Hour)
	for _, test := range []struct {
		annotations amqp.Annotations
		minutes     int
	}{
		{amqp.Annotations{"x-opt-delivery-delay": int64(60_000)}, 1},
		{amqp.Annotations{"x-opt-delivery-delay": uint32(60_000), "x-opt-delivery-time": inAnHour.UnixMilli()}, 60},
		{amqp.Annotations{"x-opt-delivery-time": inAnHour}, 60},
		{amqp.Annotations{"x-opt-delivery-time": int64(1000)}, 0},
	} {
		md, data := store(&amqp.Message{Annotations: test.annotations, Value: "text"})
		equal(t, int(md.DeliveryDelay.Round(time.Minute).Minutes()), test.minutes)
		got := deliver(t, md, data).Annotations
		equal(t, got["x-opt-delivery-delay"], nil)
		equal(t, got["x-opt-delivery-time"] != nil, test.annotations["x-opt-delivery-time"] != nil)
	}
	for _, bad := range []any{"soon", int64(-1), uint64(1) << 63, int64(1) << 62, 1.5} {
		m := &amqp.Message{Annotations: amqp.Annotations{"x-opt-delivery-delay": bad}}
		parsed := must(Parse(must(m.MarshalBinary())))
		_, err := parsed.ToMQ(new(mq.Descriptor), nil)
		if err == nil || !strings.Contains(err.Error(), "x-opt-delivery-delay") {
			t.Errorf("a delay of %v gives %v", bad, err)
		}
	}
}

func TestRetainingIsAskedForOnlyOnce(t *testing.T) {
	m := &amqp.Message{Annotations: amqp.Annotations{"x-opt-mq-retain": true, "x-opt-mq-retained": true}, Value: "text"}
	parsed := must(Parse(must(m.MarshalBinary())))
	equal(t, parsed.PutOptions(), mq.PutRetain)
	md, data := store(m)
	got := deliver(t, md, data).Annotations
	equal(t, got["x-opt-mq-retain"] == nil && got["x-opt-mq-retained"] == nil, true)

	copied := mq.NewDescriptor()
	data = must(header.AddProperties(&copied, header.Properties{header.Retained: true}, nil))
	equal(t, deliver(t, copied, data).Annotations["x-opt-mq-retained"] == true, true)
}
