package qmgr

import (
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// Properties, and selectors on them and on the descriptor.

type modelSelector string

const (
	byFeedback modelSelector = "Root.MQMD.Feedback = 1"
	byColour   modelSelector = "colour = 'red'"
)

func (x *model) addSelectors() {
	x.onMessage = append(x.onMessage, func(msg *modelMessage) {
		msg.md.Feedback = x.rand.Int32N(2)
		if x.oneIn(2) {
			x.setProperty(msg, "colour", oneOf(x, "red", "red", "blue"))
		}
	})
	x.onOpen = append(x.onOpen, func(h *modelHandle, target *Target) {
		h.selector = x.someSelector()
		target.Selector = string(h.selector)
	})
}

func (x *model) someSelector() modelSelector {
	if !x.has("selectors") {
		return ""
	}
	return oneOf(x, "", "", "", byFeedback, byColour)
}

func (x *model) setProperty(msg *modelMessage, name, value string) {
	msg.md.CCSID = mq.CCSIDUTF8
	properties, data, err := header.TakeProperties(&msg.md, msg.body)
	x.ok(err)
	if properties == nil {
		properties = header.Properties{}
	}
	properties[name] = value
	msg.body, err = header.AddProperties(&msg.md, properties, data)
	x.ok(err)
	msg.headers = len(msg.body) - len(data)
}

func (s modelSelector) selects(msg *modelMessage) bool {
	switch s {
	case byFeedback:
		return msg.md.Feedback == 1
	case byColour:
		properties, _ := header.PeekProperties(&msg.md, msg.body) // a report without data has none
		return properties["colour"] == "red"
	default:
		return true
	}
}
