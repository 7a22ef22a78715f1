package qmgr

import "github.com/troika-mq/troika/internal/catalog"

// PropertyControl returns the PROPCTL that applies to the handle's gets now, as MQINQ numbers it.
func (h *Handle) PropertyControl() int32 {
	if h.opts&openMessages == 0 {
		return 0
	}
	return catalog.QLocal.Attr("PROPCTL").Number(h.named().properties)
}
