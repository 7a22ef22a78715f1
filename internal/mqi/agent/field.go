package agent

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// fieldPrefix starts the names under which a message handle has the fields of its descriptor as properties.
const fieldPrefix = "Root.MQMD."

// A fieldSet has a bit for each field of an MQMD, by its index.
type fieldSet uint64

const allFields = ^fieldSet(0)

// firstField passes over the structure's id and version.
const firstField = 2

var descriptorType = reflect.TypeFor[cmqc.MQMD]()

// byteFields are the arrays of an MQMD that are not text.
var byteFields = []string{"MsgId", "CorrelId", "AccountingToken", "GroupId"}

func (h *messageHandle) field(i int) reflect.Value { return reflect.ValueOf(&h.md).Elem().Field(i) }

// fields returns the descriptor's fields that have been set, as properties.
func (h *messageHandle) fields() (list []header.Property) {
	for i := firstField; i < descriptorType.NumField(); i++ {
		if h.described&(1<<i) == 0 {
			continue
		}
		name, field := descriptorType.Field(i).Name, h.field(i)
		p := header.Property{Name: fieldPrefix + name}
		switch {
		case field.CanInt():
			p.Value = int32(field.Int())
		case slices.Contains(byteFields, name):
			p.Value = bytes.Clone(field.Bytes())
		default:
			p.Value = string(field.Bytes())
		}
		list = append(list, p)
	}
	return list
}

func fieldIndex(name string) (int, error) {
	field, known := descriptorType.FieldByName(strings.TrimPrefix(name, fieldPrefix))
	if !known || field.Index[0] < firstField {
		return 0, mq.Errorf(mq.PropertyNameError, "%.80q is not a field of the MQMD", name)
	}
	return field.Index[0], nil
}

func (h *messageHandle) setField(name string, value any) error {
	i, err := fieldIndex(name)
	if err != nil {
		return err
	}
	field, isBytes := h.field(i), slices.Contains(byteFields, descriptorType.Field(i).Name)
	number, isNumber := value.(int32)
	text, isText := value.(string)
	data, isData := value.([]byte)
	switch {
	case field.CanInt() && isNumber:
		field.SetInt(int64(number))
	case field.CanInt(), isBytes && !isData, !isBytes && !isText:
		return mq.Errorf(mq.PropertyTypeError, "%s cannot hold a value of this type", name)
	case len(text)+len(data) > field.Len():
		return mq.Errorf(mq.BufferLengthError, "%s holds %d bytes", name, field.Len())
	case isBytes:
		clear(field.Bytes()[copy(field.Bytes(), data):])
	default:
		cmqc.SetText(field.Bytes(), text)
	}
	h.described |= 1 << i
	return nil
}

// deleteField gives a field its initial value, and reports whether it had been set.
func (h *messageHandle) deleteField(name string) bool {
	i, err := fieldIndex(name)
	if err != nil || h.described&(1<<i) == 0 {
		return false
	}
	h.field(i).Set(reflect.ValueOf(cmqc.MQMD_DEFAULT).Field(i))
	h.described &^= 1 << i
	return true
}

// overlay copies to md the fields that have been set.
func (h *messageHandle) overlay(md *cmqc.MQMD) {
	for i := firstField; i < descriptorType.NumField(); i++ {
		if h.described&(1<<i) != 0 {
			reflect.ValueOf(md).Elem().Field(i).Set(h.field(i))
		}
	}
}
