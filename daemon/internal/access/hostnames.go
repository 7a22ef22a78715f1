package access

import (
	"context"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	hostNamesLife, hostNamesTimeout = time.Minute, time.Second
	maxHostNames                    = 1024
)

// hostNames gives the names of ids that only a name service such as SSSD knows, which a static program cannot ask.
var hostNames = nameService{answers: map[string]nameAnswer{}}

type nameService struct {
	mu      sync.Mutex
	answers map[string]nameAnswer
}

type nameAnswer struct {
	names []string
	at    time.Time
}

// lookUp asks getent about ids in the database passwd or group. If that is slow, its last answer stands.
func (s *nameService) lookUp(database string, ids ...string) []string {
	if len(ids) == 0 {
		return nil
	}
	arguments := append([]string{database}, ids...)
	question := strings.Join(arguments, " ")
	s.mu.Lock()
	answer := s.answers[question]
	s.mu.Unlock()
	if time.Since(answer.at) < hostNamesLife {
		return answer.names
	}
	ctx, cancel := context.WithTimeout(context.Background(), hostNamesTimeout)
	defer cancel()
	output, _ := exec.CommandContext(ctx, "getent", arguments...).Output() // it fails if any id has no name
	if answer.at = time.Now(); ctx.Err() == nil {
		answer.names = nil
		for line := range strings.Lines(string(output)) {
			name, _, _ := strings.Cut(line, ":")
			answer.names = append(answer.names, strings.Clone(name))
		}
	} else if answer.names == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.answers) >= maxHostNames {
		clear(s.answers)
	}
	s.answers[question] = answer
	return answer.names
}
