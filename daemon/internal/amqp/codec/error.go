package codec

import "fmt"

// Error conditions.
const (
	InternalError         Symbol = "amqp:internal-error"
	NotFound              Symbol = "amqp:not-found"
	UnauthorizedAccess    Symbol = "amqp:unauthorized-access"
	DecodeError           Symbol = "amqp:decode-error"
	ResourceLimitExceeded Symbol = "amqp:resource-limit-exceeded"
	NotAllowed            Symbol = "amqp:not-allowed"
	InvalidField          Symbol = "amqp:invalid-field"
	NotImplemented        Symbol = "amqp:not-implemented"
	ResourceLocked        Symbol = "amqp:resource-locked"
	PreconditionFailed    Symbol = "amqp:precondition-failed"
	ResourceDeleted       Symbol = "amqp:resource-deleted"
	IllegalState          Symbol = "amqp:illegal-state"
	FrameSizeTooSmall     Symbol = "amqp:frame-size-too-small"
	ConnectionForced      Symbol = "amqp:connection:forced"
	FramingError          Symbol = "amqp:connection:framing-error"
	ConnectionRedirect    Symbol = "amqp:connection:redirect"
	HandleInUse           Symbol = "amqp:session:handle-in-use"
	UnattachedHandle      Symbol = "amqp:session:unattached-handle"
	TransferLimitExceeded Symbol = "amqp:link:transfer-limit-exceeded"
	MessageSizeExceeded   Symbol = "amqp:link:message-size-exceeded"
	UnknownTransaction    Symbol = "amqp:transaction:unknown-id"
	TransactionRollback   Symbol = "amqp:transaction:rollback"
)

// maxDescription bounds a description and its info together, so that an error fits the smallest frame.
const maxDescription = 360

// An Error is what ends a connection, a session or a link, or rejects a message.
type Error struct {
	Condition   Symbol
	Description string
	Info        Map
}

// Errorf returns an *Error with a formatted description.
func Errorf(condition Symbol, format string, args ...any) *Error {
	return &Error{Condition: condition, Description: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Condition) + ": " + e.Description }

func (e *Error) append(b []byte) []byte {
	if e == nil {
		return append(b, codeNull)
	}
	var info any
	if e.Info != nil {
		info = e.Info
	}
	room := max(maxDescription-len(Append(nil, info)), maxDescription/2)
	description := e.Description[:min(len(e.Description), room)]
	return Append(b, Composite(errorDescriptor, e.Condition, description, info))
}
