package amqp

import (
	"context"
	"errors"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/mq"
)

// conditions gives a reason code its AMQP name. The description carries the code itself.
var conditions = func() map[mq.Reason]codec.Symbol {
	table := map[mq.Reason]codec.Symbol{}
	for symbol, reasons := range map[codec.Symbol][]mq.Reason{
		codec.UnauthorizedAccess:  {mq.NotAuthorized, mq.IdentityMismatch},
		codec.NotFound:            {mq.UnknownObjectName, mq.UnknownAliasBaseQ, mq.UnknownRemoteQMgr, mq.UnknownObjectQMgr, mq.NoSubscription},
		codec.ResourceDeleted:     {mq.QDeleted, mq.ObjectChanged},
		codec.ResourceLocked:      {mq.ObjectInUse, mq.SubscriptionInUse},
		codec.NotAllowed:          {mq.PutInhibited, mq.GetInhibited, mq.SubInhibited, mq.DurabilityNotAllowed},
		codec.NotImplemented:      {mq.FunctionNotSupported},
		codec.InvalidField:        {mq.SelectorSyntaxError, mq.PropertyNameError, mq.PropertyTypeError, mq.TopicStringError, mq.SubNameError},
		codec.MessageSizeExceeded: {mq.MsgTooBigForQ, mq.MsgTooBigForQMgr, mq.MsgTooBigForChannel, mq.PropertiesTooBig},
		codec.TransactionRollback: {mq.BackedOut},
		codec.InternalError:       {mq.ObjectDamaged},
		codec.ResourceLimitExceeded: {
			mq.QFull, mq.QSpaceNotAvailable, mq.StorageNotAvailable, mq.SyncpointLimitReached, mq.HandleNotAvailable, mq.ResourceProblem,
		},
		codec.ConnectionForced: {
			mq.ConnectionBroken, mq.CallInterrupted, mq.QMgrStopping, mq.QMgrQuiescing, mq.QMgrNotAvailable, mq.HConnError,
			mq.ChannelNotAvailable, mq.UnexpectedError,
		},
	} {
		for _, reason := range reasons {
			table[reason] = symbol
		}
	}
	return table
}()

// condition returns what the client is told of an error, which may be nil.
func condition(err error) *codec.Error {
	if fault, ok := errors.AsType[*codec.Error](err); ok || err == nil {
		return fault
	}
	if errors.Is(err, context.Canceled) {
		err = mq.ConnectionBroken
	}
	symbol, ok := conditions[mq.ReasonOf(err)]
	if !ok {
		symbol = codec.PreconditionFailed
	}
	return &codec.Error{Condition: symbol, Description: err.Error()}
}

// fatal reports whether an error is about the connection and not the request. A client must then
// reconnect and try again, and not take its request for refused.
func fatal(err error) bool { return err != nil && condition(err).Condition == codec.ConnectionForced }
