package agent

import (
	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// copiedBy gives the copy option with which a property of the original message reaches the new one.
var copiedBy = map[int32]int32{
	cmqc.MQACTP_NEW: 0, cmqc.MQACTP_FORWARD: cmqc.MQCOPY_FORWARD, cmqc.MQACTP_REPLY: cmqc.MQCOPY_REPLY,
	cmqc.MQACTP_REPORT: cmqc.MQCOPY_REPORT,
}

// combine returns the descriptor and the properties that the two handles of an MQPMO and its Action make.
func (m *messageHandles) combine(s *session, pmo *cmqc.MQPMO, length int) (cmqc.MQMD, []header.Property, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	handles := [2]*messageHandle{{md: cmqc.MQMD_DEFAULT}, {}}
	for i, id := range [...]int64{pmo.OriginalMsgHandle, pmo.NewMsgHandle} {
		if id == cmqc.MQHM_NONE {
			continue
		}
		var err error
		if handles[i], err = m.find(s, id); err != nil {
			return cmqc.MQMD{}, nil, err
		}
	}
	copyOption, known := copiedBy[pmo.Action]
	if !known {
		return cmqc.MQMD{}, nil, mq.Errorf(cmqc.MQRC_ACTION_ERROR, "%d is no Action", pmo.Action)
	}
	original, amendment := handles[0], handles[1]
	var properties []header.Property
	for _, p := range original.properties {
		copied := pmo.Action == cmqc.MQACTP_NEW || descriptorFor(p.Usage).CopyOptions&(copyOption|cmqc.MQCOPY_ALL) != 0
		if copied && amendment.search(p.Name, 0) < 0 {
			properties = append(properties, p)
		}
	}
	md := original.md
	md.Version = cmqc.MQMD_VERSION_2
	if pmo.Action == cmqc.MQACTP_REPLY || pmo.Action == cmqc.MQACTP_REPORT {
		answer(&md, pmo.Action == cmqc.MQACTP_REPORT, length)
	}
	amendment.overlay(&md)
	return md, append(properties, amendment.properties...), nil
}

// answer turns a message's descriptor into that of its reply or report, as its report options ask.
func answer(md *cmqc.MQMD, isReport bool, length int) {
	asked := md.Report
	md.Report, md.Feedback, md.BackoutCount = 0, 0, 0
	md.ReplyToQ, md.ReplyToQMgr = cmqc.MQCHAR48{}, cmqc.MQCHAR48{}
	if asked&mq.ReportPassDiscardAndExpiry != 0 {
		md.Report = asked & mq.ReportDiscardMessage
	} else {
		md.Expiry = mq.ExpiryUnlimited
	}
	if asked&mq.ReportPassCorrelID == 0 {
		md.CorrelId = md.MsgId
	}
	if asked&mq.ReportPassMsgID == 0 {
		md.MsgId = cmqc.MQBYTE24{}
	}
	if isReport {
		md.MsgType, md.OriginalLength = mq.MsgTypeReport, int32(length)
		return
	}
	md.MsgType, md.OriginalLength = mq.MsgTypeReply, mq.LengthUndefined
	md.GroupId, md.MsgSeqNumber, md.Offset, md.MsgFlags = cmqc.MQBYTE24{}, 1, 0, 0
}
