package doctor

import (
	"errors"
	"testing"

	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/version"
)

func TestTheInstalledReleaseIsToldFromTheRunningOne(t *testing.T) {
	running := Subject{Format: control.Format{Level: 2, Highest: 2}, Paths: layout.QueueManager{DataDir: t.TempDir()}}
	stopped := Subject{Paths: layout.QueueManager{DataDir: t.TempDir()}}
	if err := installer.RecordLevel(stopped.Paths, 2); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		subject Subject
		next    program
		want    []string
	}{
		{running, program{release: version.Number, highest: 2}, nil},
		{running, program{release: "99.0.0", highest: 3, replaced: true}, []string{"installed release?"}},
		{running, program{release: "0.0.1", highest: 1, replaced: true}, []string{"installed release"}},
		{running, program{replaced: true, err: errors.New("no such file")}, []string{"installed release"}},
		{stopped, program{release: version.Number, highest: 1}, []string{"installed release"}},
		{stopped, program{release: version.Number, highest: 2}, nil},
	} {
		var s Survey
		s.checkRelease(c.subject, c.next)
		expect(t, s.Findings, c.want...)
	}
}
