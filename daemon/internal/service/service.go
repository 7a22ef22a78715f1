// Package service runs the programs of SERVICE objects for one tenure of the active instance.
//
// Invariants:
//   - No shell reads a definition: its text becomes a path and arguments, and an insert never
//     splits an argument.
//   - A program, and the files for its output, get the authority of mqm and not root's, where that
//     account exists.
//   - A program's process group ends with the tenure, and with the instance however that ends.
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/layout"
)

// maxPrograms bounds the process groups of one tenure.
const maxPrograms = 256

var errOver = errors.New("this instance is ending or is no longer active")

// Status describes a running service of SERVTYPE(SERVER).
type Status struct {
	Definition *catalog.Object // as it was at the start
	PID        int
	Started    time.Time
	Stopping   bool
}

// A run is one execution of a service's STARTCMD or STOPCMD.
type run struct {
	*process
	definition *catalog.Object
	isStart    bool
	stopping   bool
}

func (r *run) serves() bool {
	return r.isStart && r.definition.Text("SERVTYPE") == "SERVER" && !r.exited()
}

// A Supervisor owns the programs of one tenure. It is safe for concurrent use.
type Supervisor struct {
	paths     layout.QueueManager
	variables map[string]string
	logger    *slog.Logger

	mu      sync.Mutex
	open    bool
	over    bool
	waiting []*catalog.Object // to start at Open
	runs    []*run
}

// New returns a Supervisor that starts nothing until Open. variables are inserts by upper-case name.
func New(paths layout.QueueManager, variables map[string]string, logger *slog.Logger) *Supervisor {
	return &Supervisor{paths: paths, variables: variables, logger: logger}
}

// Open starts the services that have been asked for, and those of defined that the queue manager
// controls. Call it when applications are admitted, since many services are applications. Only the
// first call counts.
func (s *Supervisor) Open(defined []*catalog.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open {
		return
	}
	s.open = true
	for _, definition := range defined {
		if definition.Text("CONTROL") != "MANUAL" && !slices.ContainsFunc(s.waiting, named(definition)) {
			s.waiting = append(s.waiting, definition)
		}
	}
	for _, definition := range s.waiting {
		if err := s.start(definition); err != nil {
			s.logger.Error(fmt.Sprintf("AMQ8734E: The service '%s' cannot start.", definition.Name()), "cause", err)
		}
	}
	s.waiting = nil
}

func named(definition *catalog.Object) func(*catalog.Object) bool {
	return func(o *catalog.Object) bool { return o.Name() == definition.Name() }
}

// Start runs a service's STARTCMD. Before Open it only notes the request.
func (s *Supervisor) Start(definition *catalog.Object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.open {
		s.waiting = append(slices.DeleteFunc(s.waiting, named(definition)), definition)
		return nil
	}
	return s.start(definition)
}

func (s *Supervisor) start(definition *catalog.Object) error {
	switch {
	case s.over:
		return errOver
	case s.server(definition.Name()) != nil:
		return nil
	}
	return s.execute(definition, "START", nil)
}

// Stop runs a service's STOPCMD, or sends SIGTERM to a server that has none. It does not wait.
func (s *Supervisor) Stop(definition *catalog.Object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.over {
		return errOver
	}
	s.waiting = slices.DeleteFunc(s.waiting, named(definition))
	return s.stop(definition)
}

func (s *Supervisor) stop(definition *catalog.Object) error {
	server := s.server(definition.Name())
	if server != nil && definition.Text("STOPCMD") == "" {
		server.terminate()
	} else if err := s.execute(definition, "STOP", server); err != nil {
		return err
	}
	if server != nil {
		server.stopping = true
	}
	return nil
}

func (s *Supervisor) server(name string) *run {
	for _, r := range s.runs {
		if r.serves() && r.definition.Name() == name {
			return r
		}
	}
	return nil
}

// execute runs STARTCMD or STOPCMD, as verb says.
func (s *Supervisor) execute(definition *catalog.Object, verb string, server *run) error {
	s.runs = slices.DeleteFunc(s.runs, func(r *run) bool { return r.releaseIfGone() })
	if len(s.runs) >= maxPrograms && verb == "START" || len(s.runs) >= 2*maxPrograms {
		return fmt.Errorf("%d programs are running already, which is the limit", len(s.runs))
	}
	inserts := s.inserts(definition.Name())
	if server != nil {
		inserts["MQ_SERVER_PID"] = strconv.Itoa(server.pid)
	}
	program, err := programOf(definition, verb, inserts)
	if err != nil {
		return err
	}
	program.root = s.paths.Root
	log := s.logger.With("service", definition.Name(), "program", program.path)
	p, err := launch(program, func(pid int, outcome string) {
		log.Info("AMQ5023I: A service's program has ended.", "pid", pid, "outcome", outcome)
	})
	if err != nil {
		return err
	}
	log.Info("AMQ5022I: A service's program has started.", "pid", p.pid)
	s.runs = append(s.runs, &run{process: p, definition: definition, isStart: verb == "START"})
	return nil
}

// Running returns the servers that run, in order of name.
func (s *Supervisor) Running() []Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Status
	for _, r := range s.runs {
		if r.serves() {
			all = append(all, Status{Definition: r.definition, PID: r.pid, Started: r.started, Stopping: r.stopping})
		}
	}
	slices.SortFunc(all, func(a, b Status) int { return strings.Compare(a.Definition.Name(), b.Definition.Name()) })
	return all
}

// Dismiss asks every program to end, and waits for them until ctx ends. Those of defined that have
// CONTROL(QMGR) are asked by their STOPCMD, and the others by SIGTERM.
func (s *Supervisor) Dismiss(ctx context.Context, defined []*catalog.Object) {
	s.mu.Lock()
	s.over = true
	earlier, asked := slices.Clone(s.runs), map[string]bool{}
	for _, definition := range defined {
		idle := definition.Text("SERVTYPE") == "SERVER" && s.server(definition.Name()) == nil
		if !s.open || idle || definition.Text("CONTROL") != "QMGR" || definition.Text("STOPCMD") == "" {
			continue
		}
		if err := s.stop(definition); err != nil {
			s.logger.Warn(fmt.Sprintf("The STOPCMD of service '%s' cannot run.", definition.Name()), "cause", err)
			continue
		}
		asked[definition.Name()] = true
	}
	for _, r := range earlier {
		if r.isStart && !asked[r.definition.Name()] {
			r.terminate()
		}
	}
	all := slices.Clone(s.runs)
	s.mu.Unlock()
	await(ctx, all)
}

func await(ctx context.Context, runs []*run) {
	for _, r := range runs {
		select {
		case <-r.done:
		case <-ctx.Done():
		}
	}
}

// reapTimeout bounds the wait for a killed program, which may be stuck in the kernel.
const reapTimeout = time.Second

// Close kills whatever still runs.
func (s *Supervisor) Close() {
	s.mu.Lock()
	runs := s.runs
	s.over, s.runs = true, nil
	s.mu.Unlock()
	for _, r := range runs {
		r.kill()
	}
	ctx, cancel := context.WithTimeout(context.Background(), reapTimeout)
	defer cancel()
	await(ctx, runs)
}
