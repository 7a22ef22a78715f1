package convert

import (
	"cmp"
	"math"
	"mime"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	defaultPriority = 4
	expiryUnit      = 100 // milliseconds
	maxExpiry       = 999_999_999
)

// inbound is a message on its way to a queue.
type inbound struct {
	*Message
	md     *mq.Descriptor
	stored header.Properties
}

func (in *inbound) set(name string, value any) {
	if in.stored == nil {
		in.stored = header.Properties{}
	}
	in.stored[name] = value
}

func (in *inbound) setText(name, text string) {
	if text != "" {
		in.set(name, text)
	}
}

// ToMQ fills in md and returns the data to put, which may share the message's memory.
func (m *Message) ToMQ(md *mq.Descriptor, options Options) ([]byte, error) {
	*md = mq.NewDescriptor()
	md.CCSID = mq.CCSIDUTF8
	in := inbound{Message: m, md: md}
	steps := [...]func() error{
		in.takeAnnotations, in.takeDelay, in.takeHeader, in.takeProperties, in.takeApplicationProperties,
	}
	for _, take := range steps {
		if err := take(); err != nil {
			return nil, err
		}
	}
	if !m.footer.IsNull() {
		in.set(propFooter, []byte(m.footer))
	}
	body, err := options.apply(&in, in.takeBody())
	if err != nil {
		return nil, err
	}
	return header.AddProperties(md, in.stored, body)
}

func (in *inbound) takeAnnotations() error {
	var others codec.Map
	for key, value := range in.annotations.Pairs() {
		n, small := value.Scalar().(int8)
		switch name := codec.Symbol(key.Bytes()); {
		case name == annotationJMSType && small && n >= 0 && int(n) < len(domains):
			in.set(propDomain, domains[n])
		case (name == annotationDest || name == annotationReplyTo) && small && (n == 0 || n == jmsTopic):
			// The address carries the same information.
		case name == annotationRetain && value.Scalar() != true && value.Scalar() != false:
			return codec.Errorf(codec.InvalidField, "%s takes a boolean", name)
		case name == annotationDelay || name == annotationRetain || name == annotationRetained:
			// It is not kept, or a receiver that sent the message on would delay or retain it again.
		default:
			others = append(others, key, value)
		}
	}
	if others != nil {
		in.set(propAnnotations, codec.Append(nil, others))
	}
	return nil
}

// PutOptions returns the options that the message asks to be put with.
func (m *Message) PutOptions() mq.PutOptions {
	if m.annotations.Get(string(annotationRetain)).Scalar() == true {
		return mq.PutRetain
	}
	return 0
}

// takeDelay goes by the time of delivery if there is one, and otherwise by the delay.
func (in *inbound) takeDelay() error {
	name, since := annotationDeliveryTime, time.Now().UnixMilli()
	if in.annotations.Get(string(name)).IsNull() {
		name, since = annotationDelay, 0
	}
	value := in.annotations.Get(string(name))
	if value.IsNull() {
		return nil
	}
	near, _ := nearest(value)
	number := reflect.ValueOf(near)
	if !number.CanInt() || number.Int() < 0 || number.Int()-since > mq.MaxDeliveryDelay.Milliseconds() {
		return codec.Errorf(codec.InvalidField, "%s takes a whole number of milliseconds, up to 100 years from now", name)
	}
	in.md.DeliveryDelay = time.Duration(max(number.Int()-since, 0)) * time.Millisecond
	return nil
}

// takeHeader gives a message without a header the queue's defaults. A JMS message gets AMQP's defaults
// instead, because JMS clients omit the header when it would hold only those.
func (in *inbound) takeHeader() error {
	if in.header == nil && in.stored[propDomain] == nil {
		return nil
	}
	_, f := in.header.Composite()
	in.md.Persistence = mq.NotPersistent
	if f.Bool("durable") {
		in.md.Persistence = mq.Persistent
	}
	in.md.Priority = int32(min(f.Uint("priority", defaultPriority), mq.MaxPriority))
	if ttl := f.Uint("ttl", 0); ttl > 0 {
		in.expireIn(int64(ttl))
	}
	return f.Err()
}

func (in *inbound) expireIn(milliseconds int64) {
	in.md.Expiry = int32(min(max((milliseconds+expiryUnit-1)/expiryUnit, 1), maxExpiry))
}

func (in *inbound) takeProperties() error {
	_, f := in.properties.Composite()
	if id := f.Next(); !id.IsNull() {
		var exact bool
		in.md.MsgID, exact = packID(id.Scalar())
		if !exact {
			in.set(propMessageID, []byte(id))
		}
	}
	f.Skip(1) // the user is the one who connected
	if to := in.address(f.Next(), annotationDest); to.Name != "" {
		in.set("JMSDestination", to.uri())
	}
	in.setText("JMSType", f.Text("subject"))
	reply := in.address(f.Next(), annotationReplyTo)
	if reply.fitsDescriptor() {
		in.md.MsgType, in.md.ReplyToQ, in.md.ReplyToQMgr = mq.MsgTypeRequest, reply.Name, reply.QueueManager
	}
	if reply.Name != in.md.ReplyToQ || reply.Options != "" {
		in.set("JMSReplyTo", reply.uri())
	}
	in.takeCorrelation(f.Next())
	in.setText(propContentType, f.Text("content-type"))
	in.setText(propEncoding, f.Text("content-encoding"))
	if at, ok := f.Next().Scalar().(time.Time); ok && at.UnixMilli() > 0 {
		in.set("JMSExpiration", at.UnixMilli())
		if in.md.Expiry == mq.ExpiryUnlimited {
			in.expireIn(time.Until(at).Milliseconds())
		}
	}
	if at, ok := f.Next().Scalar().(time.Time); ok && at.UnixMilli() > 0 {
		in.set("JMSTimestamp", at.UnixMilli())
	}
	in.setText("JMSXGroupID", f.Text("group-id"))
	if sequence := f.Uint("group-sequence", 0); sequence != 0 {
		in.set("JMSXGroupSeq", int32(sequence))
	}
	in.setText(propReplyGroup, f.Text("reply-to-group-id"))
	return f.Err()
}

func (in *inbound) takeCorrelation(id codec.Value) {
	if id.IsNull() {
		return
	}
	var exact bool
	in.md.CorrelID, exact = packID(id.Scalar())
	if id.IsString() { // a selector can then use LIKE or IN
		in.set("JMSCorrelationID", id.Text())
		_, spelled := parseHexID(id.Text())
		exact = !spelled
	}
	if !exact {
		in.set(propCorrelationID, []byte(id))
	}
}

func (in *inbound) takeApplicationProperties() error {
	var others codec.Map
	for key, value := range in.application.Pairs() {
		if key.Bytes() == nil {
			return codec.Errorf(codec.DecodeError, "an application property's name is not a string")
		}
		name := key.Text()
		near, exact := nearest(value)
		visible := isApplicationName(name) && (exact || near != nil)
		if visible {
			in.set(name, near)
		}
		if !visible || !exact {
			others = append(others, name, value)
		}
	}
	if others != nil {
		in.set(propProperties, codec.Append(nil, others))
	}
	return nil
}

func isApplicationName(name string) bool {
	return header.IsApplicationName(name) && !strings.HasPrefix(name, amqpFolder)
}

// nearest returns the property value that is most like v, or nil, and whether it is the same.
func nearest(v codec.Value) (value any, exact bool) {
	if n, ok := v.Unsigned(); ok && n <= math.MaxInt64 {
		return int64(n), false
	}
	switch scalar := v.Scalar().(type) {
	case codec.Symbol:
		return string(scalar), false
	case codec.UUID:
		return uuidText(scalar), false
	case time.Time:
		return scalar.UnixMilli(), false
	case codec.Value, uint64:
		return nil, false
	default:
		return scalar, true
	}
}

func (in *inbound) takeBody() []byte {
	contentType, _ := in.stored[propContentType].(string)
	switch domain := in.stored[propDomain]; {
	case in.sections == 0:
		in.set(propBody, bodyNone)
		return nil
	case in.kind == codec.Data:
		if set, isText := textSet(contentType); isText && in.stored[propEncoding] == nil {
			in.md.Format, in.md.CCSID, in.md.Encoding = mq.FormatString, set.CCSID, set.Encoding
			in.set(propBody, bodyData)
		} else if domain == domainBytes {
			in.md.Encoding = mq.EncodingBigEndian // as a BytesMessage writes its numbers
		}
		return in.joinData()
	case in.kind == codec.AMQPValue && in.first.IsString():
		in.md.Format = mq.FormatString
		return in.first.Bytes()
	case in.kind == codec.AMQPValue && in.first.IsBinary():
		in.set(propBody, bodyValue)
		return in.first.Bytes()
	case in.kind == codec.AMQPValue && in.first.IsMap() && (domain == nil || domain == domainMap):
		return in.takeElements(domainMap, header.MapBody)
	case in.kind == codec.AMQPSequence && in.sections == 1 && domain == domainStream:
		return in.takeElements(domainStream, header.StreamBody)
	}
	in.md.Format = FormatAMQP
	return in.body
}

// textSet returns the character set of a content type that is text.
func textSet(contentType string) (ccsid.Set, bool) {
	if !strings.HasPrefix(strings.ToLower(contentType), "text/") {
		return ccsid.Set{}, false
	}
	_, parameters, _ := mime.ParseMediaType(contentType)
	return ccsid.Named(cmp.Or(parameters["charset"], "utf-8"))
}

func (in *inbound) joinData() []byte {
	if in.sections == 1 {
		return in.first.Bytes()
	}
	joined := make([]byte, 0, len(in.body))
	for rest := in.body; len(rest) > 0; {
		var section codec.Value
		section, rest, _ = codec.Split(rest) // Parse has checked it
		_, content := section.Described()
		joined = append(joined, content.Bytes()...)
	}
	return joined
}

// maxElements bounds the maps and streams that become XML, which is many times their size.
const maxElements = 10_000

// takeElements writes a map or a stream as XML if nothing is lost by that, except that a number was
// unsigned. JavaScript clients send every positive number as unsigned.
func (in *inbound) takeElements(domain, root string) []byte {
	var elements []header.Element
	in.md.Format = FormatAMQP
	for item := range in.first.Items() {
		value, exact := nearest(item)
		_, unsigned := item.Unsigned()
		elements = append(elements, header.Element{Value: value})
		if !exact && (!unsigned || value == nil) || len(elements) > maxElements {
			return in.body
		}
	}
	if root == header.MapBody {
		pairs := elements
		elements = nil
		for pair := range slices.Chunk(pairs, 2) {
			name, ok := pair[0].Value.(string)
			elements = append(elements, header.Element{Name: name, Value: pair[1].Value})
			if !ok {
				return in.body
			}
		}
	}
	text, ok := header.EncodeElements(root, elements)
	if !ok {
		return in.body
	}
	in.md.Format = mq.FormatString
	in.set(propDomain, domain)
	return text
}
