package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func writeFiles(t *testing.T, dir string, namesAndTexts ...string) {
	t.Helper()
	for i := 0; i < len(namesAndTexts); i += 2 {
		path := filepath.Join(dir, namesAndTexts[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(namesAndTexts[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func memberText(name string, port int) string {
	return fmt.Sprintf("NativeHAInstance:\nName=%s\nReplicationAddress=localhost(%d)\n", name, port)
}

func TestIniConfigAddsAndIsCached(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "QM!1")
	own := Template{Log: DefaultLog, Instance: "a", Port: 1415, IniConfig: "etc",
		Variables: []Attribute{{Name: "Beat", Value: "900"}, {Name: "Odd", Value: ` "a" #b`}}}
	writeFiles(t, dir, "qm.ini", string(own.Bytes())+memberText("a", 1),
		"etc/1.ini", memberText("a", 4)+memberText("b", 2)+memberText("c",
			3)+"NativeHALocalInstance:\nHeartbeatTimeout=700\n",
		"etc/2.INI", "NativeHALocalInstance:\nHeartbeatTimeout=+BEAT+\n", "etc/.3.ini", "hidden", "etc/4.mqsc", "END")
	for _, cached := range []bool{false, true} {
		qm, err := ReadQueueManager(filepath.Join(dir, "qm.ini"))
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(qm.ListenAddress, " ", qm.NativeHA.Local.Address, " ", qm.NativeHA.HeartbeatTimeout,
			qm.AutoConfig.Inserts)
		if got != `:1415 localhost:4 900ms map[BEAT:900 ODD: "a" #b QMNAME:QM.1]` ||
			(qm.AutoConfig.Ini.Stale != nil) != cached {
			t.Errorf("%s, stale: %v", got, qm.AutoConfig.Ini.Stale)
		}
		if err := qm.AutoConfig.Ini.Cache(); err != nil {
			t.Fatal(err)
		}
		if err := os.RemoveAll(filepath.Join(dir, "etc")); err != nil {
			t.Fatal(err)
		}
	}
	// The copy stands in only for the source that it was made from.
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	writeFiles(t, dir, "qm.ini", "AutoConfig:\nIniConfig=pipe\n")
	if _, err := ReadQueueManager(filepath.Join(dir, "qm.ini")); err == nil ||
		!strings.Contains(err.Error(), "line 2: IniConfig cannot be read") {
		t.Error(err)
	}
}

func TestRefusalInAFragmentNamesIt(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, "qm.ini", "AutoConfig:\nIniConfig=exit.ini\n", "exit.ini", "ApiExitLocal:\nModule=audit\n")
	if _, err := ReadQueueManager(filepath.Join(dir, "qm.ini")); err == nil ||
		!strings.Contains(err.Error(), "exit.ini line 2: Module in ApiExitLocal is refused") {
		t.Error(err)
	}
}

func TestCheckIni(t *testing.T) {
	for text, want := range map[string]string{
		memberText("a", 1) + memberText("b", 2):                           "qm.ini",
		"Log:\nLogType=REPLICATED\nLogFilePages=+PAGES+\n":                "qm.ini",
		"NativeHAInstance:\nName=a\nReplicationAddress=+A+\n":             "qm.ini",
		memberText("a", 1) + memberText("b", 1):                           "qm.ini 6:error",
		"Log:\nLogFilePages=1\nLogBufferPages=9\nApiExitLocal:\nName=x\n": "qm.ini 2:error 3:no effect 5:refused",
		"NativeHALocalInstance:\nHeartbeatTimeout=5\nNme=a\n":             "qm.ini 2:error 3:error",
		"AllQueueManagers:\nDefaultPrefix=/m\nQueueManager:\nName=Q\n":    "mqs.ini 1:no effect",
		"CHANNELS:\nDefRecon=YES\nCCSID=819\n":                            "mqclient.ini 3:no effect",
		"Log:\nnonsense\n":                                                "ini 2:error",
	} {
		got, findings := CheckIni("some.ini", []byte(text))
		for _, f := range findings {
			got += fmt.Sprintf(" %d:%s", f.Line, f.Severity)
		}
		if got != want {
			t.Errorf("%q: got %s, want %s: %v", text, got, want, findings)
		}
	}
}

func FuzzCheckIni(f *testing.F) {
	f.Add(memberText("a", 1) + "NativeHALocalInstance:\nName=a\nVariables:\nA=+B+\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, findings := CheckIni("some.ini", []byte(text))
		for _, finding := range findings {
			if finding.Message == "" || finding.Path != "some.ini" {
				t.Errorf("%+v", finding)
			}
		}
	})
}
