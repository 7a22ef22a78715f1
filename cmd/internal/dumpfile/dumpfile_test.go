package dumpfile

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
)

var full = &client.Message{
	Body: bytes.Repeat([]byte("\x00\x1b[2J\n<>\xff"), 9), Persistence: client.Persistent, Priority: new(7),
	ID: client.ID{1}, CorrelID: client.ID{2},
	Type: client.Request, Report: client.ReportExpiry, Format: "\"MINE\"", CCSID: 819, Encoding: 273,
	Expiry:       1200 * time.Millisecond,
	ReplyToQueue: "R\nX 00", ReplyToQueueManager: "QM", Feedback: 3, OriginalLength: 4, Flags: client.InGroup,
	GroupID:  client.ID{5},
	Sequence: 6, Offset: 7, UserID: " user", AccountingToken: [32]byte{8}, AppIdentityData: "wer\xe4", PutAppType: 9,
	PutAppName: "my app",
	PutTime:    time.Date(2031, 12, 30, 23, 59, 58, 970e6, time.UTC), AppOriginData: "ü", BackoutCount: 10,
}

func written(t testing.TB, layout Layout, messages ...*client.Message) string {
	var file strings.Builder
	w := NewWriter(&file, layout, "QM", "Q")
	for i, m := range messages {
		if err := w.Write(m, i+1); err != nil {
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
		"invariant":   written(t, Layout{Style: Invariant, TextContext: true, Index: true}, want...),
		"printable":   written(t, Layout{Style: Printable, Width: 10}, want...),
		"text lines":  written(t, Layout{Style: TextLines}, want...),
		"Windows":     "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n") + "\x1a",
		"UTF-16":      "\xff\xfe" + strings.Join(strings.Split(plain, ""), "\x00") + "\x00",
		"trimmed":     strings.TrimSpace(plain),
		"no marks":    strings.NewReplacer(banner, "* ", endMark, "", fileEnd, "").Replace(plain),
	} {
		if got, err := readAll(file); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %d messages, %v\n%s", name, len(got), err, file)
		}
	}
}

func TestAFileWrittenByHand(t *testing.T) {
	got, err := readAll("a fmt MQSTR\nA PRI 12\nS \"say \"hi\"\"\nx 21\nN\nS \"\"\nA PER 1\n")
	want := []*client.Message{{Format: "MQSTR", Priority: new(9), Body: []byte(`say "hi"!`)}, {},
		{Persistence: client.Persistent}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v: %v", got, err)
	}
}

func TestAFileAsIBMWritesIt(t *testing.T) {
	long := strings.Repeat("<a/>", 1<<18)
	got, err := readAll(`* DMPMQMSG Version:9.3 Created:Mon Jan  2 15:04:05 2006

* Index 1
A RPT 0
A PRI
A COI 4142
A PAN  "app"
A PTD 00000000
S "{~"a~":~"~~~~~"}"
X 0D0A                                                <..>
S  bare text
T   indented, and * with "a~~b"` + "  \nT \nT\n\nN\nS \n\nN\nX \nN\nT " + long + "\n")
	want := []*client.Message{
		{CorrelID: client.ID{'A', 'B'}, PutAppName: ` "app"`,
			Body: []byte(`{"a":"~~"}` + "\r\nbare text  indented, and * with \"a~~b\"  \n\n\n")},
		{}, {}, {Body: []byte(long + "\n")},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%d messages, %v", len(got), err)
	}
}

func TestStyles(t *testing.T) {
	m := &client.Message{Body: []byte("a \"b~\"\n\nc")}
	for style, want := range map[Style]string{
		Hexadecimal: "X 612022627E220A0A63\n",
		Invariant:   "S \"a \"\nX 22\nS \"b\"\nX 7E220A0A\nS \"c\"\n",
		Printable:   `S "a ~"b~~~""` + "\nX 0A0A\nS \"c\"\n",
		TextLines:   "T a \"b~\"\nT \nT c\n* No line feed\n",
	} {
		if got := written(t, Layout{Style: style, NoBanner: true, NoDescriptor: true}, m); got != "N\n"+want+endMark+"\n\n" {
			t.Errorf("style %d: %q", style, got)
		}
	}
}

func TestAnyDataReadsBackInEveryStyle(t *testing.T) {
	const alphabet = "aT*~\" \t\n\r\x00\x1a\xff"
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		m := new(client.Message)
		for range random.IntN(30) {
			m.Body = append(m.Body, alphabet[random.IntN(len(alphabet))])
		}
		file := written(t, Layout{Style: Style(random.IntN(4)), Width: 2 + random.IntN(5), NoDescriptor: true}, m)
		if got, err := readAll(file); err != nil || len(got) != 1 || !bytes.Equal(got[0].Body, m.Body) {
			t.Fatalf("%q: %v\n%s", m.Body, err, file)
		}
	}
}

const browsed = `
AMQSBCG0 - starts here
 MQGET of message number 1
****Message descriptor****

  StrucId  : 'MD  '  Version : 2
  Expiry   : -1  Feedback : 3
  AccountingToken :
   X'08'
  ** Origin Context
  PutApplType    : '9'
  PutApplName    : 'it's mine   '
  PutDate  : '20311230'    PutTime  : '23595897'

****   Message      ****

 length - 17 of 17 bytes

00000000:  3031 3233 3435 3637 3839 6162 6364 6566 '0123456789abcdef'
00000010:  27                                      '''               '
 No more messages
`

func TestTheOutputOfAmqsbcg(t *testing.T) {
	want := []*client.Message{{
		Feedback: 3, AccountingToken: [32]byte{8}, PutAppType: 9, PutAppName: "it's mine", PutTime: full.PutTime,
		Body: []byte("0123456789abcdef'"),
	}}
	if got, err := readAll(browsed); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%d messages, %v", len(got), err)
	}
	for file, want := range map[string]string{
		browsed[:strings.Index(browsed, "00000010")]:     "line 4 is cut short",
		strings.Replace(browsed, "of 17", "of 70000", 1): "only 17 of",
		strings.Replace(browsed, "17 of 17", "16", 1):    "belongs to no message",
		strings.Replace(browsed, "00000010", "00000020",
			1): "lacks its data at offset 00000010",
		strings.Replace(browsed, "****   M", "****Message properties****\n a : 1\n****   M", 1): "properties that are listed",
	} {
		if _, err := readAll(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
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
		"N\nS \"hello":                        "line 2: the text does not end",
		"N\nS \"hello~\"":                     "line 2: the text does not end",
		"N\nS “hello”":                        "typographic quote",
		"* QLOAD\nA PRI 1":                    "line 2 is cut short",
		"\nA PRI high":                        "line 2: PRI is \"high\"",
		"A MSI 012":                           "48 hexadecimal digits",
		"A PTT 25000000":                      "expected a time",
		"A FMT NINEBYTES":                     "at most 8 bytes",
		"A XYZ 1":                             "not an attribute",
		"A PRI 1\nA PRI 2":                    "has PRI twice",
		"DEFINE QLOCAL(Q)":                    "not a line of a dmpmqmsg file",
		banner + "3":                          "this release reads formats 1 and 2",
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
	f.Add(written(f, Layout{Style: TextLines}, full) + `N` + "\n" + `S "a~"b"`)
	f.Add(browsed)
	f.Fuzz(func(t *testing.T, file string) {
		messages, _ := readAll(file)
		once := written(t, Layout{NoBanner: true}, messages...)
		if again, err := readAll(once); err != nil || written(t, Layout{NoBanner: true}, again...) != once {
			t.Fatalf("%q changed on the way: %v", once, err)
		}
	})
}
