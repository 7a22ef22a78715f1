package qmgr

import (
	"bytes"
	"slices"
)

// Messages that are longer than a report's 100 bytes, and ones that are longer than a log record.

// modelShort is more than any message takes that fits in a record, with all the headers it can gather.
const modelShort = testMaxRecord / 2

func (x *model) addLongMessages() {
	x.onMessage = append(x.onMessage, func(msg *modelMessage) {
		length := 0
		switch x.rand.IntN(10) {
		case 0:
			length = testMaxRecord + x.rand.IntN(2*testMaxRecord)
		case 1:
			length = 90 + x.rand.IntN(60)
		}
		msg.body = append(bytes.Repeat([]byte(msg.label+"."), length/(len(msg.label)+1)), msg.body...)
	})
}

// stageIfLong applies the rule that a unit's puts take their places early if one needs several records.
func (x *model) stageIfLong(u *modelUnit) {
	if slices.ContainsFunc(u.puts, func(msg *modelMessage) bool {
		return msg.state == unplaced && msg.logged && len(msg.body) > modelShort && !msg.q.deleted
	}) {
		x.stage(u)
	}
}
