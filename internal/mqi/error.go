package mqi

import (
	"errors"
	"fmt"
	"strings"

	"github.com/troika-mq/troika/internal/mq"
)

// An Error is the failure of one call. One Error may end many calls, so nobody changes it.
type Error struct {
	Reason mq.Reason // 0 if a context ended and the call had no effect
	Detail string    // the cause and the remedy, where the reason does not say it all
	Err    error     // the underlying error, if there is one
}

func (e *Error) Error() string {
	var parts []string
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

// ReasonOf returns the reason that err carries. It returns 0 for nil, and for an error that has
// none, such as that of a context which ended before its call was sent.
func ReasonOf(err error) mq.Reason {
	reason, _ := errors.AsType[mq.Reason](err)
	return reason
}

func failure(reason mq.Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}
