// Package diag writes the support bundle of troika diag.
//
// A bundle holds only what this package names, and never a directory's whole contents. It opens no
// file of the recovery log and no key repository, so it has no message, password hash or key.
// Settings, definitions and error logs go in censored.
package diag

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/version"
)

const (
	// maxLog bounds what is taken from the end of each error log.
	maxLog = 32 << 20
	// maxListed bounds the listing of files.
	maxListed = 20_000
)

// A Part is one file of a bundle. One that fails is named in missing.txt, with the cause.
type Part struct {
	Name    string
	Collect func() (string, error)
}

// Write writes a gzipped tar file whose one folder has the given parts, and what lies on this host.
// It returns a line for each part that is missing.
func Write(out io.Writer, folder string, qm layout.QueueManager, given []Part) (missing []string, err error) {
	ini, passwords, iniErr := config.Censor(qm.Ini())
	parts := append([]Part{
		{"host.txt", describeHost},
		{"qm.ini", func() (string, error) { return ini, iniErr }},
		{"files.txt", func() (string, error) { return listFiles(qm.DataDir, qm.LogDir), nil }},
	}, given...)
	for n := 1; n <= 3; n++ {
		path := filepath.Join(filepath.Dir(qm.ErrorLog()), fmt.Sprintf("AMQERR%02d.LOG", n))
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			parts = append(parts, Part{filepath.Base(path), func() (string, error) {
				text, err := tail(path)
				return censor(text, passwords), err
			}})
		}
	}
	zipped := gzip.NewWriter(out)
	archive := tar.NewWriter(zipped)
	for _, part := range parts {
		if text, err := part.Collect(); err != nil {
			missing = append(missing, part.Name+": "+censor(err.Error(), passwords))
		} else if err := add(archive, folder+"/"+part.Name, text); err != nil {
			return nil, err
		}
	}
	if len(missing) > 0 {
		err = add(archive, folder+"/missing.txt", strings.Join(missing, "\n")+"\n")
	}
	return missing, errors.Join(err, archive.Close(), zipped.Close())
}

// Censor is for a Part whose text may quote a command or a line of an ini file.
func Censor(text string) string { return censor(text, nil) }

func add(archive *tar.Writer, name, text string) error {
	if err := archive.WriteHeader(
		&tar.Header{Name: name, Mode: 0o600, Size: int64(len(text)), ModTime: time.Now().Truncate(time.Second)}); err != nil {
		return err
	}
	_, err := io.WriteString(archive, text)
	return err
}

// tail returns whole lines, since half of one would escape the censor.
func tail(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	start := max(0, info.Size()-maxLog)
	data, err := io.ReadAll(io.NewSectionReader(f, start, maxLog))
	text := string(data)
	if start > 0 {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text, err
}

func describeHost() (string, error) {
	var out strings.Builder
	host, _ := os.Hostname() // The rest is worth having without it.
	fmt.Fprintf(&out, "%s %s, built with %s for %s\nHost %s, with %d CPUs, at %s\n",
		version.Product, version.Number, runtime.Version(), runtime.GOARCH, host, runtime.NumCPU(),
		time.Now().Format(time.RFC3339))
	for _, path := range []string{"/etc/os-release", "/proc/version", "/proc/uptime", "/proc/loadavg", "/proc/meminfo",
		"/proc/pressure/io", "/proc/diskstats"} {
		if text, err := os.ReadFile(path); err == nil {
			fmt.Fprintf(&out, "\n%s:\n%s", path, text)
		}
	}
	return out.String(), nil
}

// listFiles gives names and sizes, and no contents.
func listFiles(dirs ...string) string {
	var out strings.Builder
	listed := 0
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // Each failure is listed.
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			listed++
			if listed > maxListed {
				fmt.Fprintf(&out, "and more, in %q\n", dir)
				return fs.SkipAll
			} else if err != nil {
				fmt.Fprintln(&out, err)
			} else {
				fmt.Fprintf(&out, "%s %12d %s %q\n", info.Mode(), info.Size(), info.ModTime().UTC().Format(time.RFC3339), path)
			}
			return nil
		})
	}
	return out.String()
}
