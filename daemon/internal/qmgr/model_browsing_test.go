package qmgr

import "github.com/troika-mq/troika/internal/mq"

// Browse cursors, which keep their places while messages come and go around them.

func (x *model) addBrowsing() {
	x.addStep(50, x.browseStep)
	x.addStep(10, x.getUnderCursorStep)
}

func (x *model) browseStep(app *modelApp) bool {
	h := x.someHandle(app)
	if h == nil {
		return false
	}
	opts := mq.GetBrowseNext
	if x.oneIn(5) && h.q.unreadable() == mq.None {
		opts, h.cursor = mq.GetBrowseFirst, nil
	}
	req := x.newRequest(h, opts)
	x.noteRequest(h, "browses", &req)
	want, reason := x.find(h, &req, h.cursor)
	if got, err := h.Get(x.Context(), req); x.received(got, err, want, reason) {
		h.cursor = want
	}
	return true
}

func (x *model) getUnderCursorStep(app *modelApp) bool {
	h := x.someHandle(app)
	if h == nil {
		return false
	}
	x.note("%s gets under its cursor", h.name)
	var want *modelMessage
	reason := h.q.unreadable()
	switch {
	case reason != mq.None:
	case h.cursor == nil || h.cursor.state != available:
		reason = mq.NoMsgUnderCursor
	default:
		want = h.cursor
	}
	if got, err := x.tryGet(h.Handle, mq.GetUnderCursor|mq.GetPropertiesAsRFH2); x.received(got, err, want, reason) {
		x.got(h, want, false)
	}
	return true
}
