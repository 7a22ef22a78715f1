package qmgr

import (
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

// Reports of arrival, delivery, expiry and exceptions, to reply queues that may refuse them or not exist.

type modelReport struct {
	name                          string
	plain, withData, withFullData int32
	feedback                      int32
}

var (
	confirmArrival  = modelReport{"COA", mq.ReportCOA, mq.ReportCOAWithData, mq.ReportCOAWithFullData, mq.FeedbackCOA}
	confirmDelivery = modelReport{"COD", mq.ReportCOD, mq.ReportCODWithData, mq.ReportCODWithFullData, mq.FeedbackCOD}
	reportExpiry    = modelReport{
		"expiry", mq.ReportExpiration, mq.ReportExpirationWithData, mq.ReportExpirationWithFullData, mq.FeedbackExpiration,
	}
)

func reportException(reason mq.Reason) modelReport {
	return modelReport{
		"exception", mq.ReportException, mq.ReportExceptionWithData, mq.ReportExceptionWithFullData, int32(reason),
	}
}

func (x *model) addReports() {
	x.defineQueue(modelQueue{name: "REPORTS", use: forNotices})
	x.onMessage = append(x.onMessage, x.askForReports)
}

func (x *model) askForReports(msg *modelMessage) {
	if x.oneIn(2) {
		return
	}
	md := &msg.md
	for _, k := range []modelReport{confirmArrival, confirmDelivery, reportExpiry, reportException(0)} {
		if x.rand.IntN(5) < 2 {
			md.Report |= oneOf(x, k.plain, k.withData, k.withFullData)
		}
	}
	for _, option := range []int32{
		mq.ReportDiscardMessage, mq.ReportPassMsgID, mq.ReportPassCorrelID, mq.ReportPassDiscardAndExpiry,
	} {
		if x.oneIn(3) {
			md.Report |= option
		}
	}
	md.ReplyToQ = oneOf(x, "REPORTS", "REPORTS", "NOWHERE")
	// Expiry reports come in no stated order, so they go only to queues of notices.
	q := oneWhere(x, x.queues, (*modelQueue).dynamic)
	if q != nil && !q.crowded() && md.Report&mq.ReportExpiration == 0 && x.oneIn(2) {
		md.ReplyToQ = q.name
	}
}

// report adds a report to a unit, if it is asked for. It is discarded if no queue takes it.
func (x *model) report(u *modelUnit, k modelReport, about *modelMessage) {
	if about.md.Report&k.plain == 0 {
		return
	}
	r := x.newReport(k, about)
	if reason := x.offer(u, x.queue(about.md.ReplyToQ), r); reason != mq.None && r.md.Report&mq.ReportDiscardMessage == 0 {
		x.deadLetter(u, Destination{about.md.ReplyToQ, "QM1"}, reason, r)
	}
}

// reportArrival confirms the arrival of a message, unless it is only on its way to another queue manager.
func (x *model) reportArrival(u *modelUnit, msg *modelMessage) {
	if msg.to.Queue == "" {
		x.report(u, confirmArrival, msg)
	}
}

// lastReport is report for one that is all that will be left of a message. If it is asked for and no
// queue takes it, lastReport returns false, and the message has to be kept.
func (x *model) lastReport(u *modelUnit, k modelReport, about *modelMessage) bool {
	if about.md.Report&k.plain == 0 {
		return true
	}
	r := x.newReport(k, about)
	reason := x.offer(u, x.queue(about.md.ReplyToQ), r)
	return reason == mq.None || x.deadLetter(u, Destination{about.md.ReplyToQ, "QM1"}, reason, r)
}

// giveUp dead-letters or discards a message that cannot go where it should, and reports the exception.
// It returns false, having done nothing, if the message would be lost.
func (x *model) giveUp(u *modelUnit, to Destination, reason mq.Reason, msg *modelMessage,
	useDeadLetterQueue bool) bool {
	if msg.md.Report&mq.ReportDiscardMessage != 0 {
		return x.lastReport(u, reportException(reason), msg)
	}
	if !useDeadLetterQueue || !x.deadLetter(u, to, reason, msg) {
		return false
	}
	x.report(u, reportException(reason), msg)
	return true
}

func (x *model) newReport(k modelReport, about *modelMessage) *modelMessage {
	asked := about.md.Report
	r := &modelMessage{label: k.name + " of " + about.label, md: about.md, newID: about.newID}
	switch asked & k.withFullData {
	case k.withData:
		r.body = about.body[:min(len(about.body), about.headers+100)]
	case k.withFullData:
		r.body = about.body
	}
	md := &r.md
	md.Report, md.MsgType, md.Feedback, md.OriginalLength = 0, mq.MsgTypeReport, k.feedback, int32(len(about.body))
	md.ReplyToQ, md.ReplyToQMgr = "", "QM1"
	md.PutApplType, md.PutApplName, md.PutTime = mq.ApplTypeQMgr, "QM1", x.timeOfDay().Truncate(10*time.Millisecond).UTC()
	if asked&mq.ReportPassMsgID == 0 {
		md.MsgID, r.newID = mq.ID{}, true
	}
	if asked&mq.ReportPassCorrelID == 0 {
		md.CorrelID = about.md.MsgID
	}
	if asked&mq.ReportPassDiscardAndExpiry != 0 {
		md.Report, r.expires = asked&mq.ReportDiscardMessage, about.expires
		if k == reportExpiry {
			r.expires = x.expiryOf(600)
		}
	}
	return r
}
