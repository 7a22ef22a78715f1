package qmgr

import "github.com/troika-mq/troika/internal/mq"

// PropertyControl returns the PROPCTL that applies to the handle's gets now, as MQINQ numbers it.
func (h *Handle) PropertyControl() int32 {
	if h.opts&openMessages == 0 {
		return 0
	}
	return queriable[mq.ObjectQueue][mq.SelectPropertyControl].numbers[h.named().properties]
}
