package clientcmd

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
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
