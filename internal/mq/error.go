package mq

import (
	"errors"
	"fmt"
)

// An Error is a reason code with the particulars: the thing, the cause and the remedy.
type Error struct {
	Reason Reason
	Detail string
}

// Errorf returns an *Error with a formatted detail.
func Errorf(reason Reason, format string, args ...any) error {
	return &Error{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Detail == "" {
		return e.Reason.Error()
	}
	return e.Reason.Error() + ": " + e.Detail
}

// Unwrap returns the reason.
func (e *Error) Unwrap() error { return e.Reason }

// ReasonOf returns the reason that err carries: None for nil, UnexpectedError if it has none.
func ReasonOf(err error) Reason {
	if err == nil {
		return None
	}
	if reason, ok := errors.AsType[Reason](err); ok {
		return reason
	}
	return UnexpectedError
}
