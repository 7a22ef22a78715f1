package installer

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/troika-mq/troika/internal/layout"
)

const (
	localIni = "# Zoë's group\nNativeHALocalInstance:\n   Name=a\n"
	groupIni = "NativeHAInstance:\n   Name=a\n   ReplicationAddress=a(1)\n\nNativeHAInstance:\n   Name=b\n   " +
		"ReplicationAddress=b(1)\n" +
		"NativeHAInstance:\n   Name=c\n   ReplicationAddress=c(1)"
)

func withIni(t *testing.T, content string) layout.QueueManager {
	t.Helper()
	qm, _ := layout.Root(t.TempDir()).QueueManager("QM1")
	if err := errors.Join(os.MkdirAll(qm.DataDir, 0o700), os.WriteFile(qm.Ini(), []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return qm
}

func TestMoveMemberKeepsTheFileAsItWasSaved(t *testing.T) {
	wide := func(order binary.AppendByteOrder, mark string) func(string) string {
		return func(text string) string {
			var encoded []byte
			for _, unit := range utf16.Encode([]rune(mark + strings.ReplaceAll(text, "\n", "\r\n"))) {
				encoded = order.AppendUint16(encoded, unit)
			}
			return string(encoded)
		}
	}
	for form, save := range map[string]func(string) string{
		"plain":    func(text string) string { return text + "\n" },
		"Notepad":  func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":       func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"UTF-16LE": wide(binary.LittleEndian, "\ufeff"),
		"UTF-16BE": wide(binary.BigEndian, ""),
	} {
		for _, name := range []string{"b", "c"} {
			qm := withIni(t, save(localIni+groupIni))
			err := MoveMember(qm, name, "new:2")
			got, _ := os.ReadFile(qm.Ini())
			if want := save(localIni + strings.Replace(groupIni, name+"(1)", "new(2)", 1)); err != nil || string(got) != want {
				t.Errorf("%s: got %q, %v", form, got, err)
			}
		}
	}
}

func TestMoveMemberLeavesAnAutoConfigFileToItsOwner(t *testing.T) {
	qm := withIni(t, localIni+"AutoConfig:\n   IniConfig=group.ini\n")
	if err := os.WriteFile(filepath.Join(qm.DataDir, "group.ini"), []byte(groupIni), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := MoveMember(qm, "b", "new:2"); err == nil || !strings.Contains(err.Error(), "group.ini line 7") {
		t.Errorf("got %v", err)
	}
	if err := MoveMember(qm, "b", "b:1"); err != nil {
		t.Error(err)
	}
}

func TestABackupYieldsToAFileThatAppearsMeanwhile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "backup")
	file, err := NewBackupFile(withIni(t, ""), path, false)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Discard()
	if err := os.WriteFile(path, []byte("another"), 0o600); err != nil {
		t.Fatal(err)
	}
	err = file.Keep()
	if got, _ := os.ReadFile(path); !errors.Is(err, fs.ErrExist) || string(got) != "another" {
		t.Errorf("got %q, %v", got, err)
	}
}
