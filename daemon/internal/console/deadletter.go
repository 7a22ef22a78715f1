package console

import (
	"cmp"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A deadLetterReason is why a message became a dead letter.
type deadLetterReason struct {
	Words string    `json:"words"`
	Code  string    `json:"code"`
	By    string    `json:"by"`
	Time  time.Time `json:"time,omitzero"`
}

// The feedback codes of a trigger monitor, and the first that is left to applications.
const (
	applCannotBeStarted mq.Reason = 265
	triggerMessageError mq.Reason = 266
	applTypeError       mq.Reason = 267
	firstApplFeedback   mq.Reason = 65536
)

var causes = map[mq.Reason]string{
	mq.QFull:                   "The queue was full",
	mq.QSpaceNotAvailable:      "The disk had no room",
	mq.PutInhibited:            "Puts to the queue were inhibited",
	mq.ClusterPutInhibited:     "Puts were inhibited on every instance of the cluster queue",
	mq.ClusterResolutionError:  "The cluster did not know the queue",
	mq.UnknownObjectName:       "The queue did not exist",
	mq.QDeleted:                "The queue had been deleted",
	mq.UnknownAliasBaseQ:       "The alias pointed to a queue that did not exist",
	mq.UnknownRemoteQMgr:       "There was no route to the queue manager",
	mq.UnknownXmitQ:            "The transmission queue did not exist",
	mq.UnknownDefXmitQ:         "The default transmission queue did not exist",
	mq.XmitQUsageError:         "The transmission queue lacked USAGE(XMITQ)",
	mq.NotAuthorized:           "The sender had no authority to put to the queue",
	mq.MsgTooBigForQ:           "The message was longer than the queue's MAXMSGL",
	mq.MsgTooBigForQMgr:        "The message was longer than the queue manager's MAXMSGL",
	mq.MsgTooBigForChannel:     "The message was longer than the channel's MAXMSGL",
	mq.PersistentNotAllowed:    "The message was persistent, and the queue temporary",
	mq.BackoutThresholdReached: "The message was backed out too often",
	mq.XQHError:                "The message had no valid transmission header",
	mq.RFHError:                "The message's properties could not be read",
	mq.FormatError:             "The message did not have the format that was expected",
	applCannotBeStarted:        "The triggered program could not be started",
	triggerMessageError:        "The trigger message was not valid",
	applTypeError:              "The trigger monitor cannot start that type of program",
}

func explain(h header.DeadLetter) *deadLetterReason {
	d := &deadLetterReason{Code: h.Reason.Error(), By: h.PutApplName, Time: h.PutTime}
	// A reason's name is the next best thing to a sentence.
	name := strings.TrimPrefix(h.Reason.String(), "MQRC_")
	fallback := "The put failed: " + strings.ToLower(strings.ReplaceAll(name, "_", " "))
	switch unnamed := strings.Trim(name, "-0123456789") == ""; {
	case h.Reason == mq.None:
		fallback = "No reason was given"
	case h.Reason >= firstApplFeedback:
		d.Code, fallback = "code "+name, "An application gave a reason of its own"
	case unnamed:
		d.Code, fallback = "code "+name, "The reason is not one that Troika knows"
	}
	d.Words = cmp.Or(causes[h.Reason], fallback)
	return d
}
