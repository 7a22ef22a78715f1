package agent

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// valueLengths are those of the types that have only one.
var valueLengths = map[int32]int{
	cmqc.MQTYPE_NULL: 0, cmqc.MQTYPE_BOOLEAN: 4, cmqc.MQTYPE_INT8: 1, cmqc.MQTYPE_INT16: 2, cmqc.MQTYPE_INT32: 4,
	cmqc.MQTYPE_INT64: 8, cmqc.MQTYPE_FLOAT32: 4, cmqc.MQTYPE_FLOAT64: 8,
}

func orderOf(encoding int32) binary.ByteOrder {
	if mq.BigEndian(encoding) {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// readValue returns the value that a program has in memory, as one of header.Properties.
func readValue(kind int32, data []byte, from ccsid.Set) (any, error) {
	switch length, fixed := valueLengths[kind]; {
	case kind == cmqc.MQTYPE_BYTE_STRING:
		return append([]byte{}, data...), nil
	case kind == cmqc.MQTYPE_STRING:
		text, err := from.Decode(data)
		if err == nil && !utf8.Valid(text) || errors.Is(err, mq.NotConverted) {
			err = mq.Errorf(mq.SourceCCSIDError, "the value is not text in CCSID %d: use MQTYPE_BYTE_STRING", from.CCSID)
		}
		return string(text), err
	case !fixed:
		return nil, mq.Errorf(mq.PropertyTypeError, "%d is no type of a property", kind)
	case len(data) != length:
		return nil, mq.Errorf(mq.BufferLengthError, "a value of type %d has %d bytes, not %d", kind, length, len(data))
	}
	switch order := orderOf(from.Encoding); kind {
	case cmqc.MQTYPE_BOOLEAN:
		return order.Uint32(data) != 0, nil
	case cmqc.MQTYPE_INT8:
		return int8(data[0]), nil
	case cmqc.MQTYPE_INT16:
		return int16(order.Uint16(data)), nil
	case cmqc.MQTYPE_INT32:
		return int32(order.Uint32(data)), nil
	case cmqc.MQTYPE_INT64:
		return int64(order.Uint64(data)), nil
	case cmqc.MQTYPE_FLOAT32:
		return math.Float32frombits(order.Uint32(data)), nil
	case cmqc.MQTYPE_FLOAT64:
		return math.Float64frombits(order.Uint64(data)), nil
	}
	return nil, nil
}

func typeOf(value any) int32 {
	switch value.(type) {
	case string:
		return cmqc.MQTYPE_STRING
	case []byte:
		return cmqc.MQTYPE_BYTE_STRING
	case bool:
		return cmqc.MQTYPE_BOOLEAN
	case int8:
		return cmqc.MQTYPE_INT8
	case int16:
		return cmqc.MQTYPE_INT16
	case int32:
		return cmqc.MQTYPE_INT32
	case int64:
		return cmqc.MQTYPE_INT64
	case float32:
		return cmqc.MQTYPE_FLOAT32
	case float64:
		return cmqc.MQTYPE_FLOAT64
	}
	return cmqc.MQTYPE_NULL
}

// writeValue is the reverse of readValue.
func writeValue(value any, to ccsid.Set) (kind int32, data []byte, err error) {
	switch v := value.(type) {
	case nil:
	case string:
		if data = []byte(v); !to.Same(ccsid.UTF8) {
			data, err = to.Encode(data)
		}
	case bool:
		if data = make([]byte, 4); v {
			orderOf(to.Encoding).PutUint32(data, 1)
		}
	default:
		data, err = binary.Append(nil, orderOf(to.Encoding), v)
	}
	return typeOf(value), data, err
}

// convertValue is MQIMPO_CONVERT_TYPE. Text converts to and from any number or truth value, and a number widens.
func convertValue(value any, to int32) (any, error) {
	_, fixed := valueLengths[to]
	isInteger := func(kind int32) bool { return kind >= cmqc.MQTYPE_INT8 && kind <= cmqc.MQTYPE_INT64 }
	switch from := typeOf(value); {
	case !fixed && to != cmqc.MQTYPE_STRING && to != cmqc.MQTYPE_BYTE_STRING:
		return nil, mq.Errorf(mq.PropertyTypeError, "%d is no type of a property", to)
	case from == to:
		return value, nil
	case from == cmqc.MQTYPE_NULL, to == cmqc.MQTYPE_NULL, to == cmqc.MQTYPE_BYTE_STRING:
	case to == cmqc.MQTYPE_STRING && from == cmqc.MQTYPE_BOOLEAN:
		return strings.ToUpper(fmt.Sprint(value)), nil
	case to == cmqc.MQTYPE_STRING && from == cmqc.MQTYPE_BYTE_STRING:
		return fmt.Sprintf("%X", value), nil
	case to == cmqc.MQTYPE_STRING:
		return fmt.Sprint(value), nil
	case from == cmqc.MQTYPE_FLOAT32 && to == cmqc.MQTYPE_FLOAT64:
		return reflect.ValueOf(value).Float(), nil
	case from == cmqc.MQTYPE_BOOLEAN && isInteger(to):
		return parseValue(map[any]string{false: "0", true: "1"}[value], to)
	case from == cmqc.MQTYPE_STRING, isInteger(from) && isInteger(to) && from < to:
		return parseValue(strings.TrimSpace(fmt.Sprint(value)), to)
	}
	return nil, mq.Errorf(cmqc.MQRC_PROP_CONV_NOT_SUPPORTED, "type %d does not convert to type %d", typeOf(value), to)
}

// parseValue reads a number or a truth value.
func parseValue(text string, kind int32) (value any, err error) {
	bits := 8 * valueLengths[kind]
	switch kind {
	case cmqc.MQTYPE_BOOLEAN:
		value, err = strconv.ParseBool(strings.ToLower(text))
	case cmqc.MQTYPE_FLOAT32, cmqc.MQTYPE_FLOAT64:
		var n float64
		n, err = strconv.ParseFloat(text, bits)
		value = map[int]any{32: float32(n), 64: n}[bits]
	default:
		var n int64
		n, err = strconv.ParseInt(text, 10, bits)
		value = map[int]any{8: int8(n), 16: int16(n), 32: int32(n), 64: n}[bits]
	}
	if err != nil {
		return nil, mq.Errorf(cmqc.MQRC_PROP_NUMBER_FORMAT_ERROR, "%.40q is not a value of type %d", text, kind)
	}
	return value, nil
}

// The words in which an MQRFH2 has the fields of an MQPD.
var (
	supportWords = map[int32]string{
		cmqc.MQPD_SUPPORT_OPTIONAL: "", cmqc.MQPD_SUPPORT_REQUIRED: "required",
		cmqc.MQPD_SUPPORT_REQUIRED_IF_LOCAL: "local",
	}
	contextWords = map[int32]string{cmqc.MQPD_NO_CONTEXT: "", cmqc.MQPD_USER_CONTEXT: "user"}
	copyWords    = [...]string{"all", "forward", "publish", "reply", "report"} // by the number of the option's bit
)

func usageOf(pd *cmqc.MQPD) (header.Usage, error) {
	support, knownSupport := supportWords[pd.Support]
	context, knownContext := contextWords[pd.Context]
	if !knownSupport || !knownContext || pd.Options != cmqc.MQPD_NONE || uint32(pd.CopyOptions) >= 1<<len(copyWords) {
		return header.Usage{}, mq.Errorf(cmqc.MQRC_PD_ERROR, "a field of the MQPD is out of range")
	}
	usage := header.Usage{Support: support, Context: context}
	if pd.CopyOptions != cmqc.MQCOPY_DEFAULT {
		var words []string
		for bit, word := range copyWords {
			if pd.CopyOptions&(1<<bit) != 0 {
				words = append(words, word)
			}
		}
		usage.Copy = cmp.Or(strings.Join(words, ","), "none")
	}
	return usage, nil
}

// descriptorFor is the reverse of usageOf.
func descriptorFor(usage header.Usage) cmqc.MQPD {
	pd := cmqc.MQPD_DEFAULT
	if usage == (header.Usage{}) {
		return pd
	}
	for support, word := range supportWords {
		if word == usage.Support {
			pd.Support = support
		}
	}
	if usage.Context == contextWords[cmqc.MQPD_USER_CONTEXT] {
		pd.Context = cmqc.MQPD_USER_CONTEXT
	}
	if usage.Copy != "" && !strings.Contains(usage.Copy, "default") {
		pd.CopyOptions = cmqc.MQCOPY_NONE
	}
	for bit, word := range copyWords {
		if strings.Contains(usage.Copy, word) {
			pd.CopyOptions |= 1 << bit
		}
	}
	return pd
}
