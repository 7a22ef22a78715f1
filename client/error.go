package client

import (
	"errors"
	"fmt"
	"strings"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
)

// A Reason is an MQRC reason code, with IBM's value. It is an error, so that
// errors.Is(err, client.ErrQueueFull) and errors.Is(err, client.Reason(2053)) both work.
type Reason int32

// The reasons that applications most often act on.
const (
	ErrBackedOut            Reason = 2003 // the unit of work was backed out; do it again
	ErrConnectionBroken     Reason = 2009 // the connection is lost, and reconnection is off
	ErrTooBigForChannel     Reason = 2010 // longer than the channel's MAXMSGL
	ErrGetInhibited         Reason = 2016
	ErrConnectionClosed     Reason = 2018 // the Conn was closed
	ErrHandleClosed         Reason = 2019 // the Queue or Consumer was closed
	ErrTooBigForQueue       Reason = 2030
	ErrTooBigForManager     Reason = 2031
	ErrNoMessage            Reason = 2033
	ErrNotAuthorized        Reason = 2035 // the queue manager's error log says why
	ErrInUse                Reason = 2042
	ErrOptions              Reason = 2046
	ErrPutInhibited         Reason = 2051
	ErrQueueDeleted         Reason = 2052
	ErrQueueFull            Reason = 2053
	ErrQueueNotEmpty        Reason = 2055
	ErrQueueManagerName     Reason = 2058
	ErrNotAvailable         Reason = 2059 // the queue manager is not running
	ErrTruncated            Reason = 2080 // longer than GetOptions.MaxLength
	ErrUnknownObject        Reason = 2085
	ErrQuiescing            Reason = 2161
	ErrStopping             Reason = 2162
	ErrIncompleteGroup      Reason = 2241
	ErrSelectorSyntax       Reason = 2459
	ErrKeyRepository        Reason = 2381 // the client's key repository cannot be used
	ErrTLS                  Reason = 2393 // one side has refused the other's TLS, or the lack of it
	ErrPeerName             Reason = 2398 // the queue manager's certificate does not match PeerName
	ErrPeerNameSyntax       Reason = 2399
	ErrChannelNotAvailable  Reason = 2537
	ErrHostNotAvailable     Reason = 2538
	ErrUnknownChannel       Reason = 2540
	ErrStandby              Reason = 2543 // only replicas answered
	ErrCallInterrupted      Reason = 2549 // the call may or may not have taken effect
	ErrReconnectionTimedOut Reason = 2556
	ErrPasswordProtection   Reason = 2594 // the password would have crossed the network without TLS
	ErrClientConfig         Reason = 2278 // mqclient.ini cannot be used
	ErrChannelTable         Reason = 2600 // the channel table cannot be read or used
	ErrCommandFailed        Reason = 3008 // an MQSC command failed
)

// String returns IBM's name for the reason, such as MQRC_Q_FULL.
func (r Reason) String() string {
	if r == ErrCommandFailed {
		return "MQRCCF_COMMAND_FAILED"
	}
	return mq.Reason(r).String()
}

// Error returns the name and the number, such as "MQRC_Q_FULL (2053)".
func (r Reason) Error() string { return fmt.Sprintf("%s (%d)", r.String(), int32(r)) }

// ReasonOf returns the reason that err carries. It returns 0 for nil, and for an error that has
// none, such as that of a context which ended before its call was sent.
func ReasonOf(err error) Reason {
	reason, _ := errors.AsType[Reason](err)
	return reason
}

// An Error is the failure of one call.
type Error struct {
	Op     string // the call, such as "put"
	Object string // the queue or queue manager, if there is one
	Reason Reason // 0 if a context ended and the call had no effect
	Detail string // the cause and the remedy, where the reason does not say it all
	Err    error  // the underlying error, if there is one
}

func (e *Error) Error() string {
	parts := []string{strings.TrimSpace(e.Op + " " + e.Object)}
	if e.Reason != 0 {
		parts = append(parts, e.Reason.Error())
	}
	if e.Detail != "" {
		parts = append(parts, e.Detail)
	}
	if e.Err != nil {
		parts = append(parts, e.Err.Error())
	}
	return strings.Join(parts, ": ")
}

// Unwrap returns the reason and the underlying error.
func (e *Error) Unwrap() []error {
	var errs []error
	if e.Reason != 0 {
		errs = append(errs, e.Reason)
	}
	if e.Err != nil {
		errs = append(errs, e.Err)
	}
	return errs
}

// failure returns an error that has yet to be given its call: see callError.
func failure(reason Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// fromInternal returns an error of the formats' packages as one of this package's.
func fromInternal(err error) error {
	if e, ok := errors.AsType[*mq.Error](err); ok {
		return &Error{Reason: Reason(e.Reason), Detail: e.Detail}
	}
	return err
}

// callError returns err as the failure of one call. It copies err, because one error may end many calls.
func callError(op, object string, err error) error {
	if err == nil {
		return nil
	}
	e := Error{Err: err}
	if known, ok := errors.AsType[*Error](err); ok {
		e = *known
	} else if raw, ok := errors.AsType[*mqi.Error](err); ok {
		e = Error{Reason: Reason(raw.Reason), Detail: raw.Detail, Err: raw.Err}
	}
	e.Op, e.Object = op, object
	return &e
}
