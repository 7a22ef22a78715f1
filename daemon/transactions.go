package daemon

import (
	"errors"
	"io"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/mq"
)

var transactionStates = map[store.BranchState]control.TransactionState{
	0: control.NotPrepared, store.Prepared: control.InDoubt,
	store.HeuristicallyCommitted: control.Committed, store.HeuristicallyRolledBack: control.BackedOut,
}

var resolutions = map[control.TransactionState]store.BranchState{
	control.Committed: store.HeuristicallyCommitted, control.BackedOut: store.HeuristicallyRolledBack,
	control.Forgotten: store.Forgotten,
}

// writeTransactions is dspmqtrn.
func (c *controlServer) writeTransactions(node *ha.Node, out io.Writer) *control.Refusal {
	qm, refusal := c.instance.activeQueueManager(node)
	if refusal != nil {
		return refusal
	}
	branches, err := qm.Branches()
	if err != nil {
		return errNoActive
	}
	all := make([]control.Transaction, len(branches))
	for i, b := range branches {
		all[i] = control.Transaction{
			Number: uint64(b.Number), State: transactionStates[b.State],
			FormatID: b.XID.FormatID, Global: []byte(b.XID.Global), Branch: []byte(b.XID.Branch),
			User: b.User, Application: b.Application, Began: b.Began, Prepared: b.Time, Messages: b.Messages,
		}
	}
	return writeJSON(out, all)
}

// resolve is rsvmqtrn.
func (c *controlServer) resolve(node *ha.Node, user string, r control.Resolution) *control.Refusal {
	next, known := resolutions[r.State]
	if !known {
		return refuse(control.BadRequest, "a transaction cannot be made %.40q", r.State)
	}
	qm, refusal := c.instance.activeQueueManager(node)
	if refusal != nil {
		return refusal
	}
	xid, err := qm.Resolve(r.Number, next)
	switch cause, refused := errors.AsType[*mq.XAError](err); {
	case refused && cause.Code == mq.XAUnknownXID:
		return refuse(control.NoMatch, "%s", cause.Detail)
	case refused:
		return refuse(control.NotNow, "%s", cause.Detail)
	case err != nil:
		return refuse(control.Failed, "%v; dspmqtrn -a shows the transaction's state", err)
	}
	c.logger.Warn("An administrator has resolved an XA branch by hand.", "xid", xid, "state", r.State, "user", user)
	return nil
}
