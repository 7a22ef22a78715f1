//go:build interop

// Package interop runs other people's AMQP clients against real queue managers. It needs a JDK of 17 or
// later, Maven, Python with venv and a C compiler, and Node.js with npm, and fetches the clients into dist/.
package interop

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

const patience = 15 * time.Minute

// qpidOptions are in every URL of the manual. A test without them is about Qpid JMS's default settings.
const qpidOptions = "jms.prefetchPolicy.all=0&jms.closeLinksThatFailOnReconnect=true&jms.sendTimeout=60000"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// installed returns a path below the directory that the clients are fetched into.
func installed(parts ...string) string {
	dir := must(filepath.Abs("../../dist/interop"))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		panic(err)
	}
	return filepath.Join(append([]string{dir}, parts...)...)
}

func command(t *testing.T, line ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Env = append(os.Environ(), "NODE_PATH="+installed("node_modules"), "PYTHONIOENCODING=utf-8",
		"PYTHONDONTWRITEBYTECODE=1")
	return cmd
}

// run returns the output of a program, which must succeed.
func run(t *testing.T, line ...string) string {
	t.Helper()
	cmd := command(t, line...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", line[0], err, output, &complaints)
	}
	return string(output)
}

var javaOnce, pythonOnce, nodeOnce sync.Once

// java returns the command line of a class in jms/, or of a source file.
func java(t *testing.T, args ...string) []string {
	libraries := func() string { return string(must(os.ReadFile(installed("classpath")))) }
	javaOnce.Do(func() {
		run(t, "mvn", "-q", "-B", "-f", "jms/pom.xml", "dependency:build-classpath",
			"-Dmdep.outputFile="+installed("classpath"))
		run(t, append([]string{"javac", "-encoding", "UTF-8", "-d", installed("classes"), "-cp", libraries()},
			must(filepath.Glob("jms/*.java"))...)...)
	})
	return append([]string{"java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp",
		installed("classes") + ":" + libraries()}, args...)
}

func python(t *testing.T, args ...string) []string {
	pythonOnce.Do(func() {
		if _, err := os.Stat(installed("venv", "bin", "pip")); err != nil {
			run(t, "python3", "-m", "venv", installed("venv"))
		}
		run(t, installed("venv", "bin", "pip"), "install", "-q", "-r", "python/requirements.txt")
	})
	return append([]string{installed("venv", "bin", "python")}, args...)
}

func node(t *testing.T, args ...string) []string {
	nodeOnce.Do(func() {
		check(t, os.WriteFile(installed("package.json"), must(os.ReadFile("node/package.json")), 0o644))
		run(t, "npm", "install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", installed())
	})
	return append([]string{"node"}, args...)
}

func connect(t *testing.T, g *rig.AMQPGroup) *client.Conn {
	t.Helper()
	conn, err := client.Connect(t.Context(), g.Name, client.Options{ConnName: g.ConnName(), Channel: rig.Channel})
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func open(t *testing.T, conn *client.Conn, name string) *client.Queue {
	t.Helper()
	q, err := conn.Open(t.Context(), name, client.OpenOptions{Input: true, Output: true})
	check(t, err)
	return q
}

// runCases runs the cases of a JMS suite in one JVM, and reports each as a subtest.
func runCases(t *testing.T, suite, url string, cases []string) {
	output := run(t, java(t, append([]string{suite, url}, cases...)...)...)
	for _, name := range cases {
		t.Run(name, func(t *testing.T) {
			if !strings.Contains(output, "ok "+name+"\n") {
				_, cause, _ := strings.Cut(output, "FAIL "+name+"\n")
				t.Errorf("%.1500s", cause)
			}
		})
	}
}
