package meta

import (
	"bytes"
	"errors"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/troika-mq/troika/internal/disk"
)

var quiet = slog.New(slog.DiscardHandler)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Whatever befalls the file, loading gives the latest values or a Damage, and never older ones.
func TestHarmNeverBringsBackOlderValues(t *testing.T) {
	file := File(filepath.Join(t.TempDir(), "instance.db"))
	db, err := file.Open(Values{"vote": []byte("a"), "gone": []byte("x"), "large": bytes.Repeat([]byte("l"), 9000)}, quiet)
	must(t, err)
	must(t, db.Update(Values{"vote": []byte("b"), "gone": nil}))
	must(t, db.Close())
	want := Values{"vote": []byte("b"), "large": bytes.Repeat([]byte("l"), 9000)}
	whole, err := os.ReadFile(string(file))
	must(t, err)
	var used []int
	for at := 0; at < len(whole); at += disk.PageSize {
		if !bytes.Equal(whole[at:at+disk.PageSize], make([]byte, disk.PageSize)) {
			used = append(used, at)
		}
	}

	random, outcomes := rand.New(rand.NewPCG(1, 1)), map[bool]int{}
	for round := range 600 {
		harmed := bytes.Clone(whole)
		if round%10 == 0 {
			harmed = harmed[:random.IntN(len(whole))]
		} else {
			harmed[used[round%len(used)]+random.IntN(128)] ^= 1 << random.IntN(8)
		}
		must(t, os.Remove(string(file)))
		must(t, os.WriteFile(string(file), harmed, 0o600))
		got, err := file.Load()
		if outcomes[err == nil]++; !disk.IsDamage(err) && !maps.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("round %d gave the vote %q and %v", round, got["vote"], err)
		}
	}
	if len(outcomes) != 2 {
		t.Errorf("the outcomes were only %v", outcomes)
	}
}

func TestFileHarmedWhileOpenIsWrittenAnew(t *testing.T) {
	flip := func(path string) error {
		content, err := os.ReadFile(path)
		must(t, err)
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		must(t, err)
		_, err = file.Write(bytes.ReplaceAll(content, []byte("athos"), []byte("athoS")))
		return errors.Join(err, file.Close())
	}
	for name, harm := range map[string]func(string) error{
		"flipped":   flip,
		"deleted":   os.Remove,
		"emptied":   func(path string) error { return os.Truncate(path, 0) },
		"shortened": func(path string) error { return os.Truncate(path, 2*disk.PageSize) },
	} {
		for _, updated := range []bool{false, true} {
			file, want := File(filepath.Join(t.TempDir(), "instance.db")), Values{"vote": []byte("athos")}
			db, err := file.Open(want, quiet)
			must(t, err)
			must(t, harm(string(file)))
			if updated {
				want["term"] = []byte("2")
				must(t, db.Update(Values{"term": want["term"]}))
			}
			must(t, errors.Join(db.Mend(), db.Close()))
			if got, err := file.Load(); !maps.EqualFunc(got, want, bytes.Equal) {
				t.Errorf("%s, updated %v: got %q, %v", name, updated, got, err)
			}
		}
	}
}

func TestRefusalsOfTheHostAreNoDamage(t *testing.T) {
	file := File(filepath.Join(t.TempDir(), "instance.db"))
	db, err := file.Open(Values{"vote": []byte("a")}, quiet)
	must(t, err)
	if _, err := file.Load(); err == nil || disk.IsDamage(err) {
		t.Errorf("a file that is in use gave %v", err)
	}
	must(t, db.Close())
	for _, refusal := range []error{
		syscall.ENOLCK, syscall.EMFILE, syscall.ENFILE, syscall.EACCES, syscall.ENOSPC, syscall.ENOMEM, syscall.ENODEV,
		syscall.ESTALE, syscall.EIO, syscall.EINTR, errors.New("madvise: invalid argument"),
	} {
		if err := file.openFailure(refusal); disk.IsDamage(err) || !errors.Is(err, refusal) {
			t.Errorf("%v gave %v", refusal, err)
		}
	}
	if _, err := File(t.TempDir()).Load(); err == nil || disk.IsDamage(err) {
		t.Errorf("a directory gave %v", err)
	}
}
