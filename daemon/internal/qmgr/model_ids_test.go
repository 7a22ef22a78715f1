package qmgr

import "github.com/troika-mq/troika/internal/mq"

// Message and correlation ids. There are so few that every queue has messages with each.

func (x *model) addIDs() {
	someID := func() mq.ID { return mq.ID{byte(x.rand.IntN(4))} }
	x.onMessage = append(x.onMessage, func(msg *modelMessage) { msg.md.MsgID, msg.md.CorrelID = someID(), someID() })
	x.onRequest = append(x.onRequest, func(_ *modelHandle, req *GetRequest) {
		req.Match = oneOf(x, 0, mq.MatchMsgID, mq.MatchCorrelID, mq.MatchMsgID|mq.MatchCorrelID)
		req.MsgID, req.CorrelID = someID(), someID()
	})
}

func matchesIDs(req *GetRequest, msg *modelMessage) bool {
	return (req.Match&mq.MatchMsgID == 0 || req.MsgID.IsZero() || req.MsgID == msg.md.MsgID) &&
		(req.Match&mq.MatchCorrelID == 0 || req.CorrelID.IsZero() || req.CorrelID == msg.md.CorrelID)
}
