package agent

import (
	"bytes"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

const maxPropertyName = 4095

// reservedNames are the words of the selectors' language.
var reservedNames = strings.Fields("NULL TRUE FALSE NOT AND OR BETWEEN LIKE IN IS ESCAPE")

var errNoProperty = mq.Reason(cmqc.MQRC_PROPERTY_NOT_AVAILABLE)

// nameIn returns the name or pattern that is part 2 of the property verbs.
func nameIn(c *call) (string, error) {
	name := c.part(2)
	if len(name) == 0 || len(name) > maxPropertyName {
		return "", mq.Errorf(cmqc.MQRC_PROPERTY_NAME_LENGTH_ERR, "a property's name has from 1 to %d bytes", maxPropertyName)
	}
	if bytes.HasSuffix(name, []byte("%")) {
		return string(name), nil
	}
	if path, ok := publicationNames[string(name)]; ok {
		return path, nil
	}
	return header.Canonical(string(name)), nil
}

// publicationNames are the MQI's names for the properties that the queue manager gives a publication.
var publicationNames = map[string]string{
	"MQTopicString": header.TopicString, "MQSubUserData": header.SubscriberData, "MQIsRetained": header.Retained,
}

// setProperty is MQSETMP.
func setProperty(h *messageHandle, c *call) error {
	smpo, pd := load(&c.request, 1, cmqc.MQSMPO_DEFAULT), load(&c.request, 3, cmqc.MQPD_DEFAULT)
	var p header.Property
	var err error
	if p.Name, err = nameIn(c); err != nil {
		return err
	}
	if p.Usage, err = usageOf(&pd); err != nil {
		return err
	}
	if p.Value, err = readValue(c.integer(4), c.part(5), setOf(smpo.ValueCCSID, smpo.ValueEncoding)); err != nil {
		return err
	}
	if strings.HasPrefix(p.Name, fieldPrefix) {
		return h.setField(p.Name, p.Value)
	}
	if _, err := header.Path(p.Name); err != nil {
		return err
	}
	if h.validates && slices.Contains(reservedNames, strings.ToUpper(p.Name)) {
		return mq.Errorf(mq.PropertyNameError, "%s is a word of the selectors' language: use another name", p.Name)
	}
	return h.set(p, smpo.Options)
}

// set puts a property where an MQSMPO's options say, and moves the cursor to it.
func (h *messageHandle) set(p header.Property, options int32) error {
	at, replaces := h.underCursor(), false
	switch options {
	case cmqc.MQSMPO_SET_FIRST:
		if at = h.search(p.Name, 0); at >= 0 {
			replaces = true
			break
		}
		fallthrough
	case cmqc.MQSMPO_APPEND_PROPERTY:
		at = len(h.properties)
	case cmqc.MQSMPO_SET_PROP_UNDER_CURSOR:
		replaces = true
	case cmqc.MQSMPO_SET_PROP_BEFORE_CURSOR:
	case cmqc.MQSMPO_SET_PROP_AFTER_CURSOR:
		if at >= 0 {
			at++
		}
	default:
		return mq.Errorf(mq.OptionsError, "%#x are not options of an MQSMPO", options)
	}
	if at < 0 {
		return errNoProperty
	}
	end := at
	if replaces {
		end++
	}
	if err := h.splice(at, end, p); err != nil {
		return err
	}
	if options != cmqc.MQSMPO_SET_FIRST || !replaces || h.cursor == 0 { // a loop that changes values keeps its place
		h.moveCursor(at)
	}
	return nil
}

// deleteProperty is MQDLTMP.
func deleteProperty(h *messageHandle, c *call) error {
	name, err := nameIn(c)
	if err != nil {
		return err
	}
	if strings.HasSuffix(name, "%") {
		return mq.Errorf(mq.PropertyNameError, "properties are deleted one at a time, with no wildcard")
	}
	at := h.search(name, 0)
	switch options := load(&c.request, 1, cmqc.MQDMPO_DEFAULT).Options; options {
	case cmqc.MQDMPO_DEL_FIRST:
	case cmqc.MQDMPO_DEL_PROP_UNDER_CURSOR:
		at = h.underCursor()
	default:
		return mq.Errorf(mq.OptionsError, "%#x are not options of an MQDMPO", options)
	}
	switch {
	case strings.HasPrefix(name, fieldPrefix) && h.deleteField(name):
	case at >= 0:
		h.remove(at)
	default:
		c.warning = errNoProperty
	}
	return nil
}

const (
	inquiryPlaces  = cmqc.MQIMPO_INQ_NEXT | cmqc.MQIMPO_INQ_PROP_UNDER_CURSOR
	inquiryOptions = inquiryPlaces | cmqc.MQIMPO_CONVERT_TYPE | cmqc.MQIMPO_CONVERT_VALUE | cmqc.MQIMPO_QUERY_LENGTH
)

// inquireProperty is MQINQMP.
func inquireProperty(h *messageHandle, c *call) error {
	impo, room := load(&c.request, 1, cmqc.MQIMPO_DEFAULT), int(c.integer(5))
	name, err := nameIn(c)
	switch {
	case err != nil:
		return err
	case room < 0:
		return mq.BufferLengthError
	case impo.Options&^inquiryOptions != 0 || several(impo.Options&inquiryPlaces):
		return mq.Errorf(mq.OptionsError, "%#x are not options of an MQIMPO", impo.Options)
	}
	p, found := h.inquire(name, impo.Options&inquiryPlaces)
	if !found {
		return errNoProperty
	}
	if kind := c.integer(4); impo.Options&cmqc.MQIMPO_CONVERT_TYPE != 0 && kind != cmqc.MQTYPE_AS_SET {
		if p.Value, err = convertValue(p.Value, kind); err != nil {
			return err
		}
	}
	kind, value, _ := writeValue(p.Value, ccsid.UTF8)
	impo.ReturnedCCSID, impo.ReturnedEncoding = mq.CCSIDUTF8, mq.EncodingNative
	if to := setOf(impo.RequestedCCSID, impo.RequestedEncoding); impo.Options&cmqc.MQIMPO_CONVERT_VALUE != 0 {
		if _, converted, err := writeValue(p.Value, to); err == nil {
			value, impo.ReturnedCCSID, impo.ReturnedEncoding = converted, to.CCSID, to.Encoding
		} else {
			c.warning = cmqc.MQRC_PROP_VALUE_NOT_CONVERTED
		}
	}
	describeString(&impo.ReturnedName, p.Name)
	pd := descriptorFor(p.Usage)
	store(c, 1, &impo)
	c.reply.addText(p.Name)
	store(c, 3, &pd)
	c.reply.addInteger(kind)
	c.reply.addInteger(int32(len(value)))
	if impo.Options&cmqc.MQIMPO_QUERY_LENGTH == 0 {
		if c.reply.addData(value[:min(len(value), room)]); len(value) > room {
			return mq.Reason(cmqc.MQRC_PROPERTY_VALUE_TOO_BIG)
		}
	}
	if nameRoom := int(impo.ReturnedName.VSBufSize); nameRoom > 0 && len(p.Name) > nameRoom {
		return mq.Reason(cmqc.MQRC_PROPERTY_NAME_TOO_BIG)
	}
	return nil
}

// inquire finds a property, and moves the cursor to it. place is 0 or one of inquiryPlaces.
func (h *messageHandle) inquire(pattern string, place int32) (header.Property, bool) {
	if pattern != h.pattern && place == cmqc.MQIMPO_INQ_NEXT {
		place = cmqc.MQIMPO_INQ_FIRST
	}
	h.pattern = pattern
	among := h
	if strings.HasPrefix(pattern, fieldPrefix) { // no other pattern matches the descriptor's fields
		among = &messageHandle{properties: h.fields(), cursor: h.fieldCursor}
		defer func() { h.fieldCursor = among.cursor }()
	}
	var at int
	switch place {
	case cmqc.MQIMPO_INQ_NEXT:
		at = among.search(pattern, among.afterCursor())
	case cmqc.MQIMPO_INQ_PROP_UNDER_CURSOR:
		at = among.underCursor()
	default:
		at = among.search(pattern, 0)
	}
	if at < 0 || at >= len(among.properties) {
		return header.Property{}, false
	}
	among.moveCursor(at)
	return among.properties[at], true
}
