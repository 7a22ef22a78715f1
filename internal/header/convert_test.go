package header

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/mq"
)

var mainframe = ccsid.Set{CCSID: 500, Encoding: 0x311}

// layered returns a dead letter with properties, around a body of this format.
func layered(t testing.TB, format, body string) (mq.Descriptor, []byte, DeadLetter) {
	md := mq.NewDescriptor()
	md.Format, md.CCSID = format, mq.CCSIDUTF8
	data, err := AddProperties(&md, Properties{"colour": "café"}, []byte(body))
	if err != nil {
		t.Fatal(err)
	}
	letter := DeadLetter{mq.QFull, "ORDERS", "QM1", 7, "Zoë", time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}
	data = AddDeadLetter(&md, letter, data)
	return md, data, letter
}

func TestConversionGoesThroughEveryHeader(t *testing.T) {
	for to, wantBody := range map[ccsid.Set]string{
		mainframe: "\x4a\x51\x5a", {CCSID: 819, Encoding: mq.EncodingNative}: "[\xe9]",
		{CCSID: 1200, Encoding: mq.EncodingBigEndian}: "\x00[\x00\xe9\x00]",
	} {
		original, data, letter := layered(t, mq.FormatString, "[é]")
		data = AddTransmission(&original, Transmission{Queue: "IN", QMgr: "B", Descriptor: original}, data)
		md := original
		converted, err := Convert(&md, data, to)
		if err != nil || to == mainframe && !bytes.HasPrefix(converted, []byte("\xe7\xd8\xc8\x40\x00\x00\x00\x01")) {
			t.Fatalf("%v: %x, %v", to, converted, err)
		}
		if back, err := Convert(&md, converted, ccsid.UTF8); err != nil || !bytes.Equal(back, data) || md != original {
			t.Errorf("%v: it comes back as %q, %v", to, back, err)
		}

		md, data, _ = layered(t, mq.FormatString, "[é]")
		converted, _ = Convert(&md, data, to)
		gotLetter, rest, err := TakeDeadLetter(&md, converted)
		properties, _, body := Split(&md, rest)
		if err != nil || gotLetter != letter || properties["colour"] != "café" || string(body) != wantBody ||
			ccsid.Of(&md) != to {
			t.Errorf("%v: got %+v, %v, %q in %v, %v", to, gotLetter, properties, body, ccsid.Of(&md), err)
		}
	}
}

func TestWhatCannotBeConvertedIsStillTrulyDescribed(t *testing.T) {
	for _, test := range []struct {
		format, body string
		to           ccsid.Set
		want         mq.Reason
	}{
		{mq.FormatNone, "bytes", mainframe, mq.FormatError},
		{mq.FormatString, "€", mainframe, mq.NotConverted},
		{mq.FormatString, "a", ccsid.Set{CCSID: 9999, Encoding: mq.EncodingNative}, mq.TargetCCSIDError},
		{mq.FormatString, "a", ccsid.Set{CCSID: 819, Encoding: 7}, mq.TargetIntegerEncError},
		{FormatTrigger, "TM  short", mainframe, mq.FormatError},
	} {
		md, data, _ := layered(t, test.format, test.body)
		converted, err := Convert(&md, data, test.to)
		_, rest, _ := TakeDeadLetter(&md, converted)
		_, _, body := Split(&md, rest)
		if mq.ReasonOf(err) != test.want || string(body) != test.body || ccsid.Of(&md) != ccsid.UTF8 ||
			md.Format != test.format {
			t.Errorf("%+v: got %q in %v, %v", test, body, ccsid.Of(&md), err)
		}
	}
}

func TestAFieldThatOutgrowsItsWidthIsNotCut(t *testing.T) {
	md := mq.NewDescriptor()
	data := Trigger{TriggerData: string(bytes.Repeat([]byte{0xe9}, triggerDataLength))}.Encode(&md)
	md.CCSID = ccsid.Latin1
	if got, err := Convert(&md, data, ccsid.UTF8); mq.ReasonOf(err) != mq.ConvertedStringTooBig ||
		!bytes.Equal(got, data) {
		t.Errorf("got %v", err)
	}
}

func TestSplitLeavesNoFolderInTheBody(t *testing.T) {
	own := []string{"<psc><Command>Publish</Command></psc>", "<usr><size dt='i4'>many</size></usr>"}
	md := mq.NewDescriptor()
	md.Format, md.CCSID = mq.FormatString, mq.CCSIDUTF8
	data := rfh2{contentOf(&md), own[1:]}.wrap(&md, []byte("oats"))
	data = rfh2{contentOf(&md), []string{own[0], "<usr><colour>bay</colour></usr>"}}.wrap(&md, data)
	properties, folders, body := Split(&md, data)
	if !reflect.DeepEqual(properties, Properties{"colour": "bay"}) || !slices.Equal(folders, own) ||
		string(body) != "oats" || md.Format != mq.FormatString {
		t.Errorf("got %v, %q, %q of format %q", properties, folders, body, md.Format)
	}
}

func TestHeadersAreReadInAnEBCDICThatHasNoConversion(t *testing.T) {
	md, data, letter := layered(t, mq.FormatString, "text")
	data, err := Convert(&md, data, mainframe)
	if err != nil {
		t.Fatal(err)
	}
	const german = 273
	md.CCSID = german
	got, data, err := TakeDeadLetter(&md, data)
	if err != nil || got.DestQ != letter.DestQ || md.Format != FormatRFH2 {
		t.Fatalf("got %+v before %q, %v", got, md.Format, err)
	}
	md.CCSID = german
	properties, _, body := Split(&md, data)
	if properties["colour"] != "café" || md.Format != mq.FormatString || string(body) != "\xa3\x85\xa7\xa3" {
		t.Errorf("got %v, and %q in format %q", properties, body, md.Format)
	}
}

func FuzzConvert(f *testing.F) {
	md, data, _ := layered(f, mq.FormatString, "text")
	f.Add(md.Format, md.CCSID, md.Encoding, data)
	f.Add(FormatRFH2, md.CCSID, md.Encoding, data[DeadLetterLength:])
	f.Add("MQHRF", md.CCSID, md.Encoding, data[DeadLetterLength:])
	f.Fuzz(func(t *testing.T, format string, id, encoding int32, data []byte) {
		md, before := mq.Descriptor{Format: format, CCSID: id, Encoding: encoding}, bytes.Clone(data)
		converted, _ := Convert(&md, data, mainframe)
		if Split(&md, converted); !bytes.Equal(data, before) || md.Format != format && format != FormatRFH2 {
			t.Fatal("the original has changed")
		}
	})
}
