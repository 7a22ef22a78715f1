package amqp

import (
	"context"
	"errors"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/mq"
)

// conditions holds the reason codes that each AMQP condition stands for. The description carries the code itself.
var conditions = map[codec.Symbol][]mq.Reason{
	codec.UnauthorizedAccess:  {mq.NotAuthorized, mq.IdentityMismatch},
	codec.ResourceDeleted:     {mq.QDeleted, mq.ObjectChanged},
	codec.ResourceLocked:      {mq.ObjectInUse, mq.SubscriptionInUse},
	codec.NotAllowed:          {mq.PutInhibited, mq.GetInhibited, mq.SubInhibited, mq.DurabilityNotAllowed},
	codec.NotImplemented:      {mq.FunctionNotSupported},
	codec.MessageSizeExceeded: {mq.MsgTooBigForQ, mq.MsgTooBigForQMgr, mq.MsgTooBigForChannel, mq.PropertiesTooBig},
	codec.TransactionRollback: {mq.BackedOut},
	codec.InternalError:       {mq.ObjectDamaged},
	codec.NotFound: {mq.UnknownObjectName, mq.UnknownAliasBaseQ, mq.UnknownRemoteQMgr, mq.UnknownObjectQMgr,
		mq.ObjectNameError, mq.NoSubscription},
	codec.InvalidField: {mq.SelectorSyntaxError, mq.PropertyNameError, mq.PropertyTypeError, mq.TopicStringError,
		mq.SubNameError, mq.ExpiryError},
	codec.ResourceLimitExceeded: {mq.QFull, mq.QSpaceNotAvailable, mq.StorageNotAvailable, mq.SyncpointLimitReached,
		mq.HandleNotAvailable, mq.ResourceProblem},
	codec.ConnectionForced: {mq.ConnectionBroken, mq.CallInterrupted, mq.QMgrStopping, mq.QMgrQuiescing,
		mq.QMgrNotAvailable, mq.HConnError, mq.ChannelNotAvailable, mq.UnexpectedError},
}

// condition returns what the client is told of an error, which may be nil.
func condition(err error) *codec.Error {
	if fault, ok := errors.AsType[*codec.Error](err); ok || err == nil {
		return fault
	}
	if errors.Is(err, context.Canceled) {
		err = mq.ConnectionBroken
	}
	for symbol, reasons := range conditions {
		if slices.Contains(reasons, mq.ReasonOf(err)) {
			return &codec.Error{Condition: symbol, Description: err.Error()}
		}
	}
	return &codec.Error{Condition: codec.PreconditionFailed, Description: err.Error()}
}

// fatal reports whether an error is about the connection and not the request. A client must then
// reconnect and try again, and not take its request for refused.
func fatal(err error) bool { return err != nil && condition(err).Condition == codec.ConnectionForced }

// forced returns the error with which the server closes a connection by its own choice.
func forced(reason mq.Reason, why string) *codec.Error {
	return codec.Errorf(codec.ConnectionForced, "%v: %s", reason, why)
}
