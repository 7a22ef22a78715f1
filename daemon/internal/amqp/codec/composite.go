package codec

import "math"

// A Descriptor says what a described value is.
type Descriptor uint64

// Unknown is no descriptor.
const Unknown Descriptor = 0

// Performatives.
const (
	Open Descriptor = 0x10 + iota
	Begin
	Attach
	Flow
	Transfer
	Disposition
	Detach
	End
	Close
)

// Delivery states and the ends of a link.
const (
	Received Descriptor = 0x23 + iota
	Accepted
	Rejected
	Released
	Modified
	Source
	Target
)

// The lifetime policies of a dynamic node.
const (
	DeleteOnClose Descriptor = 0x2b + iota
	DeleteOnNoLinks
	DeleteOnNoMessages
	DeleteOnNoLinksOrMessages
)

// Transactions.
const (
	Coordinator Descriptor = 0x30 + iota
	Declare
	Discharge
	Declared
	TransactionalState
)

// SASL.
const (
	SASLMechanisms Descriptor = 0x40 + iota
	SASLInit
	SASLChallenge
	SASLResponse
	SASLOutcome
)

// The sections of a message, in their order.
const (
	Header Descriptor = 0x70 + iota
	DeliveryAnnotations
	MessageAnnotations
	Properties
	ApplicationProperties
	Data
	AMQPSequence
	AMQPValue
	Footer
)

// Filters.
const (
	NoLocalFilter  Descriptor = 0x468C_00000003
	SelectorFilter Descriptor = 0x468C_00000004
)

const errorDescriptor Descriptor = 0x1d

// descriptors holds the names that a peer may send in place of numbers.
var descriptors = map[string]Descriptor{
	"amqp:open:list": Open, "amqp:begin:list": Begin, "amqp:attach:list": Attach, "amqp:flow:list": Flow,
	"amqp:transfer:list": Transfer, "amqp:disposition:list": Disposition, "amqp:detach:list": Detach,
	"amqp:end:list": End, "amqp:close:list": Close, "amqp:error:list": errorDescriptor,
	"amqp:received:list": Received, "amqp:accepted:list": Accepted, "amqp:rejected:list": Rejected,
	"amqp:released:list": Released, "amqp:modified:list": Modified, "amqp:source:list": Source, "amqp:target:list": Target,
	"amqp:delete-on-close:list": DeleteOnClose, "amqp:delete-on-no-links:list": DeleteOnNoLinks,
	"amqp:delete-on-no-messages:list":          DeleteOnNoMessages,
	"amqp:delete-on-no-links-or-messages:list": DeleteOnNoLinksOrMessages,

	"amqp:coordinator:list": Coordinator, "amqp:declare:list": Declare, "amqp:discharge:list": Discharge,
	"amqp:declared:list": Declared, "amqp:transactional-state:list": TransactionalState,
	"amqp:sasl-init:list": SASLInit, "amqp:sasl-response:list": SASLResponse,
	"amqp:header:list": Header, "amqp:delivery-annotations:map": DeliveryAnnotations,
	"amqp:message-annotations:map": MessageAnnotations, "amqp:properties:list": Properties,
	"amqp:application-properties:map": ApplicationProperties, "amqp:data:binary": Data,
	"amqp:amqp-sequence:list": AMQPSequence, "amqp:amqp-value:*": AMQPValue, "amqp:footer:map": Footer,
	"apache.org:no-local-filter:list": NoLocalFilter, "apache.org:selector-filter:string": SelectorFilter,
}

// Fields reads a composite's fields in order. Those past its end are null. After a field of the
// wrong type, Err says which it was.
type Fields struct {
	rest []byte
	err  *Error
}

// Composite returns the descriptor and the fields of a described list. For null they are Unknown and none.
func (v Value) Composite() (Descriptor, Fields) {
	d, content := v.Described()
	if !v.IsNull() && !content.IsList() {
		return d, Fields{err: Errorf(DecodeError, "a value that should be a described list is not")}
	}
	return d, Fields{rest: content.items()}
}

// Err returns the first fault.
func (f *Fields) Err() error {
	if f.err == nil {
		return nil
	}
	return f.err
}

func (f *Fields) fail(name, fault string) {
	if f.err == nil {
		f.err = Errorf(DecodeError, "field %s %s", name, fault)
	}
}

// Next returns a field of any type.
func (f *Fields) Next() (v Value) {
	if len(f.rest) > 0 {
		v, f.rest = next(f.rest)
	}
	return v
}

// Skip passes over fields.
func (f *Fields) Skip(n int) {
	for range n {
		f.Next()
	}
}

// Present reports whether the next field is not null.
func (f *Fields) Present() bool { return !Value(f.rest).IsNull() }

// Uint returns an unsigned field of up to 32 bits, or initial if it is null.
func (f *Fields) Uint(name string, initial uint32) uint32 {
	v := f.Next()
	if v.IsNull() {
		return initial
	}
	n, ok := v.Unsigned()
	if !ok || n > math.MaxUint32 {
		f.fail(name, "is not an unsigned number of up to 32 bits")
	}
	return uint32(n)
}

// Mandatory records a fault if the next field is null, and returns f to read that field.
func (f *Fields) Mandatory(name string) *Fields {
	if !f.Present() {
		f.fail(name, "is missing")
	}
	return f
}

// Required is Uint for a field that cannot be null.
func (f *Fields) Required(name string) uint32 { return f.Mandatory(name).Uint(name, 0) }

// Bool returns a field that is false if it is null.
func (f *Fields) Bool(name string) bool {
	v := f.Next().Scalar()
	b, ok := v.(bool)
	if !ok && v != nil {
		f.fail(name, "is not a boolean")
	}
	return b
}

// Bytes returns a binary, string or symbol field, or nil.
func (f *Fields) Bytes(name string) []byte {
	v := f.Next()
	b := v.Bytes()
	if b == nil && !v.IsNull() {
		f.fail(name, "is not a string, symbol or binary")
	}
	return b
}

// Text is Bytes as a string.
func (f *Fields) Text(name string) string { return string(f.Bytes(name)) }
