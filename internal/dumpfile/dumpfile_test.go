package dumpfile

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
)

var full = &client.Message{
	Body: bytes.Repeat([]byte("\x00\x1b[2J\n<>\xff"), 9), Persistence: client.Persistent, Priority: new(7), ID: client.ID{1}, CorrelID: client.ID{2},
	Type: client.Request, Report: client.ReportExpiry, Format: "\"MINE\"", CCSID: 819, Encoding: 273, Expiry: 1200 * time.Millisecond,
	ReplyToQueue: "R\nX 00", ReplyToQueueManager: "QM", Feedback: 3, OriginalLength: 4, Flags: client.InGroup, GroupID: client.ID{5},
	Sequence: 6, Offset: 7, UserID: " user", AccountingToken: [32]byte{8}, AppIdentityData: "wer\xe4", PutAppType: 9, PutAppName: "my app",
	PutTime: time.Date(2031, 12, 30, 23, 59, 58, 970e6, time.UTC), AppOriginData: "ü", BackoutCount: 10,
}

func written(t testing.TB, layout Layout, messages ...*client.Message) string {
	var file strings.Builder
	w := NewWriter(&file, layout, "QM", "Q")
	for _, m := range messages {
		if err := w.Write(m); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.End(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func readAll(file string) (messages []*client.Message, err error) {
	for m, err := range Read(strings.NewReader(file)) {
		if err != nil {
			return messages, err
		}
		messages = append(messages, m)
	}
	return messages, nil
}

func TestMessagesReadBackHoweverTheFileWasSaved(t *testing.T) {
	want := []*client.Message{{}, full, {}}
	plain := written(t, Layout{}, want...)
	if visible := strings.ReplaceAll(plain, "\n", ""); string(Visible([]byte(visible))) != visible {
		t.Errorf("the file is not printable: %q", plain)
	}
	for name, file := range map[string]string{
		"plain":       plain,
		"text column": written(t, Layout{TextColumn: true, NoBanner: true}, want...),
		"Windows":     "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n") + "\x1a",
		"UTF-16":      "\xff\xfe" + strings.Join(strings.Split(plain, ""), "\x00") + "\x00",
		"trimmed":     strings.TrimSpace(plain),
		"IBM's":       strings.NewReplacer(banner, "* DMPMQMSG Version:", endMark, "", fileEnd, "").Replace(plain),
	} {
		if got, err := readAll(file); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %d messages, %v\n%s", name, len(got), err, file)
		}
	}
}

func TestAFileWrittenByHand(t *testing.T) {
	got, err := readAll("a fmt MQSTR\nA PRI 12\nS \"say \"hi\"\"\nx 21\nN\nS \"\"\nA PER 1\n")
	want := []*client.Message{{Format: "MQSTR", Priority: new(9), Body: []byte(`say "hi"!`)}, {}, {Persistence: client.Persistent}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v: %v", got, err)
	}
}

func TestAFileCutAnywhereYieldsNoPartOfAMessage(t *testing.T) {
	file := written(t, Layout{}, full)
	for n := strings.Index(file, "A VER") + 1; n < strings.Index(file, endMark)+len(endMark); n++ {
		if got, err := readAll(file[:n]); err == nil || len(got) > 0 {
			t.Fatalf("cut at %d: %d messages, %v", n, len(got), err)
		}
	}
}

func TestAFileCutBetweenMessagesIsRefused(t *testing.T) {
	file := written(t, Layout{}, full, full)
	cut := file[:strings.LastIndex(file, "A VER")]
	for _, damaged := range []string{file[:strings.Index(file, "A VER")], cut, cut + file} {
		if _, err := readAll(damaged); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("%v\n%s", err, damaged)
		}
	}
	if got, err := readAll(file + file + written(t, Layout{NoBanner: true}, full)); err != nil || len(got) != 5 {
		t.Errorf("appended parts: %d messages, %v", len(got), err)
	}
}

func TestDamageIsRefusedWithItsLine(t *testing.T) {
	for file, want := range map[string]string{
		"N\nX 4G":                             "line 2: \"4G\" is not pairs",
		"N\nX 41 42":                          "line 2: \"41 42\" is not pairs",
		"X 41":                                "line 1: this data belongs to no message",
		"N\nS hello":                          "line 2: text data",
		"\nA PRI high":                        "line 2: PRI is \"high\"",
		"A MSI 01":                            "48 hexadecimal digits",
		"A PTT 25000000":                      "expected a time",
		"A FMT NINEBYTES":                     "at most 8 bytes",
		"A XYZ 1":                             "not an attribute",
		"A PRI 1\nA PRI 2":                    "has PRI twice",
		"DEFINE QLOCAL(Q)":                    "not a line of a dmpmqmsg file",
		banner + "2":                          "this release reads format 1",
		banner + "1\nN\nN\n" + endMark + "\n": "line 3: the message that starts on line 2 is cut short",
	} {
		if _, err := readAll(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", file, err, want)
		}
	}
}

// FuzzRead checks that whatever is read can be written, and then reads the same each time.
func FuzzRead(f *testing.F) {
	f.Add(written(f, Layout{TextColumn: true}, full))
	f.Fuzz(func(t *testing.T, file string) {
		messages, _ := readAll(file)
		once := written(t, Layout{NoBanner: true}, messages...)
		if again, err := readAll(once); err != nil || written(t, Layout{NoBanner: true}, again...) != once {
			t.Fatalf("%q changed on the way: %v", once, err)
		}
	})
}
