package service

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/troika-mq/troika/internal/argv"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

// A program is a command with its inserts replaced.
type program struct {
	path           string
	args           []string
	stdout, stderr string // empty to discard
	root           layout.Root
}

// inserts returns what a service's text may name. The paths end in a slash, because definitions
// are written both with and without one after them.
func (s *Supervisor) inserts(service string) map[string]string {
	inserts := map[string]string{}
	maps.Copy(inserts, s.variables)
	inserts["QMNAME"] = s.paths.Name
	inserts["MQ_SERVICE_NAME"] = service
	inserts["MQ_INSTALL_PATH"] = layout.InstallationPath() + "/"
	inserts["MQ_DATA_PATH"] = string(s.paths.Root) + "/"
	inserts["MQ_Q_MGR_DATA_PATH"] = s.paths.DataDir + "/"
	return inserts
}

// programOf returns a definition's START or STOP program.
func programOf(definition *catalog.Object, verb string, inserts map[string]string) (program, error) {
	var failed error
	expand := func(attr, text string) string {
		text, unknown := config.Expand(text, inserts)
		if unknown != "" {
			failed = cmp.Or(failed, fmt.Errorf("%s holds the insert %s, which has no value", attr, unknown))
		}
		return text
	}
	path := func(attr string) string { return expand(attr, strings.TrimSpace(definition.Text(attr))) }
	p := program{path: path(verb + "CMD"), stdout: path("STDOUT"), stderr: path("STDERR")}
	if p.path == "" {
		return p, fmt.Errorf("it has no %sCMD", verb)
	}
	words, err := argv.Split(definition.Text(verb + "ARG"))
	if err != nil {
		return p, fmt.Errorf("%sARG %w", verb, err)
	}
	for _, word := range words {
		p.args = append(p.args, expand(verb+"ARG", word))
	}
	return p, failed
}
