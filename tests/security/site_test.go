// Package security tests who gets in, and what they may do, with real processes.
package security

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

var smallLog = []string{"-lf", "64"}

// A site is a queue manager whose security is as crtmqm leaves it, until a test changes it.
type site struct {
	*testing.T
	*rig.Group
	ctx context.Context
}

func newSite(t *testing.T, options rig.Options) *site {
	t.Helper()
	options.CreateFlags = smallLog
	group := rig.Create(t, options) // the first builds the programs, which may take long
	ctx, cancel := context.WithTimeout(t.Context(), 2*rig.Patience)
	t.Cleanup(cancel)
	s := &site{t, group, ctx}
	for _, instance := range s.Instances {
		instance.Start()
	}
	s.WaitQuorum(len(s.Instances))
	return s
}

// quickRefusals spares a test the second that each refused password costs.
const quickRefusals = "ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) FAILDLAY(0)\nREFRESH SECURITY " +
	"TYPE(CONNAUTH)\n"

func passwordOf(user string) string { return "sesame-" + user }

// addUser gives a new user its passwordOf.
func (s *site) addUser(user string, flags ...string) {
	s.Helper()
	s.Active().Run(passwordOf(user)+"\n", append([]string{"user", "add", "QM1", user}, flags...)...)
}

// as returns the options of a client that gives a user's right password, or none if user is empty.
func (s *site) as(user, channel string) client.Options {
	options := client.Options{ConnName: s.ConnName(), Channel: channel, User: user}
	if user != "" {
		options.Password = passwordOf(user)
	}
	return options
}

func (s *site) try(options client.Options) (*client.Conn, error) {
	conn, err := client.Connect(s.ctx, "QM1", options)
	if err == nil {
		s.Cleanup(func() { _ = conn.Close() })
	}
	return conn, err
}

func (s *site) connect(options client.Options) *client.Conn {
	s.Helper()
	conn, err := s.try(options)
	s.ok(err)
	return conn
}

func (s *site) refuses(options client.Options, why ...string) {
	s.Helper()
	_, err := s.try(options)
	s.refused(err, why...)
}

func (s *site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// refused wants reason 2035, with the cause in the error log and not at the client.
func (s *site) refused(err error, why ...string) {
	s.Helper()
	if !errors.Is(err, client.ErrNotAuthorized) {
		s.Fatalf("got %v, want reason 2035 and %q", err, why)
	}
	for _, text := range why {
		if s.logged(text); strings.Contains(err.Error(), text) {
			s.Errorf("the client was told %q", err)
		}
	}
}

// names wants an output or an error to contain some texts.
func (s *site) names(outcome any, texts ...string) {
	s.Helper()
	for _, text := range texts {
		if !strings.Contains(fmt.Sprint(outcome), text) {
			s.Errorf("%q is missing from:\n%v", text, outcome)
		}
	}
}

func (s *site) errorLog() string {
	content, err := os.ReadFile(s.Active().Paths.ErrorLog())
	s.ok(err)
	return string(content)
}

func (s *site) logged(text string) {
	s.Helper()
	rig.Eventually(s.T, fmt.Sprintf("the error log says %q", text),
		func() bool { return strings.Contains(s.errorLog(), text) })
}

// run runs a command line on the active instance's host, after any leading NAME=value.
func (s *site) run(input, line string, code int, wanted ...string) string {
	s.Helper()
	words, environment := strings.Fields(line), []string(nil)
	for ; strings.Contains(words[0], "="); words = words[1:] {
		environment = append(environment, words[0])
	}
	cmd := s.Active().Command(s.ctx, words...)
	cmd.Env, cmd.Stdin = append(cmd.Env, environment...), strings.NewReader(input)
	return s.expect(cmd, code, wanted...)
}

func (s *site) expect(cmd *exec.Cmd, code int, wanted ...string) string {
	s.Helper()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		s.Fatalf("%s: %v, want exit code %d:\n%s", cmd.Args[1:], err, code, output)
	}
	s.names(string(output), wanted...)
	return string(output)
}

func (s *site) put(conn *client.Conn, queue string, m *client.Message) error {
	_, err := conn.Put1(s.ctx, queue, "", m, client.PutOptions{})
	return err
}

func (s *site) open(conn *client.Conn, queue string, options client.OpenOptions) error {
	q, err := conn.Open(s.ctx, queue, options)
	if err != nil {
		return err
	}
	return q.Close(s.ctx)
}

// command turns MQSC's refusal into the reason that a call would get.
func (s *site) command(conn *client.Conn, text string) error {
	result, err := conn.MQSC(s.ctx, text)
	if err != nil && len(result.Lines) == 1 && result.Lines[0] == "AMQ8135E: Not authorized." {
		return client.ErrNotAuthorized
	}
	return err
}
