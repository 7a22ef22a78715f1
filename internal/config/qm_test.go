package config

import (
	"encoding/binary"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

// groupIni has its line numbers relied on below: Name is line 7, and the stanzas of the instances
// start at lines 8, 11 and 14.
const groupIni = `Log:
   LogPrimaryFiles=4
   LogSecondaryFiles=1
   LogFilePages=64
   LogType=REPLICATED
NativeHALocalInstance:
   Name=athos
NativeHAInstance:
   Name=athos
   ReplicationAddress=a.example(9001)
NativeHAInstance:
   Name=porthos
   ReplicationAddress=b.example
NativeHAInstance:
   Name=aramis
   ReplicationAddress=::1(9003)
`

func parseQM(text string) (*QueueManager, error) {
	file, err := parseIni("qm.ini", []byte(text))
	if err != nil {
		return nil, err
	}
	return file.queueManager()
}

func mustParseQM(t *testing.T, text string) *QueueManager {
	t.Helper()
	qm, err := parseQM(text)
	if err != nil {
		t.Fatal(err)
	}
	return qm
}

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(groupIni) }

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestGroup(t *testing.T) {
	qm := mustParseQM(t, groupIni)
	members := []Member{
		{Position{"qm.ini", 10}, "athos", "a.example:9001"},
		{Position{"qm.ini", 13}, "porthos", "b.example:9414"},
		{Position{"qm.ini", 16}, "aramis", "[::1]:9003"},
	}
	want := &NativeHA{Local: members[0], NameAt: Position{"qm.ini", 7}, Members: members}
	if !reflect.DeepEqual(qm.NativeHA, want) || qm.Log != (Log{64, 4, 1}) || qm.PagesAt.Line != 4 || qm.Warnings != nil {
		t.Errorf("got %+v with %+v", qm, qm.NativeHA)
	}
}

func TestFilesReadAsPeopleSaveThem(t *testing.T) {
	want := mustParseQM(t, groupIni)
	for name, text := range map[string]string{
		"BOM":              "\ufeff" + groupIni,
		"BOM of a cat":     edit("NativeHAInstance:", "\ufeffNativeHAInstance:"),
		"CRLF":             edit("\n", "\r\n"),
		"CR":               edit("\n", "\r"),
		"UTF-16LE":         inUTF16(binary.LittleEndian, "\ufeff"+edit("\n", "\r\n")),
		"UTF-16BE":         inUTF16(binary.BigEndian, "\ufeff"+groupIni),
		"UTF-16 unmarked":  inUTF16(binary.LittleEndian, groupIni),
		"case":             edit("Log", "LOG", "NativeHA", "nativeha", "Name", "NAME", "REPLICATED", "Replicated"),
		"spacing":          edit("   ", "\t", "=", " = ", ":\n", " : \n", "(", " ( ", ")", " ) "),
		"no indent":        edit("   ", ""),
		"pasted spaces":    edit("   ", "\u00a0\u00a0\u200b"),
		"comments":         edit(")\n", ") # a=b\n", "Log:\n", "Log: ; sizes=small\n"),
		"Latin-1 comment":  groupIni + "# caf\xe9\n",
		"quotes":           edit("=athos", `="athos"`, "=b.example", "='b.example' # second"),
		"no final newline": strings.TrimSpace(groupIni),
		"DOS end of file":  groupIni + "\x1a",
	} {
		if got, err := parseQM(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestHeartbeatFromMergedStanzas(t *testing.T) {
	for keys, want := range map[string]time.Duration{
		"":                      0,
		"HeartbeatTimeout=700":  700 * time.Millisecond,
		"HeartbeatInterval=900": 1800 * time.Millisecond,
		"HeartbeatInterval=900\nHeartbeatTimeout=1000": time.Second,
		"HeartbeatTimeout=700\nHeartbeatTimeout=3000":  3 * time.Second,
	} {
		group := mustParseQM(t, groupIni+"NativeHALocalInstance:\n"+keys).NativeHA
		if group.HeartbeatTimeout != want || group.Local.Name != "athos" {
			t.Errorf("%q: got %+v, want a timeout of %v", keys, group, want)
		}
	}
}

func TestLocalAddress(t *testing.T) {
	for value, want := range map[string]string{"(7)": ":7", "0.0.0.0": "0.0.0.0:9001", "h(8)": "h:8"} {
		if got := mustParseQM(t, groupIni+"NativeHALocalInstance:\nLocalAddress="+value).NativeHA.LocalAddress; got != want {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	const local = groupIni + "NativeHALocalInstance:\n"
	for _, c := range []struct{ text, want string }{
		{strings.Replace(groupIni, "athos", "atos", 1),
			`line 7: instance "atos" is not among the NativeHAInstance stanzas (athos, porthos, aramis)`},
		{edit("aramis", "porthos"), `line 15: instance "porthos" is listed twice`},
		{edit("aramis", "ara mis"), `line 15: "ara mis" is not a valid instance name`},
		{groupIni[:strings.LastIndex(groupIni, "NativeHAInstance")], "line 11: the group has only 2"},
		{groupIni[:strings.Index(groupIni, "NativeHAInstance")], `line 7: instance "athos" has no group`},
		{groupIni + "NativeHAInstance:\nName=d\nReplicationAddress=d", "line 17: the group has 4"},
		{groupIni + "Name=d\nReplicationAddress=d", "line 17: this stanza has a Name already (line 15)"},
		{edit("b.example", "A.example(9001)"), `line 13: instances "porthos" and "athos" (line 10) have the same`},
		{edit("a.example", "localhost", "b.example", "127.0.0.1(9001)"), "line 13: instances"},
		{edit("b.example", "b.example:9002"),
			`line 13: ReplicationAddress "b.example:9002" has no valid host: write host(port)`},
		{edit("9001", "90010"), "line 10: ReplicationAddress"},
		{edit("ReplicationAddress=b.example", ""), `line 11: instance "porthos" has no ReplicationAddress`},
		{edit("Name=porthos", ""), "line 11: this NativeHAInstance has no Name"},
		{edit("ReplicationAddress=b", "ReplicationAdress=b"), "line 13: NativeHAInstance has no key ReplicationAdress"},
		{edit("NativeHALocalInstance", "NativeHALocal"), "line 6: there is no stanza NativeHALocal"},
		{strings.Replace(groupIni, "Name=athos", "", 1), "line 8: nothing says which instance this is"},
		{edit("REPLICATED", "CIRCULAR"), "line 5: LogType is CIRCULAR, but"},
		{"Log:\nLogType=REPLICATED", "line 2: LogType is REPLICATED, but"},
		{edit("=64", "=63"), `line 4: LogFilePages is "63": write a whole number from 64 to 65535`},
		{edit("=4", "=510", "=1", "=2"), "line 3: LogPrimaryFiles (-lp) and LogSecondaryFiles (-ls) add up to 512"},
		{local + "HeartbeatTimeout=5s", `line 18: HeartbeatTimeout is "5s"`},
		{local + "HeartbeatTimeout=600\nHeartbeatInterval=601", "line 18: HeartbeatTimeout 600 is shorter"},
		{local + "GroupRole=recovery", "line 18: GroupRole in NativeHALocalInstance is refused"},
		{local + "CipherSpec=ANY", "line 18: CipherSpec asks for TLS, but there is no KeyRepository"},
		{local + "CipherSpec=RC4_MD5_US\nKeyRepository=/k", `line 18: CipherSpec "RC4_MD5_US" uses a broken cipher`},
		{"TCP:\nSecureCommsOnly=sure", `line 2: SecureCommsOnly is "sure"`},
		{groupIni + "NativeHARecoveryGroup:\nGroupName=b", "line 17: NativeHARecoveryGroup is refused"},
		{groupIni + "NativeHARecoveryGroup:\nEnabled=Yes", "line 18: Enabled in NativeHARecoveryGroup is refused"},
		{groupIni + "ApiExitLocal:\nModule=x", "line 18: Module in ApiExitLocal is refused"},
		{"InstanceListener:\nPort=0", `line 2: Port is "0"`},
		{"# nothing\n", "qm.ini: the file holds no settings"},
		{"Port=1", `line 1: "Port=1" comes before any stanza`},
		{"Log:\n\x1b[2J", `line 2: "\x1b[2J" is neither`},
		{strings.Repeat("#", maxFileSize+1), "qm.ini: the file is larger than"},
	} {
		_, err := parseQM(c.text)
		if !errors.As(err, new(*Error)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestKeysWithoutEffectWarnUnlessHarmless(t *testing.T) {
	got := mustParseQM(t, "TCP:\nSndBuffSize=0\nRcvBuffSize=9\nSecureCommsOnly=NO\nColour=red\nGarden:\nRose=1").Warnings
	want := []string{
		"qm.ini line 3: RcvBuffSize has no effect: the kernel sizes socket buffers",
		"qm.ini line 5: the key Colour is not known in TCP, and is ignored",
		"qm.ini line 6: the stanza Garden is not known, and is ignored",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAKeyThatCannotBeHonouredIsRefusedByACheckButStarts(t *testing.T) {
	const text = "Log:\nLogManagement=Archive\nTCP:\nPort=1414"
	if qm := mustParseQM(t, text); len(qm.Unmet) != 1 || !reflect.DeepEqual(qm.Warnings, qm.Unmet) {
		t.Errorf("unmet %q, warnings %q", qm.Unmet, qm.Warnings)
	}
	if _, findings := CheckIni("qm.ini", []byte(text)); len(findings) != 1 || findings[0].Severity != Refused {
		t.Errorf("got %+v", findings)
	}
}

func TestTemplateReadsBack(t *testing.T) {
	for _, text := range []string{"", "plain", ` it's "odd" # ; = `, `"`, "é"} {
		template := Template{Log: Log{128, 5, 6}, Port: 1415, Initial: []Attribute{{Name: "DESCR", Value: text}}}
		qm := mustParseQM(t, string(template.Bytes()))
		if qm.Log != template.Log || qm.ListenAddress != ":1415" || qm.Initial[0].Value != text || qm.Warnings != nil {
			t.Errorf("%q: got %+v", text, qm)
		}
	}
}

func FuzzQueueManager(f *testing.F) {
	f.Add(groupIni)
	f.Add(inUTF16(binary.BigEndian, groupIni))
	f.Fuzz(func(t *testing.T, text string) {
		qm, err := parseQM(text)
		switch {
		case err != nil && !errors.As(err, new(*Error)):
			t.Fatalf("the error has no position: %v", err)
		case err == nil && (qm.Log.Check() != nil || qm.NativeHA != nil && len(qm.NativeHA.Members) != GroupSize):
			t.Fatalf("accepted %+v", qm)
		}
	})
}
