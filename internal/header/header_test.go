package header

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

func described(format string, encoding int32) mq.Descriptor {
	return mq.Descriptor{Format: format, Encoding: encoding, CCSID: 819}
}

var everyKind = Properties{
	"text": "<a> &amp; 'b' \x00\r\n\tü ", "empty": "", "yes": true, "no": false, "nothing": nil, "bytes": []byte{0, 0xAB},
	"i1": int8(-128), "i2": int16(300), "i4": int32(-7), "i8": int64(math.MinInt64), "r4": float32(0.1),
	"r8":     math.Inf(-1),
	"größe$": 1e-300, "usr.a.b": "nested", "usr.a.c.d": "deeper", "a": "beside its group", "app.key": "own folder",
	"JMSType": "order", "mcd.Msd": "jms_text", "JMSTimestamp": int64(5), "JMSXGroupSeq": "not a number",
}

func TestPropertiesSurviveBothByteOrders(t *testing.T) {
	for _, encoding := range []int32{mq.EncodingBigEndian, mq.EncodingNative} {
		md := described(mq.FormatString, encoding)
		data, err := AddProperties(&md, everyKind, []byte("body"))
		if err != nil || md.Format != FormatRFH2 || orderOf(encoding).Uint32(data[8:]) != uint32(len(data)-4) ||
			len(data)%4 != 0 {
			t.Fatalf("%+v %q: %v", md, data, err)
		}
		got, body, err := TakeProperties(&md, data)
		if err != nil || string(body) != "body" || md != described(mq.FormatString, encoding) ||
			!reflect.DeepEqual(got, everyKind) {
			t.Errorf("%+v %q: %v\n got %#v\nwant %#v", md, body, err, got, everyKind)
		}
	}
}

// foreign returns a big-endian message with the given folders, built without the encoder.
func foreign(ccsid uint32, folders ...string) (mq.Descriptor, []byte) {
	data := []byte("RFH \x00\x00\x00\x02....\x00\x00\x01\x11\xff\xff\xff\xfeMQSTR   \x00\x00\x00\x00")
	data = binary.BigEndian.AppendUint32(data, ccsid)
	for _, folder := range folders {
		data = append(binary.BigEndian.AppendUint32(data, uint32(len(folder))), folder...)
	}
	binary.BigEndian.PutUint32(data[8:], uint32(len(data)))
	return described(FormatRFH2, mq.EncodingBigEndian), append(data, "body"...)
}

func TestFoldersAsOthersWriteThem(t *testing.T) {
	md, data := foreign(1208, "<mcd><Msd>jms_text</Msd></mcd>  ",
		"<jms><Dst>queue:///Q</Dst><Tms>17</Tms><Dlv>2</Dlv></jms>\x00",
		"<usr>\n <n dt=\"I4\" > 3 </n><n>second</n><z xsi:nil='true'/><s>a&b &#65;&#x42;&quot;</s></usr>")
	want := Properties{
		"mcd.Msd": "jms_text", "JMSDestination": "queue:///Q", "JMSTimestamp": int64(17), "JMSDeliveryMode": int32(2),
		"n": int32(3), "z": nil, "s": `a&b AB"`,
	}
	got, body, err := TakeProperties(&md, data)
	if err != nil || string(body) != "body" || md != described(mq.FormatString, mq.EncodingBigEndian) ||
		!reflect.DeepEqual(got, want) {
		t.Errorf("%+v %q %#v: %v", md, body, got, err)
	}
	md, data = foreign(1200, "\x00"+strings.Join(strings.Split("<usr><a>b</a></usr>", ""), "\x00"))
	if got, err := PeekProperties(&md, data); err != nil || got["a"] != "b" {
		t.Errorf("in UTF-16: %v, %v", got, err)
	}
}

func TestAFolderThatHoldsNoPropertiesStaysInTheData(t *testing.T) {
	const command = "<psc><Topic>a</Topic><Topic>b</Topic></psc>"
	md, data := foreign(1208, command, "<usr><a>1</a></usr>")
	got, rest, err := TakeProperties(&md, data)
	if err != nil || len(got) != 1 || md.Format != FormatRFH2 || !bytes.Contains(rest, []byte(command)) ||
		bytes.Contains(rest, []byte("usr")) {
		t.Errorf("%v %q: %v", got, rest, err)
	}
}

func TestMalformedPropertiesAreRefused(t *testing.T) {
	_, sound := foreign(1208, "<usr><a>1</a></usr>")
	cases := map[string][]byte{"does not start": []byte("plain"), "claims": sound[:40]}
	for want, folder := range map[string]string{
		"is not closed": "<usr><a>1</b></usr>",
		"has type i1":   "<usr><a dt='i1'>300</a></usr>",
		"16 parts":      "<usr>" + strings.Repeat("<a>", 10000),
		"255 bytes":     "<usr><" + strings.Repeat("a", 300) + "><b/>",
		"may take":      strings.Repeat(" ", MaxPropertiesLength),
	} {
		_, cases[want] = foreign(1208, folder)
	}
	for want, data := range cases {
		md := described(FormatRFH2, mq.EncodingBigEndian)
		if _, _, err := TakeProperties(&md, data); !errors.Is(err, mq.RFHError) || !strings.Contains(err.Error(), want) ||
			md.Format != FormatRFH2 {
			t.Errorf("want %q: %v", want, err)
		}
	}
}

func TestPropertiesThatCannotTravelAreRefused(t *testing.T) {
	for _, c := range []struct {
		properties Properties
		want       mq.Reason
	}{
		{Properties{"a><b": 1}, mq.PropertyNameError},
		{Properties{"": 1}, mq.PropertyNameError},
		{Properties{"a..b": 1}, mq.PropertyNameError},
		{Properties{"a": 1, "usr.a": 2}, mq.PropertyNameError},
		{Properties{"a": uint(1)}, mq.PropertyTypeError},
		{Properties{"a": "\xff"}, mq.PropertyTypeError},
		{Properties{"a": make([]byte, MaxPropertiesLength/2)}, mq.PropertiesTooBig},
	} {
		if _, err := AddProperties(new(mq.Descriptor), c.properties, nil); !errors.Is(err, c.want) {
			t.Errorf("%.20v: %v, want %v", c.properties, err, c.want)
		}
	}
}

func TestADeadLetterKeepsItsMessageAndItsProperties(t *testing.T) {
	want := DeadLetter{mq.QFull, "Q", "QM", 7, "QM", time.Date(2031, 12, 30, 23, 59, 58, 970e6, time.UTC)}
	md := described(mq.FormatString, mq.EncodingBigEndian)
	original, _ := AddProperties(&md, Properties{"a": true}, []byte("body"))
	before := md
	data := AddDeadLetter(&md, want, original)
	if string(data[:14]) != "DLH \x00\x00\x00\x01\x00\x00\x08\x05Q " || string(data[116:124]) != "MQHRF2  " ||
		string(data[156:172]) != "2031123023595897" {
		t.Errorf("%q", data)
	}
	if properties, err := PeekProperties(&md, data); err != nil || properties["a"] != true {
		t.Errorf("%v, %v", properties, err)
	}
	if _, _, err := TakeDeadLetter(&md, data[:DeadLetterLength-1]); !errors.Is(err, mq.DLHError) {
		t.Errorf("cut short: %v", err)
	}
	if got, rest, err := TakeDeadLetter(&md, data); err != nil || got != want || md != before ||
		!bytes.Equal(rest, original) {
		t.Errorf("%+v %+v: %v", got, md, err)
	}
}

func TestATriggerMessageAndItsArgument(t *testing.T) {
	want := Trigger{"Q", "P", "data", 6, "/bin/app", "env", "user"}
	var md mq.Descriptor
	data := want.Encode(&md)
	if got, err := DecodeTrigger(&md, data); err != nil || got != want || len(data) != TriggerLength {
		t.Errorf("%+v, %d bytes: %v", got, len(data), err)
	}
	argument := want.Argument("QM")
	for offset, text := range map[int]string{0: "TMC    2Q ", 56: "P ", 104: "data ", 168: "    /bin/app ", 428: "env ",
		556: "user ", 684: "QM "} {
		if len(argument) != 732 || !strings.HasPrefix(argument[offset:], text) {
			t.Errorf("offset %d lacks %q: %q", offset, text, argument)
		}
	}
}

// FuzzHeaders checks that no data breaks a decoder, and that properties which can be written read back.
func FuzzHeaders(f *testing.F) {
	md := described("", mq.EncodingNative)
	data, _ := AddProperties(&md, everyKind, nil)
	f.Add(data)
	f.Add(AddDeadLetter(&md, DeadLetter{}, data))
	f.Add(Trigger{}.Encode(&md))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = DecodeTrigger(new(described(FormatTrigger, mq.EncodingNative)), data)
		_, _ = PeekProperties(new(described(FormatDeadLetter, mq.EncodingNative)), data)
		properties, _, err := TakeProperties(new(described(FormatRFH2, mq.EncodingNative)), data)
		if err != nil {
			return
		}
		var md mq.Descriptor
		if data, err = AddProperties(&md, properties, nil); err != nil {
			return
		}
		if again, err := PeekProperties(&md, data); err != nil || len(again) != len(properties) {
			t.Fatalf("%#v became %#v: %v", properties, again, err)
		}
	})
}
