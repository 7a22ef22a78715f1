package convert

import (
	"encoding/hex"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// outbound is a message on its way to a receiver. Any MQ program may have written its properties.
type outbound struct {
	md          mq.Descriptor
	stored      header.Properties
	data        []byte
	local       string
	annotations codec.Map
}

// FromMQ encodes a message of the queue manager named local as head and then tail. It appends head
// to buf, and tail may be data itself.
func FromMQ(buf []byte, md *mq.Descriptor, data []byte, local string) (head, tail []byte) {
	out := outbound{md: *md, local: local}
	var folders []string
	out.stored, folders, out.data = header.Split(&out.md, data)
	if folders != nil {
		out.note(annotationFolders, strings.Join(folders, ""))
	}
	var start [16]byte
	bodyStart, tail := out.body(start[:0])
	properties := out.properties()
	buf = codec.Append(buf, out.header())
	if annotations := out.messageAnnotations(); len(annotations) > 0 {
		buf = codec.Append(buf, codec.Described{Descriptor: codec.MessageAnnotations, Value: annotations})
	}
	buf = codec.Append(buf, properties)
	if application := out.applicationProperties(); len(application) > 0 {
		buf = codec.Append(buf, codec.Described{Descriptor: codec.ApplicationProperties, Value: application})
	}
	if footer := out.value(propFooter); footer.IsMap() {
		tail = codec.Append(slices.Clip(tail), codec.Described{Descriptor: codec.Footer, Value: footer})
	}
	return append(buf, bodyStart...), tail
}

func (out *outbound) text(name string) string {
	text, _ := out.stored[name].(string)
	return text
}

// value returns the AMQP value that a property holds, or null.
func (out *outbound) value(name string) codec.Value {
	b, ok := out.stored[name].([]byte)
	if !ok {
		return nil
	}
	v, _, _ := codec.Split(b)
	return v
}

func (out *outbound) header() codec.Described {
	md := &out.md
	var ttl any
	if left := int64(md.Expiry) * expiryUnit; md.Expiry != mq.ExpiryUnlimited && left <= math.MaxUint32 {
		ttl = uint32(max(left, 1))
	}
	return codec.Composite(codec.Header, md.Persistence == mq.Persistent, uint8(min(max(md.Priority, 0), mq.MaxPriority)),
		ttl, nil, codec.Optional(uint32(md.BackoutCount)))
}

func (out *outbound) note(name codec.Symbol, value any) {
	if out.value(propAnnotations).Get(string(name)) == nil {
		out.annotations = append(out.annotations, name, value)
	}
}

func (out *outbound) messageAnnotations() codec.Map {
	if out.md.Feedback != 0 {
		out.note(annotationFeedback, out.md.Feedback)
	}
	if out.stored[header.Retained] == true {
		out.note(annotationRetained, true)
	}
	for key, value := range out.value(propAnnotations).Pairs() {
		out.annotations = append(out.annotations, key, value)
	}
	return out.annotations
}

func (out *outbound) address(a Address, note codec.Symbol) any {
	if a.Topic {
		out.note(note, jmsTopic)
	} else if a.Name != "" {
		out.note(note, int8(0))
	}
	return codec.Optional(a.text(out.local))
}

func (out *outbound) id(property string, id mq.ID) any {
	switch kept := out.value(property).Scalar().(type) {
	case string, []byte, uint64, codec.UUID:
		// A program that passes a message on may have given it a new id.
		if packed, _ := packID(kept); packed == id {
			return kept
		}
	}
	return unpackID(id)
}

func (out *outbound) correlation() any {
	text, ok := out.stored["JMSCorrelationID"].(string)
	b, err := hex.DecodeString(strings.TrimPrefix(text, "ID:"))
	if !ok || err == nil && slices.Equal(b, out.md.CorrelID[:]) {
		return out.id(propCorrelationID, out.md.CorrelID)
	}
	return text
}

func (out *outbound) properties() codec.Described {
	md := &out.md
	reply := Address{Name: md.ReplyToQ, QueueManager: md.ReplyToQMgr}
	if named := ParseAddress(out.text("JMSReplyTo"), false); reply.Name == "" {
		reply = named
	} else if named.Name == reply.Name {
		reply.Options = named.Options
	}
	to := ParseAddress(out.text("JMSDestination"), false)
	if topic := out.text(header.TopicString); topic != "" && !to.Topic {
		to = Address{Topic: true, Name: topic}
	}
	var user, expiry, creation, sequence any
	if md.UserID != "" {
		user = []byte(md.UserID)
	}
	// A message that has been moved to another queue may have been given a new expiry.
	if at, _ := out.stored["JMSExpiration"].(int64); at > 0 && md.Expiry != mq.ExpiryUnlimited {
		expiry = time.UnixMilli(at)
	}
	if at, _ := out.stored["JMSTimestamp"].(int64); at > 0 {
		creation = time.UnixMilli(at)
	} else if !md.PutTime.IsZero() {
		creation = md.PutTime
	}
	group := out.text("JMSXGroupID")
	if n, ok := out.stored["JMSXGroupSeq"].(int32); ok {
		sequence = uint32(n)
	} else if group == "" && !md.GroupID.IsZero() {
		group, sequence = "ID:"+md.GroupID.String(), uint32(md.MsgSeqNumber)
	}
	return codec.Composite(codec.Properties, out.id(propMessageID, md.MsgID), user,
		out.address(to, annotationDest), codec.Optional(out.text("JMSType")),
		out.address(reply, annotationReplyTo), out.correlation(),
		codec.Optional(codec.Symbol(out.text(propContentType))), codec.Optional(codec.Symbol(out.text(propEncoding))),
		expiry, creation, codec.Optional(group), sequence, codec.Optional(out.text(propReplyGroup)))
}

func (out *outbound) applicationProperties() (pairs codec.Map) {
	if len(out.stored) == 0 {
		return nil
	}
	values := map[string]any{}
	for name, value := range out.stored {
		if isApplicationName(name) {
			values[name] = value
		}
	}
	for key, value := range out.value(propProperties).Pairs() {
		values[key.Text()] = value
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name, values[name])
	}
	return pairs
}

// body returns the body's sections as a start, which it appends to buf, and a tail.
func (out *outbound) body(buf []byte) (start, tail []byte) {
	format, form, domain, data := out.md.Format, out.text(propBody), out.text(propDomain), out.data
	text := false
	if format == mq.FormatString && (form != bodyData || !out.matchesContentType()) {
		if decoded, err := ccsid.Of(&out.md).Decode(data); err == nil {
			data, text = decoded, true
		}
	}
	asDomain := true
	switch {
	case len(data) == 0 && (form == bodyNone || domain == domains[0]):
		data = nil
	case format == FormatAMQP && isBody(data):
	case text && (domain == domainMap || domain == domainStream):
		if section := elementsOf(domain, data); section != nil {
			data = section
			break
		}
		fallthrough
	case text:
		buf, asDomain = codec.AppendBodyStart(buf, true, len(data)), domain == "jms_text"
	case form == bodyValue:
		data = codec.Append(nil, codec.Described{Descriptor: codec.AMQPValue, Value: data})
	default:
		buf = codec.AppendBodyStart(buf, false, len(data))
		asDomain = domain == domainBytes || domain == "jms_object" || form == bodyData
		if format != mq.FormatNone && form != bodyData {
			out.note(annotationFormat, format)
			out.note(annotationCCSID, out.md.CCSID)
		}
	}
	// JMS fails on a message whose body is not of the kind that this names.
	if n := slices.Index(domains, domain); n >= 0 && asDomain {
		out.note(annotationJMSType, int8(n))
	}
	return buf, data
}

// matchesContentType reports whether text is still in the character set that its content type names.
func (out *outbound) matchesContentType() bool {
	set, _ := textSet(out.text(propContentType))
	return set.Same(ccsid.Of(&out.md))
}

func isBody(data []byte) bool {
	m, err := Parse(data)
	return err == nil && len(m.body) == len(data)
}

// elementsOf returns the section for a map or a stream in XML, or nil.
func elementsOf(domain string, text []byte) codec.Value {
	root := header.MapBody
	if domain == domainStream {
		root = header.StreamBody
	}
	elements, err := header.DecodeElements(root, text)
	if err != nil {
		return nil
	}
	var items []any
	for _, e := range elements {
		if root == header.MapBody {
			items = append(items, e.Name)
		}
		items = append(items, e.Value)
	}
	if root == header.MapBody {
		return codec.Append(nil, codec.Described{Descriptor: codec.AMQPValue, Value: codec.Map(items)})
	}
	return codec.Append(nil, codec.Described{Descriptor: codec.AMQPSequence, Value: codec.List(items)})
}
