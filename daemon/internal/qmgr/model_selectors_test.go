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
	byPattern  modelSelector = "colour LIKE 'r%'"
	byBoth     modelSelector = "colour IN ('red', 'green') AND Root.MQMD.Feedback = 1"
	byID       modelSelector = "JMSCorrelationID = 'ID:01' OR JMSCorrelationID = 'ID:02'"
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
	return oneOf(x, "", "", "", "", "", "", "", byFeedback, byColour, byPattern, byBoth, byID)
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
	case byBoth:
		return byFeedback.selects(msg) && byColour.selects(msg)
	case byID:
		return msg.md.CorrelID == mq.ID{1} || msg.md.CorrelID == mq.ID{2}
	case byColour, byPattern:
		properties, _ := header.PeekProperties(&msg.md, msg.body) // a report without data has none
		return properties["colour"] == "red"
	default:
		return true
	}
}
