// Package convert maps AMQP messages to descriptors, MQRFH2 properties and bodies, and back. See
// docs/develop/amqp.md for the table.
//
// Invariants:
//   - What MQ has a place for goes there. The rest is kept in the folder amqp, so that an AMQP
//     receiver gets what was sent.
//   - Every stored message can be delivered, whatever its headers hold.
package convert

import (
	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/header"
)

// FormatAMQP marks a body that is its AMQP sections, because MQ has no form for it.
const FormatAMQP = "MQAMQP"

// Properties in the folder amqp. Those of bytes hold one AMQP value.
const (
	amqpFolder        = "amqp."
	propBody          = "amqp.Body" // bodyData, bodyValue or bodyNone, where the format implies another
	propMessageID     = "amqp.MessageId"
	propCorrelationID = "amqp.CorrelationId"
	propContentType   = "amqp.ContentType"
	propEncoding      = "amqp.ContentEncoding"
	propReplyGroup    = "amqp.ReplyToGroupId"
	propAnnotations   = "amqp.Annotations"
	propProperties    = "amqp.Properties"
	propFooter        = "amqp.Footer"
	propDomain        = "mcd.Msd"

	bodyData, bodyValue, bodyNone = "data", "value", "none"
)

// Annotations of the AMQP JMS mapping, and Troika's own.
const (
	annotationJMSType  codec.Symbol = "x-opt-jms-msg-type"
	annotationDest     codec.Symbol = "x-opt-jms-dest"
	annotationReplyTo  codec.Symbol = "x-opt-jms-reply-to"
	annotationFormat   codec.Symbol = "x-opt-mq-format"
	annotationCCSID    codec.Symbol = "x-opt-mq-ccsid"
	annotationFolders  codec.Symbol = "x-opt-mq-folders"
	annotationFeedback codec.Symbol = "x-opt-mq-feedback"

	annotationDeliveryTime codec.Symbol = "x-opt-delivery-time"
	annotationDelay        codec.Symbol = "x-opt-delivery-delay"

	annotationRetain   codec.Symbol = "x-opt-mq-retain"
	annotationRetained codec.Symbol = "x-opt-mq-retained"
)

// The values of annotationDest and annotationReplyTo that are for topics. Queues have 0, or 2 if temporary.
const jmsTopic, jmsTemporaryTopic int8 = 1, 3

// domains are the values of mcd.Msd, by those of annotationJMSType.
var domains = []string{"jms_none", "jms_object", domainMap, domainBytes, domainStream, "jms_text"}

const domainMap, domainBytes, domainStream = "jms_map", "jms_bytes", "jms_stream"

// A Message is an AMQP message, checked and split into its sections. It shares their memory.
type Message struct {
	header, annotations, properties, application, footer codec.Value

	kind     codec.Descriptor // of the body's sections, or Unknown
	body     []byte           // all of them
	sections int
	first    codec.Value // the content of the first
}

// maxOutsideBody bounds the sections other than the body, which have to fit an MQRFH2.
const maxOutsideBody = header.MaxPropertiesLength

// Parse checks a message.
func Parse(payload []byte) (m Message, err error) {
	var last codec.Descriptor
	for rest := payload; len(rest) > 0; {
		start := rest
		var section codec.Value
		if section, rest, err = codec.Split(rest); err != nil {
			return m, err
		}
		d, content := section.Described()
		isBody := codec.Data <= d && d <= codec.AMQPValue
		switch {
		case d < codec.Header || d > codec.Footer:
			return m, codec.Errorf(codec.DecodeError, "a message holds something other than sections")
		case isBody && m.sections > 0 && (d != last || d == codec.AMQPValue):
			return m, codec.Errorf(codec.DecodeError, "a message has more than one body")
		case !fits(d, content):
			return m, codec.Errorf(codec.DecodeError, "section %#x of a message holds the wrong type", uint64(d))
		case isBody && m.sections == 0:
			m.kind, m.first, m.body = d, content, start[:0]
		}
		last = d
		switch d {
		case codec.Header:
			m.header = section
		case codec.DeliveryAnnotations: // for this hop only
		case codec.MessageAnnotations:
			m.annotations = content
		case codec.Properties:
			m.properties = section
		case codec.ApplicationProperties:
			m.application = content
		case codec.Footer:
			m.footer = content
		default:
			m.body, m.sections = m.body[:len(m.body)+len(section)], m.sections+1
		}
	}
	if outside := len(payload) - len(m.body); outside > maxOutsideBody {
		return m, codec.Errorf(codec.MessageSizeExceeded,
			"a message has %d bytes outside its body, and the limit is %d", outside, maxOutsideBody)
	}
	return m, nil
}

func fits(section codec.Descriptor, content codec.Value) bool {
	switch section {
	case codec.Header, codec.Properties, codec.AMQPSequence:
		return content.IsList()
	case codec.Data:
		return content.IsBinary()
	case codec.AMQPValue:
		return true
	default:
		return content.IsMap() || content.IsNull()
	}
}

// Value returns the body if it is one value, as a request to a transaction coordinator is.
func (m *Message) Value() codec.Value {
	if m.kind != codec.AMQPValue {
		return nil
	}
	return m.first
}

func (m *Message) property(index int) codec.Value {
	_, fields := m.properties.Composite()
	fields.Skip(index)
	return fields.Next()
}

// To returns where a message on an anonymous link is to go. Its Name is empty if it does not say.
func (m *Message) To() Address { return m.address(m.property(2), annotationDest) }

func (m *Message) address(v codec.Value, note codec.Symbol) Address {
	kind := m.annotations.Get(string(note)).Scalar()
	return ParseAddress(v.Text(), kind == jmsTopic || kind == jmsTemporaryTopic)
}
