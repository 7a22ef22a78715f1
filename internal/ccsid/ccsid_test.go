package ccsid

import (
	"bytes"
	"encoding/hex"
	"testing"

	"github.com/troika-mq/troika/internal/mq"
)

const little, big = mq.EncodingNative, mq.EncodingBigEndian

// samples hold "Zoë [1] ¬!|^ ¢", whose punctuation tells the EBCDIC sets apart.
var samples = []struct {
	set Set
	hex string
}{
	{Set{1208, little}, "5a6fc3ab205b315d20c2ac217c5e20c2a2"},
	{Set{819, little}, "5a6feb205b315d20ac217c5e20a2"},
	{Set{1252, little}, "5a6feb205b315d20ac217c5e20a2"},
	{Set{850, little}, "5a6f89205b315d20aa217c5e20bd"},
	{Set{437, little}, "5a6f89205b315d20aa217c5e209b"},
	{Set{37, big}, "e9965340baf1bb405f5a4fb0404a"},
	{Set{500, big}, "e99653404af15a40ba4fbb5f40b0"},
	{Set{1140, big}, "e9965340baf1bb405f5a4fb0404a"},
	{Set{1200, little}, "5a006f00eb0020005b0031005d002000ac0021007c005e002000a200"},
	{Set{1200, big}, "005a006f00eb0020005b0031005d002000ac0021007c005e002000a2"},
	{Set{1047, big}, "e9965340adf1bd40b05a4f5f404a"},
}

func TestEverySetConvertsToEveryOther(t *testing.T) {
	for _, from := range samples {
		data, _ := hex.DecodeString(from.hex)
		for _, to := range samples {
			if got, err := Convert(data, from.set, to.set); err != nil || hex.EncodeToString(got) != to.hex {
				t.Errorf("%v to %v: got %x, %v, want %s", from.set, to.set, got, err, to.hex)
			}
		}
	}
}

func TestNoCharacterIsReplaced(t *testing.T) {
	for _, test := range []struct {
		data     string
		from, to int32
		want     mq.Reason
	}{
		{"€", 1208, 819, mq.NotConverted}, {"€", 1208, 500, mq.NotConverted}, {"€", 1208, 1140, 0},
		{"é", 1208, 367, mq.NotConverted},
		{"\xff", 1208, 819, mq.NotConverted}, {"\x81", 1252, 1208, mq.NotConverted},
		{"\xfd\xff", 1200, 1208, 0}, {"\xfe\xff\xff\xfd", 1200, 1208, 0}, {"\xfd\xff\x00\xd8", 1200, 1208, mq.NotConverted},
		{"odd", 1200, 1208, mq.NotConverted}, {"\x00\xd8a\x00", 1200, 1208, mq.NotConverted},
		{"a", 9999, 1208, mq.SourceCCSIDError}, {"a", 1208, 9999, mq.TargetCCSIDError},
	} {
		if _, err := Convert([]byte(test.data), Set{test.from, little}, Set{test.to, little}); mq.ReasonOf(err) != test.want {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestAByteOrderMarkOverrulesTheEncoding(t *testing.T) {
	if text, err := (Set{UTF16, little}).Decode([]byte("\xfe\xff\x00a")); err != nil || string(text) != "a" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestAMainframesNewLineBecomesALineFeed(t *testing.T) {
	for to, want := range map[int32]string{1208: "A\nB\n", 850: "A\nB\n", 1252: "A\nB\n", 37: "\xc1\x15\xc2\x25"} {
		got, err := Convert([]byte("\xc1\x15\xc2\x25"), Set{1047, big}, Set{to, little})
		if err != nil || string(got) != want {
			t.Errorf("in CCSID %d: got %q, %v", to, got, err)
		}
	}
}

func TestLabels(t *testing.T) {
	for label, want := range map[string]Set{
		"UTF8": UTF8, "ISO_8859-1": {819, little}, "Windows-1252": {1252, little}, "IBM-037": {37, little},
		"IBM01140": {1140, little}, "UTF-16": {1200, big}, "utf-16LE": {1200, little}, "klingon": {}, "": {},
		"IBM-1208": UTF8, "x-IBM850": {850, little}, "Cp1252": {1252, little}, "ISO_8859-1:1987": {819, little},
		"ANSI_X3.4-1968": UTF8, "cp1200": {}, "IBM943": {},
	} {
		if got, known := Named(label); got != want || known != (want != Set{}) {
			t.Errorf("%q names %v", label, got)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xc1\x4a\x15"), int32(500))
	f.Fuzz(func(t *testing.T, data []byte, id int32) {
		set := Set{id, little}
		text, err := set.decodeExactly(data)
		if err != nil || set.Wide() || id == 367 {
			return
		}
		if again, err := set.Encode(text); err != nil || !bytes.Equal(again, data) {
			t.Fatalf("%x comes back as %x, %v", data, again, err)
		}
	})
}
