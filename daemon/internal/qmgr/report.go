package qmgr

import (
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A reportKind is one of the reports that a message can ask the queue manager for.
type reportKind struct {
	plain, withData, withFullData int32 // its report options
	feedback                      int32
}

var (
	arrivalReport   = reportKind{mq.ReportCOA, mq.ReportCOAWithData, mq.ReportCOAWithFullData, mq.FeedbackCOA}
	deliveryReport  = reportKind{mq.ReportCOD, mq.ReportCODWithData, mq.ReportCODWithFullData, mq.FeedbackCOD}
	expiryReport    = reportKind{mq.ReportExpiration, mq.ReportExpirationWithData, mq.ReportExpirationWithFullData, mq.FeedbackExpiration}
	exceptionReport = reportKind{mq.ReportException, mq.ReportExceptionWithData, mq.ReportExceptionWithFullData, 0}
)

const (
	requestedReports = mq.ReportCOAWithFullData | mq.ReportCODWithFullData | mq.ReportExpirationWithFullData | mq.ReportExceptionWithFullData
	knownReports     = requestedReports | mq.ReportPAN | mq.ReportNAN | mq.ReportActivity | mq.ReportPassMsgID | mq.ReportPassCorrelID |
		mq.ReportPassDiscardAndExpiry | mq.ReportDiscardMessage
	// refusedReports are the options that must not be carried without effect.
	refusedReports = 0x101FFF00 &^ knownReports

	reportData       = 100 // bytes after the headers, in a report with data
	expiryReportLife = 600 // tenths of a second, if the original passes its expiry on
)

func checkReportOptions(md *mq.Descriptor) error {
	valid := md.Report&refusedReports == 0
	for _, k := range [...]reportKind{arrivalReport, deliveryReport, expiryReport, exceptionReport} {
		asked := md.Report & k.withFullData
		valid = valid && (asked == 0 || asked == k.plain || asked == k.withData || asked == k.withFullData)
	}
	switch {
	case !valid:
		return mq.Errorf(mq.ReportOptionsError, "report options %#x are not valid", md.Report)
	case md.Report&(requestedReports|mq.ReportPAN|mq.ReportNAN) != 0 && md.ReplyToQ == "":
		return mq.Errorf(mq.MissingReplyToQ, "a message that asks for reports needs a reply-to queue")
	default:
		return nil
	}
}

func (k reportKind) requested(md *mq.Descriptor) bool { return md.Report&k.plain != 0 }
func (k reportKind) wantsData(md *mq.Descriptor) bool { return md.Report&k.withData == k.withData }

// data returns as much of the original's data as its sender asked for.
func (k reportKind) data(original *Message) []byte {
	md, body := original.Descriptor, original.Body
	switch md.Report & k.withFullData {
	case k.withFullData:
		return body
	case k.withData:
		rest := body
		if md.Format == header.FormatDeadLetter {
			if _, inner, err := header.TakeDeadLetter(&md, rest); err == nil {
				rest = inner
			}
		}
		if _, inner, err := header.TakeProperties(&md, rest); err == nil {
			rest = inner
		}
		return body[:len(body)-max(len(rest)-reportData, 0)]
	default:
		return nil
	}
}

// reportUnlocking packs a report about a message, whose body must be whole if the report wants data. It
// returns nil if none is asked for, or if it is discarded. Like pack, it may give the lock up.
func (rs *reserver) reportUnlocking(k reportKind, original *Message) *uow.Reservation {
	if !k.requested(&original.Descriptor) {
		return nil
	}
	return rs.reserveOrDeadLetterUnlocking(replyTarget(&original.Descriptor), rs.reportOn(k, original))
}

// lastReportUnlocking is packReport for a report that is all that will be left of the original. It never
// discards the report: after an error the caller must keep the original.
func (rs *reserver) lastReportUnlocking(k reportKind, original *Message) (*uow.Reservation, error) {
	if !k.requested(&original.Descriptor) {
		return nil, nil
	}
	to, report := replyTarget(&original.Descriptor), rs.reportOn(k, original)
	p, refusal := rs.reserveUnlocking(to, report)
	if refusal == nil {
		return p, nil
	}
	p, err := rs.deadLetterUnlocking(to, mq.ReasonOf(refusal), report)
	if err != nil {
		return nil, mq.Errorf(mq.ReasonOf(refusal), "its report cannot go to queue %q (%v), nor be dead-lettered (%v)",
			to.Name, refusal, err)
	}
	return p, nil
}

// exceptionReportUnlocking packs the exception report about a message that has been refused for reason. letter
// is its dead letter, or nil if it is to be discarded, which an error then forbids.
func (rs *reserver) exceptionReportUnlocking(reason mq.Reason, original *Message, letter *uow.Reservation) (*uow.Reservation, error) {
	k := exceptionReport
	k.feedback = int32(reason)
	if letter == nil {
		return rs.lastReportUnlocking(k, original)
	}
	return rs.reportUnlocking(k, original), nil
}

func replyTarget(md *mq.Descriptor) Target {
	return Target{Type: mq.ObjectQueue, Name: md.ReplyToQ, QMgr: md.ReplyToQMgr}
}

// reportOn makes the report about a message.
func (c *core) reportOn(k reportKind, original *Message) *Message {
	about := &original.Descriptor
	report := &Message{Descriptor: *about, Body: k.data(original)}
	md := &report.Descriptor
	md.Report, md.MsgType, md.Feedback, md.Expiry = 0, mq.MsgTypeReport, k.feedback, mq.ExpiryUnlimited
	md.ReplyToQ, md.ReplyToQMgr, md.OriginalLength = "", c.opts.Name, int32(original.Length)
	takeForwardingFlags(md) // it names its queue manager
	opts := mq.PutPassIdentity
	if about.Report&mq.ReportPassMsgID == 0 {
		opts |= mq.PutNewMsgID
	}
	if about.Report&mq.ReportPassCorrelID == 0 {
		md.CorrelID = about.MsgID
	}
	if about.Report&mq.ReportPassDiscardAndExpiry != 0 {
		md.Report, report.expires = about.Report&mq.ReportDiscardMessage, original.expires
		if k == expiryReport {
			report.expires = c.expiry.expiresAfter(expiryReportLife)
		}
	}
	c.stamp(md, opts, &c.self)
	return report
}
