package qmgr

import (
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A reportKind is one of the reports that a message can ask the queue manager for.
type reportKind struct {
	plain, withData, withFullData int32 // its report options
	feedback                      int32
}

var (
	arrivalReport  = reportKind{mq.ReportCOA, mq.ReportCOAWithData, mq.ReportCOAWithFullData, mq.FeedbackCOA}
	deliveryReport = reportKind{mq.ReportCOD, mq.ReportCODWithData, mq.ReportCODWithFullData, mq.FeedbackCOD}
	expiryReport   = reportKind{mq.ReportExpiration, mq.ReportExpirationWithData, mq.ReportExpirationWithFullData, mq.FeedbackExpiration}
	poisonReport   = reportKind{mq.ReportException, mq.ReportExceptionWithData, mq.ReportExceptionWithFullData, int32(mq.BackoutThresholdReached)}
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
	for _, k := range [...]reportKind{arrivalReport, deliveryReport, expiryReport, poisonReport} {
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

// packReport packs a report about a message, whose body must be whole if the report wants data. It
// returns nil if none is asked for, or if it is discarded. Like pack, it may give the lock up.
func (c *Conn) packReport(k reportKind, original *Message) *parcel {
	m, about := c.m, &original.Descriptor
	if about.Report&k.plain == 0 {
		return nil
	}
	report := Message{Descriptor: *about, Body: k.data(original)}
	md := &report.Descriptor
	md.Report, md.MsgType, md.Feedback, md.Expiry = 0, mq.MsgTypeReport, k.feedback, mq.ExpiryUnlimited
	md.ReplyToQ, md.ReplyToQMgr, md.OriginalLength = "", m.opts.Name, int32(original.Length)
	md.MsgFlags &^= unboundFlag // it names its queue manager
	opts := mq.PutPassIdentity
	if about.Report&mq.ReportPassMsgID == 0 {
		opts |= mq.PutNewMsgID
	}
	if about.Report&mq.ReportPassCorrelID == 0 {
		md.CorrelID = about.MsgID
	}
	if about.Report&mq.ReportPassDiscardAndExpiry != 0 {
		if md.Report, report.expires = about.Report&mq.ReportDiscardMessage, original.expires; k == expiryReport {
			report.expires = m.expiresAfter(expiryReportLife)
		}
	}
	m.self.stamp(md, opts)
	return c.packOrDeadLetter(Target{Type: mq.ObjectQueue, Name: about.ReplyToQ, QMgr: about.ReplyToQMgr}, &report)
}
