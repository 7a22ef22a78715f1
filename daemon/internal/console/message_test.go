package console

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

func TestBodiesAreTextOrADump(t *testing.T) {
	for _, c := range []struct {
		name, data, want string
		ccsid            int32
		shown            int
	}{
		{"text", "a\tb\r\n", "a\tb\r\n", mq.CCSIDUTF8, 5},
		{"Latin-1", "caf\xe9", "café", 819, 4},
		{"EBCDIC", "\x83\x81\x86\x51", "café", 1047, 4},
		{"UTF-16", "h\x00\xe9\x00", "hé", 1200, 4},
		{"an unknown set", "abc", "00000000  61 62 63 ", 943, 3},
		{"a character across the cut", "a" + strings.Repeat("é", maxShown), "a" + strings.Repeat("é", maxShown/2-1),
			mq.CCSIDUTF8, maxShown - 1},
		{"half a character at the end", "caf\xe9", "00000000  63 61 66 e9 ", mq.CCSIDUTF8, 4},
		{"control characters", strings.Repeat("\x1b", 9000), "00000000  1b 1b ", mq.CCSIDUTF8, maxDumped},
	} {
		m := describe(mq.Descriptor{Format: mq.FormatString, CCSID: c.ccsid}, []byte(c.data), len(c.data))
		if !strings.HasPrefix(m.Body, c.want) || m.Shown != c.shown || m.Length != len(c.data) {
			t.Errorf("%s: %d of %d bytes are shown as %.40q", c.name, m.Shown, m.Length, m.Body)
		}
	}
}

func deadLetter(t testing.TB, reason mq.Reason) (mq.Descriptor, []byte) {
	md := mq.NewDescriptor()
	data, err := header.AddProperties(&md, header.Properties{"colour": "red"}, []byte("body"))
	if err != nil {
		t.Fatal(err)
	}
	data = header.AddDeadLetter(&md, header.DeadLetter{Reason: reason, DestQ: "Q", DestQMgr: "QM2"}, data)
	return md, data
}

func TestDeadLettersSayWhy(t *testing.T) {
	for reason, want := range map[mq.Reason]string{
		mq.QFull: "The queue was full", mq.ObjectDamaged: "The put failed: object damaged", 0: "No reason was given",
		70000: "An application gave a reason of its own", -5: "The reason is not one that Troika knows",
	} {
		md, data := deadLetter(t, reason)
		m := describe(md, data, len(data))
		if m.Dead.Words != want || m.Destination != "Q on QM2" || m.Body != "body" || m.Length != 4 ||
			m.Properties["colour"] != "red" {
			t.Errorf("reason %d gives %+v and %+v", reason, m, m.Dead)
		}
	}
}

func FuzzDescribe(f *testing.F) {
	md, data := deadLetter(f, mq.QFull)
	f.Add(md.Format, data, uint8(0))
	f.Add(header.FormatTransmission, data[:9], uint8(9))
	f.Add("", []byte("\xff"), uint8(1))
	f.Fuzz(func(t *testing.T, format string, data []byte, unread uint8) {
		md := mq.NewDescriptor()
		md.Format = format
		m := describe(md, data, len(data)+int(unread))
		if _, err := json.Marshal(m); err != nil || m.Shown < 0 || m.Shown > min(m.Length, maxShown) {
			t.Errorf("%d of %d bytes are shown: %v", m.Shown, m.Length, err)
		}
	})
}
