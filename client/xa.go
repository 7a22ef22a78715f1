package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
	"github.com/troika-mq/troika/internal/wire"
)

// An XID names a branch of a global transaction. FormatID is any number but -1. Global has 1 to 64 bytes, and
// Branch up to 64.
type XID struct {
	FormatID       int32
	Global, Branch string
}

// An XACode is the return code of an XA call that has failed. Test for one with errors.Is, or get it with errors.As.
// Its method RolledBack reports whether it is one of the codes which say that the branch has been rolled back.
type XACode = mq.XACode

// The return codes.
const (
	ErrXARolledBack        = mq.XARolledBack        // XA_RBROLLBACK
	ErrXAConnectionLost    = mq.XACommFailure       // XA_RBCOMMFAIL: rolled back
	ErrXATimeout           = mq.XATimeout           // XA_RBTIMEOUT: rolled back
	ErrXAHeuristicCommit   = mq.XAHeuristicCommit   // XA_HEURCOM: an administrator has committed it; call Forget
	ErrXAHeuristicRollback = mq.XAHeuristicRollback // XA_HEURRB: an administrator has backed it out; call Forget
	ErrXAUnavailable       = mq.XAUnavailable       // XAER_RMFAIL: the outcome is unknown; try again later
	ErrXAUnknownXID        = mq.XAUnknownXID        // XAER_NOTA
	ErrXADuplicateXID      = mq.XADuplicateXID      // XAER_DUPID
	ErrXAProtocol          = mq.XAProtocol          // XAER_PROTO: the branch is not in a state for the call
	ErrXAOutside           = mq.XAOutside           // XAER_OUTSIDE: the connection has a unit of work of its own
	ErrXAInvalid           = mq.XAInvalid           // XAER_INVAL
	ErrXAResource          = mq.XAResourceError     // XAER_RMERR: no branch can be started
)

// An XAResource lets a transaction manager commit a connection's work together with that of a database. Between
// Start and End, the connection's puts and gets with Syncpoint belong to the branch. Any connection of the same user
// can prepare and complete it. Make one call at a time.
//
// Once a connection has made such a call, it and its sessions stay with their queue manager.
type XAResource struct{ raw *mqi.Conn }

// XA returns the connection's XA calls.
func (c *Conn) XA() XAResource { return XAResource{c.raw} }

func xaError(call string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("XA %s: %w", call, err)
}

// Start begins a branch. Unless the timeout is zero, the branch is rolled back if it is not prepared within it.
func (x XAResource) Start(ctx context.Context, xid XID, timeout time.Duration) error {
	return xaError("start", x.raw.XAStart(ctx, mq.XID(xid), 0, timeout))
}

// Join adds the connection's work to a branch that has been started, and is not prepared.
func (x XAResource) Join(ctx context.Context, xid XID) error {
	return xaError("join", x.raw.XAStart(ctx, mq.XID(xid), mq.XAJoin, 0))
}

// Suspend interrupts the connection's work on a branch, until Resume or End.
func (x XAResource) Suspend(ctx context.Context, xid XID) error {
	return xaError("suspend", x.raw.XAEnd(ctx, mq.XID(xid), mq.XASuspend))
}

// Resume goes on with a branch that this connection has suspended.
func (x XAResource) Resume(ctx context.Context, xid XID) error {
	return xaError("resume", x.raw.XAStart(ctx, mq.XID(xid), mq.XAResume, 0))
}

// End ends the connection's work on a branch, which can then be prepared, committed in one phase or rolled back.
func (x XAResource) End(ctx context.Context, xid XID) error {
	return xaError("end", x.raw.XAEnd(ctx, mq.XID(xid), mq.XASuccess))
}

// Prepare makes sure that a branch can be committed, whatever fails meanwhile. A branch that has done nothing is
// read-only: it is complete, and needs no commit.
func (x XAResource) Prepare(ctx context.Context, xid XID) (readOnly bool, err error) {
	err = x.raw.XAComplete(ctx, wire.TypeXAPrepare, mq.XID(xid), 0)
	if errors.Is(err, mq.XAReadOnly) {
		return true, nil
	}
	return false, xaError("prepare", err)
}

// Commit commits a prepared branch.
func (x XAResource) Commit(ctx context.Context, xid XID) error {
	return xaError("commit", x.raw.XAComplete(ctx, wire.TypeXACommit, mq.XID(xid), 0))
}

// CommitOnePhase commits a branch that has been ended, and not prepared.
func (x XAResource) CommitOnePhase(ctx context.Context, xid XID) error {
	return xaError("commit", x.raw.XAComplete(ctx, wire.TypeXACommit, mq.XID(xid), mq.XAOnePhase))
}

// Rollback undoes a branch that has been ended or prepared.
func (x XAResource) Rollback(ctx context.Context, xid XID) error {
	return xaError("rollback", x.raw.XAComplete(ctx, wire.TypeXARollback, mq.XID(xid), 0))
}

// Forget discards a branch that an administrator has committed or backed out.
func (x XAResource) Forget(ctx context.Context, xid XID) error {
	return xaError("forget", x.raw.XAComplete(ctx, wire.TypeXAForget, mq.XID(xid), 0))
}

// Recover lists the user's branches that are prepared, or that wait for Forget. An administrator is told of all users'.
func (x XAResource) Recover(ctx context.Context) ([]XID, error) {
	found, err := x.raw.XARecover(ctx)
	xids := make([]XID, len(found))
	for i, xid := range found {
		xids[i] = XID(xid)
	}
	return xids, xaError("recover", err)
}
