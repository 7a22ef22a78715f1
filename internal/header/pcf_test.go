package header

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
)

// pcfOf writes each int as an MQLONG.
func pcfOf(order binary.ByteOrder, fields ...any) (data []byte) {
	for _, field := range fields {
		switch f := field.(type) {
		case int:
			field = int32(f)
		case string:
			field = []byte(f)
		}
		data, _ = binary.Append(data, order, field)
	}
	return data
}

func TestPCFIsConverted(t *testing.T) {
	start := []any{2, 36, 3, 13, 1, 1, 0, 0, 5, cmqc.MQCFT_INTEGER, 16, 3, 7,
		cmqc.MQCFT_INTEGER64, 24, 4, 0, int64(1) << 40,
		cmqc.MQCFT_BYTE_STRING, 20, 7001, 2, "\xc1\x00\x00\x00"}
	mainframe := pcfOf(binary.BigEndian, append(start,
		cmqc.MQCFT_STRING, 24, 2016, 0, 4, "\xd8\x51\x51\x40",
		cmqc.MQCFT_STRING_LIST, 28, 3011, 819, 2, 2, "a\xe9bc")...)
	want := pcfOf(binary.LittleEndian, append(start,
		cmqc.MQCFT_STRING, 28, 2016, 0, 6, "Qéé \x00\x00",
		cmqc.MQCFT_STRING_LIST, 32, 3011, 1208, 2, 3, "aébc \x00\x00")...)
	original := mq.Descriptor{Format: "MQADMIN", CCSID: 500, Encoding: mq.EncodingBigEndian}
	md := original
	got, err := Convert(&md, mainframe, ccsid.UTF8)
	if err != nil || !bytes.Equal(got, want) || ccsid.Of(&md) != ccsid.UTF8 {
		t.Errorf("got %q in %v, want %q: %v", got, ccsid.Of(&md), want, err)
	}
	md, cut := original, mainframe[:len(mainframe)-1]
	got, err = Convert(&md, cut, ccsid.UTF8)
	if !errors.Is(err, mq.FormatError) || !bytes.Equal(got, cut) || md != original {
		t.Errorf("a message that is cut short became %q: %v", got, err)
	}
}

func FuzzPCF(f *testing.F) {
	f.Add(pcfOf(binary.BigEndian, 2, 36, 3, 13, 1, 1, 0, 0, 1,
		cmqc.MQCFT_STRING_LIST, 28, 3011, 819, 2, 2, "a\xe9bc"))
	f.Fuzz(func(t *testing.T, data []byte) {
		md := mq.Descriptor{Format: "MQEVENT", CCSID: 500, Encoding: mq.EncodingBigEndian}
		if got, err := Convert(&md, data, ccsid.UTF8); err != nil && !bytes.Equal(got, data) {
			t.Errorf("a failure has changed %q to %q", data, got)
		}
	})
}

func TestAListOfPropertiesLiesBehindADeadLetterHeader(t *testing.T) {
	md := mq.Descriptor{Format: mq.FormatString, CCSID: mq.CCSIDUTF8, Encoding: mq.EncodingNative}
	dead := AddDeadLetter(&md, DeadLetter{DestQ: "Q"}, []byte("body"))
	list := []Property{{"z", int8(1), Usage{Copy: "reply"}}, {"a", nil, Usage{}}, {"z", "again", Usage{}}}
	data, err := AddPropertyList(&md, list, dead)
	if err != nil || md.Format != FormatDeadLetter || PropertiesLength(md, data) != len(data)-len(dead) {
		t.Fatalf("the format is %q: %v", md.Format, err)
	}
	if got, rest, err := TakePropertyList(&md, data); err != nil || !slices.Equal(got, list) || !bytes.Equal(rest, dead) {
		t.Errorf("got %v and %q: %v", got, rest, err)
	}
}
