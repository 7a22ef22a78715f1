//go:build samples

package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Every key of a real qm.ini, or of a fragment meant for one, has a class. Such a file is refused
// only for a key that the table refuses.
func TestSampleFiles(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("TROIKA_SAMPLES"), "corpus", "ini", "*.ini"))
	if len(paths) == 0 {
		t.Fatal("TROIKA_SAMPLES must name the directory that holds corpus/ini")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := readIni(path)
			if err != nil || len(file.stanzas) == 0 {
				t.Fatalf("no stanzas were read: %v", err)
			}
			if !strings.HasSuffix(path, "mqclient.ini") {
				checkSample(t, file)
			}
		})
	}
}

func checkSample(t *testing.T, file *iniFile) {
	for _, s := range file.stanzas {
		for _, set := range s.settings {
			if _, known := ruleFor(s.name, set.key); !known {
				t.Errorf("line %d: %s in %s has no class", set.Line, set.key, s.name)
			}
		}
	}
	if members := file.all(memberStanza); len(members) > 0 {
		// A fragment lacks what crtmqm -lr writes.
		name, _ := members[0].get("Name")
		file.stanzas = append(file.stanzas, stanza{name: localStanza, settings: []setting{name}})
		group, err := file.nativeHA()
		if cipher, keys := hasLocal(file, "CipherSpec"), hasLocal(file, "KeyRepository"); cipher && !keys {
			if err == nil || !strings.Contains(err.Error(), "there is no KeyRepository") {
				t.Errorf("TLS without keys gave %v", err)
			}
			return
		}
		if err != nil || len(group.Members) != GroupSize {
			t.Errorf("the group reads as %+v, %v", group, err)
		}
	}
	if _, err := file.queueManager(); err != nil && !strings.Contains(err.Error(), " is refused: ") {
		t.Error(err)
	}
}

func hasLocal(file *iniFile, key string) bool {
	for _, s := range file.all(localStanza) {
		if _, ok := s.get(key); ok {
			return true
		}
	}
	return false
}
