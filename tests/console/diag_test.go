package console

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

// bundle runs troika diag, and returns the bundle's files by name.
func bundle(t *testing.T, i *rig.Instance) map[string]string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bundle.tar.gz")
	i.Run("", "diag", "--output", path, "QM1")
	if output, err := i.Instance.Run(t.Context(), "", "diag", "--output", path, "QM1"); err == nil ||
		!strings.Contains(output, "exists") {
		t.Errorf("a second bundle replaces the first: %s", output)
	}
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	check(t, err)
	files := map[string]string{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		check(t, err)
		data, err := io.ReadAll(archive)
		check(t, err)
		files[filepath.Base(header.Name)] = string(data)
	}
}

func checkBundle(t *testing.T, files, want map[string]string) {
	t.Helper()
	for name, content := range files {
		for line := range strings.Lines(content) {
			if lower := strings.ToLower(line); strings.Contains(lower, "planted") || strings.Contains(lower, "argon2") ||
				strings.Contains(lower, "$2a$") {
				t.Errorf("%s gives a secret away: %s", name, line)
			}
		}
	}
	for name, part := range want {
		if !strings.Contains(files[name], part) {
			t.Errorf("%s lacks %q:\n%.3000s", name, part, files[name])
		}
	}
}

func TestDiagHasNoSecretsOrBodies(t *testing.T) {
	t.Parallel()
	g := rig.Start(t,
		rig.Options{Single: true,
			Ini: "# the old one was planted-comment\nVariables:\n   DB=planted-variable\nTuningParameters:\n   " +
				"Token=planted-unknown\n"})
	i := g.Active()
	i.Run("planted-user-password\n", "user", "add", "QM1", "olga")
	g.MQSC(`DEFINE QLOCAL(ORDERS) TRIGDATA('planted-trigger')
DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) CONNAME('127.0.0.1(1)') XMITQ(ORDERS) PASSWORD('planted-chl') SCYDATA('it''s) planted-exit')
DEFINE SERVICE(FEED) STARTCMD('/bin/true') STARTARG('--password planted-argument')
DEFINE PROCESS(LOAD) APPLICID('load -p planted-program') ENVRDATA('planted-environment')
ALTER QMGR KEYRPWD('planted-repository')
`)
	put(t, connect(t, g, "shop"), "ORDERS", text("planted-body"))
	check(t, os.WriteFile(filepath.Join(i.Paths.DataDir, "key.pem"), []byte("planted-key"), 0o600))
	checkBundle(t, bundle(t, i), map[string]string{
		"status.json": `"ORDERS"`, "definitions.mqsc": "DEFINE SERVICE('FEED')", "qm.ini": "IPAddress=127.0.0.1",
		"AMQERR01.LOG": "DEFINE PROCESS('LOAD')",
		"doctor.txt":   "Examined", "stacks.txt": "serveTenure", "files.txt": "key.pem", "host.txt": "Troika",
	})

	// An instance that cannot start is the one that a bundle is wanted for.
	i.Stop()
	ini, err := os.ReadFile(i.Paths.Ini())
	check(t, err)
	check(t, os.WriteFile(i.Paths.Ini(),
		append(ini, "Web:\r\n keyrepositorypassword = planted-ini\r\n KeyRepositoryPassword planted-typo\r\n"...), 0o600))
	if _, err := i.Instance.Run(t.Context(), "", "run", "QM1"); err == nil {
		t.Fatal("it starts with a broken qm.ini")
	}
	checkBundle(t, bundle(t, i), map[string]string{
		"status.json": `"stopped"`, "missing.txt": "definitions.mqsc", "qm.ini": "keyrepositorypassword=(withheld)",
		"AMQERR01.LOG": "is neither", "doctor.txt": "is neither",
	})
}
