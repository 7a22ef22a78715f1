package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/troika-mq/troika/internal/layout"
)

// A Process is the program on whose behalf a client looks for its settings. The zero value is this process.
type Process struct {
	Name      string            // the program's, with or without its directory
	Dir       string            // the working directory
	Variables map[string]string // the environment
}

// Program returns the program's name, without its directory.
func (p Process) Program() string {
	switch {
	case p.Name != "":
		return filepath.Base(p.Name)
	case len(os.Args) > 0:
		return filepath.Base(os.Args[0])
	}
	return ""
}

// Getenv returns an environment variable as it is.
func (p Process) Getenv(name string) string {
	if p.Variables == nil {
		return os.Getenv(name)
	}
	return p.Variables[name]
}

// Setting returns a variable without the quotes and line ends that an environment file leaves in.
func (p Process) Setting(name string) string {
	value := strings.TrimSpace(p.Getenv(name))
	if n := len(value); n > 1 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		return value[1 : n-1]
	}
	return value
}

// Path returns the name by which this process finds the file that p means.
func (p Process) Path(name string) string {
	if p.Dir == "" || name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Dir, name)
}

// Root returns the data root.
func (p Process) Root() layout.Root { return layout.RootAt(p.Path(p.Getenv(layout.RootVariable))) }
