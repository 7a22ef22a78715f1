package codec

import (
	"bufio"
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"
)

var scalars = []any{
	nil, true, false, uint8(1), uint16(300), uint32(7), uint32(70000), uint64(0), uint64(1 << 40), int8(-1), int16(-300),
	int32(-5), int64(-1 << 40),
	float32(1.5), -2.5, time.UnixMilli(1700000000123), UUID{1, 2}, []byte{0, 255}, "тройка", strings.Repeat("long", 100),
	Symbol("amqp"),
}

func TestValuesComeBack(t *testing.T) {
	list, rest, err := Split(append(Append(nil, List(scalars)), 0xee))
	if err != nil || len(rest) != 1 {
		t.Fatal(err, rest)
	}
	var got []any
	for item := range list.Items() {
		got = append(got, item.Scalar())
	}
	if !reflect.DeepEqual(got, scalars) {
		t.Fatalf("got %v", got)
	}
}

func TestFormsThatOnlyOthersWrite(t *testing.T) {
	for encoded, want := range map[string]any{"\x54\xff": int32(-1), "\x55\x80": int64(-128), "\x43": uint32(0),
		"\x56\x01": true, "\xb3\x00\x00\x00\x01a": Symbol("a")} {
		if v, _, err := Split([]byte(encoded)); err != nil || v.Scalar() != want {
			t.Errorf("%q gives %v, %v", encoded, v.Scalar(), err)
		}
	}
	if d, _ := Value("\x00\xa3\x0eamqp:open:list\x45").Composite(); d != Open {
		t.Errorf("a descriptor by name gives %#x", d)
	}
	if array := Value("\xf0\x00\x00\x00\x0f\x00\x00\x00\x02\xb3\x00\x00\x00\x01a\x00\x00\x00\x01b"); !array.Has("b") ||
		array.Has("c") {
		t.Error("a wide array of symbols is misread")
	}
	if _, _, err := Split([]byte("\xf0\x00\x00\x00\x05\xff\xff\xff\xff\x40")); err != nil {
		t.Errorf("an array of four thousand million nulls: %v", err)
	}
}

var malformed = map[string]string{
	"":                           "cut short",
	"\xb0\xff\xff\xff\xff":       "cut short",
	"\xc0\x02\x02\x40":           "cut short",
	"\xc0\x03\x01\x40\x40":       "count",
	"\xc1\x02\x01\x40":           "without a value",
	"\xa1\x01\xff":               "UTF-8",
	"\x57":                       "format code",
	strings.Repeat("\x00", 9999): "nested",
	strings.Repeat("\x00\x40", MaxDepth+1) + "\x40": "nested",
}

func TestMalformedValuesAreNamed(t *testing.T) {
	for encoded, want := range malformed {
		if _, _, err := Split([]byte(encoded)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %q", encoded, err, want)
		}
	}
}

func walk(v Value) {
	v.Scalar()
	v.Has("a")
	v.Get("a")
	if _, content := v.Described(); content != nil {
		walk(content)
	}
	for item := range v.Items() {
		walk(item)
	}
}

func FuzzSplit(f *testing.F) {
	f.Add(Append(nil, Composite(Open, List(scalars), Map{"a", Symbols{"a", "b"}})))
	f.Add(AppendFrame(nil, TypeAMQP, 1, Composite(Transfer, uint32(1)), []byte("payload")))
	for encoded := range malformed {
		f.Add([]byte(encoded))
	}
	f.Fuzz(func(_ *testing.T, b []byte) {
		if v, _, err := Split(b); err == nil {
			walk(v)
		}
		if frame, err := ReadFrame(bufio.NewReader(bytes.NewReader(b))); err == nil {
			walk(frame.Fields.Next())
		}
	})
}
