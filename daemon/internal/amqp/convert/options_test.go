package convert

import (
	"testing"

	"github.com/Azure/go-amqp"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

func storeAt(address string, m *amqp.Message) (md mq.Descriptor, data []byte, err error) {
	options, err := ParseOptions(ParseAddress(address, false).Options)
	if err != nil {
		return md, nil, err
	}
	parsed := must(Parse(must(m.MarshalBinary())))
	data, err = parsed.ToMQ(&md, options)
	return md, data, err
}

func TestTheOptionsOfAnAddressOverruleTheMessage(t *testing.T) {
	md, data, err := storeAt("queue:///Q?targetClient=1&priority=2&persistence=1&expiry=0&CCSID=500&readAheadAllowed=1",
		full())
	equal(t, []any{md.Format, md.CCSID, md.Priority, md.Persistence, md.Expiry, string(data), err},
		[]any{mq.FormatString, int32(500), int32(2), int32(mq.NotPersistent), int32(mq.ExpiryUnlimited),
			"\xa3\x85\xa7\xa3", nil})
	equal(t, deliver(t, md, data).Value, "text")

	md, _, err = storeAt("topic://a/b?priority=-1&persistence=-2&expiry=1500", full())
	equal(t, []any{md.Format, md.Priority, md.Persistence, md.Expiry, err},
		[]any{header.FormatRFH2, int32(mq.PriorityAsQueue), int32(mq.Persistent), int32(15), nil})
	equal(t, ParseAddress("topic://why?not=this", false), Address{Topic: true, Name: "why?not=this"})

	for _, wrong := range []string{"targetClient=2", "priority=high", "CCSID=9999", "CCSID=819",
		"mdWriteEnabled=true", "x"} {
		if _, _, err := storeAt("queue:///Q?"+wrong, &amqp.Message{Value: "€"}); err == nil {
			t.Errorf("%s is accepted", wrong)
		}
	}
}

func TestAReplyAddressKeepsItsOptions(t *testing.T) {
	const address = "queue://QM2/REPLY?targetClient=1"
	md, data := store(&amqp.Message{Properties: &amqp.MessageProperties{ReplyTo: new(address)}})
	equal(t, []string{md.ReplyToQ, *deliver(t, md, data).Properties.ReplyTo}, []string{"REPLY", address})
}

func TestAnIDThatIsSpelledOutIsThoseBytes(t *testing.T) {
	const text = "ID:414D5120514D312020202020202020200102030405060708"
	md, data := store(&amqp.Message{Properties: &amqp.MessageProperties{CorrelationID: text}})
	equal(t, md.CorrelID, mq.ID([]byte("AMQ QM1         \x01\x02\x03\x04\x05\x06\x07\x08")))
	equal(t, deliver(t, md, data).Properties.CorrelationID, text)
}

func TestTextThatCannotBeConvertedSaysWhatItIs(t *testing.T) {
	md := mq.NewDescriptor()
	md.Format, md.CCSID = mq.FormatString, 943
	m := deliver(t, md, []byte("plain"))
	equal(t, []any{m.GetData(), m.Annotations["x-opt-mq-format"], m.Annotations["x-opt-mq-ccsid"]},
		[]any{[]byte("plain"), "MQSTR", int32(943)})
}

func TestAContentTypeIsReadInAnyCase(t *testing.T) {
	set, isText := textSet("Text/Plain; Charset=IBM-500")
	equal(t, []any{set.CCSID, isText}, []any{int32(500), true})
}

func FuzzOptions(f *testing.F) {
	f.Add("queue://QM/Q?targetClient=1&CCSID=1200&encoding=273")
	f.Fuzz(func(t *testing.T, address string) {
		if md, data, err := storeAt(address, full()); err == nil {
			equal(t, deliver(t, md, data).Value, "text")
		}
	})
}
