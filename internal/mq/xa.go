package mq

import (
	"errors"
	"fmt"
	"strconv"
)

// An XID names a branch of a global transaction, as in the X/Open XA specification.
type XID struct {
	FormatID int32
	// Global is the global transaction id, and Branch the branch qualifier. Both are bytes, not text.
	Global, Branch string
}

// MaxXIDPart is the greatest length of each of an XID's two parts.
const MaxXIDPart = 64

// Check says why x names no branch, or returns nil.
func (x XID) Check() error {
	if x.FormatID == -1 || x.Global == "" || len(x.Global) > MaxXIDPart || len(x.Branch) > MaxXIDPart {
		return XAErrorf(XAInvalid, "an XID needs a format id other than -1, a global id of 1 to %d bytes "+
			"and a branch qualifier of at most as many", MaxXIDPart)
	}
	return nil
}

func (x XID) String() string { return fmt.Sprintf("%d:%X:%X", x.FormatID, x.Global, x.Branch) }

// XAFlags are the flags of an XA call.
type XAFlags uint32

// The flags: TMJOIN and the like.
const (
	XAMigrate   XAFlags = 0x00100000
	XAJoin      XAFlags = 0x00200000
	XAEndScan   XAFlags = 0x00800000
	XAStartScan XAFlags = 0x01000000
	XASuspend   XAFlags = 0x02000000
	XASuccess   XAFlags = 0x04000000
	XAResume    XAFlags = 0x08000000
	XANoWait    XAFlags = 0x10000000
	XAFail      XAFlags = 0x20000000
	XAOnePhase  XAFlags = 0x40000000
	XAAsync     XAFlags = 0x80000000
)

// An XACode is the return code of an XA call. All but XAOK are used as errors.
type XACode int32

// The return codes that Troika uses.
const (
	XAOK                XACode = 0
	XAReadOnly          XACode = 3
	XAHeuristicRollback XACode = 6
	XAHeuristicCommit   XACode = 7
	XANoMigrate         XACode = 9
	XARolledBack        XACode = 100
	XACommFailure       XACode = 101
	XATimeout           XACode = 106
	XANoAsync           XACode = -2
	XAResourceError     XACode = -3
	XAUnknownXID        XACode = -4
	XAInvalid           XACode = -5
	XAProtocol          XACode = -6
	XAUnavailable       XACode = -7
	XADuplicateXID      XACode = -8
	XAOutside           XACode = -9

	lastXARollback XACode = 107
)

var xaNames = map[XACode]string{
	XAOK: "XA_OK", XAReadOnly: "XA_RDONLY", XAHeuristicRollback: "XA_HEURRB", XAHeuristicCommit: "XA_HEURCOM",
	XANoMigrate: "XA_NOMIGRATE", XARolledBack: "XA_RBROLLBACK", XACommFailure: "XA_RBCOMMFAIL",
	XATimeout: "XA_RBTIMEOUT", XANoAsync: "XAER_ASYNC", XAResourceError: "XAER_RMERR", XAUnknownXID: "XAER_NOTA",
	XAInvalid: "XAER_INVAL", XAProtocol: "XAER_PROTO", XAUnavailable: "XAER_RMFAIL", XADuplicateXID: "XAER_DUPID",
	XAOutside: "XAER_OUTSIDE",
}

func (c XACode) Error() string {
	if name, ok := xaNames[c]; ok {
		return name + " (" + strconv.Itoa(int(c)) + ")"
	}
	return "XA return code " + strconv.Itoa(int(c))
}

// RolledBack reports whether c is one of the XA_RB codes, which say that the branch's work has been undone.
func (c XACode) RolledBack() bool { return c >= XARolledBack && c <= lastXARollback }

// An XAError is a return code with the particulars.
type XAError struct {
	Code   XACode
	Detail string
}

// XAErrorf returns an *XAError with a formatted detail.
func XAErrorf(code XACode, format string, args ...any) error {
	return &XAError{Code: code, Detail: fmt.Sprintf(format, args...)}
}

func (e *XAError) Error() string {
	if e.Detail == "" {
		return e.Code.Error()
	}
	return e.Code.Error() + ": " + e.Detail
}

// Unwrap returns the code.
func (e *XAError) Unwrap() error { return e.Code }

// XACodeOf returns the code that err carries. One that carries none leaves the outcome unknown, which is XAUnavailable.
func XACodeOf(err error) XACode {
	if err == nil {
		return XAOK
	}
	if code, ok := errors.AsType[XACode](err); ok {
		return code
	}
	return XAUnavailable
}
