package selector

import (
	"strings"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A message is what a selector can see.
type message struct {
	md         *mq.Descriptor
	properties header.Properties
}

// A field is a name whose value comes from the descriptor.
type field struct {
	class class
	eval  expression
}

func numberField(get func(*mq.Descriptor) int32) field {
	return field{numberClass, func(m message) value { return exact(int64(get(m.md))) }}
}

func textField(get func(*mq.Descriptor) string) field {
	return field{textClass, func(m message) value { return text(get(m.md)) }}
}

func identifierField(get func(*mq.Descriptor) []byte) field {
	return field{bytesClass, func(m message) value { return value{kind: identifierKind, s: string(get(m.md))} }}
}

func stampField(layout string) field {
	return textField(func(md *mq.Descriptor) string {
		if md.PutTime.IsZero() {
			return ""
		}
		return strings.Replace(md.PutTime.UTC().Format(layout), ".", "", 1)
	})
}

const descriptorPrefix = "Root.MQMD."

var descriptorFields = map[string]field{
	"Report":           numberField(func(md *mq.Descriptor) int32 { return md.Report }),
	"MsgType":          numberField(func(md *mq.Descriptor) int32 { return md.MsgType }),
	"Expiry":           numberField(func(md *mq.Descriptor) int32 { return md.Expiry }),
	"Feedback":         numberField(func(md *mq.Descriptor) int32 { return md.Feedback }),
	"Encoding":         numberField(func(md *mq.Descriptor) int32 { return md.Encoding }),
	"CodedCharSetId":   numberField(func(md *mq.Descriptor) int32 { return md.CCSID }),
	"Format":           textField(func(md *mq.Descriptor) string { return md.Format }),
	"Priority":         numberField(func(md *mq.Descriptor) int32 { return md.Priority }),
	"Persistence":      numberField(func(md *mq.Descriptor) int32 { return md.Persistence }),
	"MsgId":            identifierField(func(md *mq.Descriptor) []byte { return md.MsgID[:] }),
	"CorrelId":         identifierField(func(md *mq.Descriptor) []byte { return md.CorrelID[:] }),
	"BackoutCount":     numberField(func(md *mq.Descriptor) int32 { return md.BackoutCount }),
	"ReplyToQ":         textField(func(md *mq.Descriptor) string { return md.ReplyToQ }),
	"ReplyToQMgr":      textField(func(md *mq.Descriptor) string { return md.ReplyToQMgr }),
	"UserIdentifier":   textField(func(md *mq.Descriptor) string { return md.UserID }),
	"AccountingToken":  identifierField(func(md *mq.Descriptor) []byte { return md.AccountingToken[:] }),
	"ApplIdentityData": textField(func(md *mq.Descriptor) string { return md.ApplIdentityData }),
	"PutApplType":      numberField(func(md *mq.Descriptor) int32 { return md.PutApplType }),
	"PutApplName":      textField(func(md *mq.Descriptor) string { return md.PutApplName }),
	"PutDate":          stampField("20060102"),
	"PutTime":          stampField("150405.00"),
	"ApplOriginData":   textField(func(md *mq.Descriptor) string { return md.ApplOriginData }),
	"GroupId":          identifierField(func(md *mq.Descriptor) []byte { return md.GroupID[:] }),
	"MsgSeqNumber":     numberField(func(md *mq.Descriptor) int32 { return md.MsgSeqNumber }),
	"Offset":           numberField(func(md *mq.Descriptor) int32 { return md.Offset }),
	"MsgFlags":         numberField(func(md *mq.Descriptor) int32 { return md.MsgFlags }),
	"OriginalLength":   numberField(func(md *mq.Descriptor) int32 { return md.OriginalLength }),
}

// jmsFields are the JMS names that the descriptor alone answers.
var jmsFields = map[string]field{
	"JMSMessageID":        {textClass, func(m message) value { return jmsID(m.md.MsgID) }},
	"JMSPriority":         descriptorFields["Priority"],
	"JMSDeliveryMode":     textField(deliveryMode),
	"JMSRedelivered":      {conditionClass, func(m message) value { return boolean(m.md.BackoutCount > 0) }},
	"JMSXDeliveryCount":   numberField(func(md *mq.Descriptor) int32 { return md.BackoutCount + 1 }),
	"JMSXUserID":          descriptorFields["UserIdentifier"],
	"JMSXAppID":           descriptorFields["PutApplName"],
	"JMS_IBM_MsgType":     descriptorFields["MsgType"],
	"JMS_IBM_Feedback":    descriptorFields["Feedback"],
	"JMS_IBM_Format":      descriptorFields["Format"],
	"JMS_IBM_PutApplType": descriptorFields["PutApplType"],
	"JMS_IBM_PutDate":     descriptorFields["PutDate"],
	"JMS_IBM_PutTime":     descriptorFields["PutTime"],
}

// jmsDefaults answer for a JMS name when the message has no such property.
var jmsDefaults = map[string]field{
	"JMSCorrelationID": {textClass, func(m message) value { return jmsID(m.md.CorrelID) }},
	"JMSXGroupID":      {textClass, func(m message) value { return jmsID(m.md.GroupID) }},
	"JMSXGroupSeq":     descriptorFields["MsgSeqNumber"],
	"JMSTimestamp": {numberClass, func(m message) value {
		if m.md.PutTime.IsZero() {
			return value{}
		}
		return exact(m.md.PutTime.UnixMilli())
	}},
}

func jmsID(id mq.ID) value {
	if id.IsZero() {
		return value{}
	}
	return value{kind: jmsIDKind, s: "ID:" + id.String()}
}

func deliveryMode(md *mq.Descriptor) string {
	if md.Persistence == mq.Persistent {
		return "PERSISTENT"
	}
	return "NON_PERSISTENT"
}

// name resolves a field's or a property's name.
func (p *parser) name(t token) term {
	if short, ok := strings.CutPrefix(t.text, descriptorPrefix); ok {
		f, ok := descriptorFields[short]
		if !ok {
			p.fail(t, "the message descriptor has no such field%s", sameButForCase(short))
		}
		return nameTerm(t, t.text, f, false)
	}
	name := header.Canonical(t.text)
	if f, ok := jmsFields[name]; ok {
		return nameTerm(t, name, f, false)
	}
	p.needsProperties = true
	fallback := jmsDefaults[name]
	return nameTerm(t, name, field{fallback.class, func(m message) value {
		property, ok := m.properties[name]
		if !ok && fallback.eval != nil {
			return fallback.eval(m)
		}
		return valueOf(property)
	}}, true)
}

func sameButForCase(name string) string {
	for known := range descriptorFields {
		if strings.EqualFold(known, name) {
			return "; write " + descriptorPrefix + known
		}
	}
	return ""
}
