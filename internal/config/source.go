package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/troika-mq/troika/internal/layout"
)

// The limits of one AutoConfig source.
const (
	maxSourceFiles = 1000
	maxSourceSize  = 64 << 20
)

// A File is one file of a Source.
type File struct {
	Path    string `json:"path"`
	Content []byte `json:"content"`
}

// A Source is the file or directory that IniConfig or MQSCConfig names, as it was read.
type Source struct {
	Files []File
	// Stale says why Files come from the cached copy. It is nil if they come from the source.
	Stale error

	path, cache string
}

// A sourceCopy is the stored form of a Source, in JSON.
type sourceCopy struct {
	Version int    `json:"version"`
	Path    string `json:"path"`
	Files   []File `json:"files"`
}

const copyVersion = 1

// loadSource reads what a key of qm.ini names, or else the copy that is kept beside qm.ini.
func loadSource(set setting, dir, extension string) (*Source, error) {
	s := &Source{path: set.value, cache: filepath.Join(dir, "autocfg", extension[1:]+".json")}
	if !filepath.IsAbs(s.path) {
		s.path = filepath.Join(dir, s.path)
	}
	var err error
	if s.Files, err = ReadSource(s.path, extension); err == nil {
		return s, nil
	}
	var stored sourceCopy
	data, _ := os.ReadFile(s.cache) // What cannot be read does not parse either.
	if json.Unmarshal(data, &stored) != nil || stored.Version != copyVersion || stored.Path != s.path {
		return nil, set.Errorf(
			"%s cannot be read (%v), and no earlier start has left a copy: mend the path, or remove the key", set.key, err)
	}
	s.Files, s.Stale = stored.Files,
		set.Errorf("%s cannot be read (%v), so the copy from an earlier start is used", set.key, err)
	return s, nil
}

// Cache keeps a copy for a start at which the source cannot be read. A nil Source has none.
func (s *Source) Cache() error {
	if s == nil || s.Stale != nil {
		return nil
	}
	data, _ := json.Marshal(sourceCopy{copyVersion, s.path, s.Files}) // Strings and bytes always marshal.
	if old, err := os.ReadFile(s.cache); err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(s.cache), 0o700); err != nil {
		return err
	}
	return layout.ReplaceFile(s.cache, data, 0o600)
}

// ReadSource reads a file or, in order of name, those files of a directory that have the extension
// and are not hidden.
func ReadSource(path, extension string) ([]File, error) {
	paths, err := sourcePaths(path, extension)
	if err != nil {
		return nil, err
	}
	var files []File
	room := int64(maxSourceSize)
	for _, name := range paths {
		content, err := ReadRegular(name, room+1)
		if err != nil {
			return nil, err
		}
		room -= int64(len(content))
		if room < 0 {
			return nil, fmt.Errorf("%s holds more than %d MB", path, maxSourceSize>>20)
		}
		files = append(files, File{name, content})
	}
	return files, nil
}

func sourcePaths(path, extension string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && strings.EqualFold(filepath.Ext(name), extension) {
			paths = append(paths, filepath.Join(path, name))
		}
	}
	if len(paths) > maxSourceFiles {
		return nil, fmt.Errorf("%s holds more than %d %s files", path, maxSourceFiles, extension)
	}
	return paths, err
}

// ReadRegular reads up to limit bytes of a file. It refuses a pipe or a device, which could block for ever.
func ReadRegular(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return readUpTo(path, limit)
}

func readUpTo(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}
