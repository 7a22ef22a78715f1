package clientcmd

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
)

func TestLinesAreReadByteForByte(t *testing.T) {
	want := []string{"Тройка 🐎", "  padded\t ", "ends in a return\r", "", "\x00\xff", strings.Repeat("long", 10_000),
		"no line feed"}
	input := bufio.NewReaderSize(strings.NewReader(strings.Join(want, "\n")), 16)
	for _, line := range want {
		if got, err := readMessageLine(input, 40_000); err != nil || string(got) != line {
			t.Fatalf("got %.40q, %v; want %.40q", got, err, line)
		}
	}
	if got, err := readMessageLine(input, 40_000); !errors.Is(err, io.EOF) {
		t.Fatalf("got %q, %v at the end", got, err)
	}
}

func TestAnOverlongLineIsRefused(t *testing.T) {
	if line, err := readMessageLine(bufio.NewReader(strings.NewReader("12345\n")), 4); err == nil {
		t.Fatalf("got %q", line)
	}
}

func TestTheGettersPrintTextInUTF8(t *testing.T) {
	const ownFolder = "RFH \x02\x00\x00\x00\x30\x00\x00\x00\x22\x02\x00\x00\x33\x03\x00\x00MQSTR   " +
		"\x00\x00\x00\x00\xb8\x04\x00\x00\x08\x00\x00\x00<a>1</a>"
	for _, test := range []struct {
		format     string
		ccsid      int
		body, want string
		warns      bool
	}{
		{"MQSTR", 500, "\xe9\x96\x53", "Zoë", false},
		{"MQSTR", 1200, "Z\x00o\x00\xeb\x00", "Zoë", false},
		{"MQHRF2", 1208, ownFolder + "Zo\xeb", "Zoë", false},
		{"MQSTR", 1208, "Zo\xeb", "Zo\xeb", false},
		{"", 500, "\xe9\x96\x53", "\xe9\x96\x53", false},
		{"MQSTR", 943, "\x82\xa0", "\x82\xa0", true},
	} {
		m := &client.Message{Format: test.format, CCSID: test.ccsid, Encoding: 0x222, Body: []byte(test.body)}
		if got, err := textToPrint(m); string(got) != test.want || (err != nil) != test.warns {
			t.Errorf("%q in CCSID %d: got %q, %v", test.format, test.ccsid, got, err)
		}
	}
}
