//go:build jms

// Package jms runs Java programs on the JMS provider's jars, against real queue managers. It needs a JDK of 17
// or later and Maven. The programs are in java/, and are compiled into dist/.
package jms

import (
	"context"
	"flag"
	"fmt"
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

const patience = 10 * time.Minute

var providerClasses = flag.String("provider", "", "a directory of the provider's classes, to use in place of its jar")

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

// dist returns a path below the directory of that name.
func dist(path string) string { return must(filepath.Abs("../../dist/" + path)) }

// prepare runs a step of the build, on which every test depends.
func prepare(line ...string) {
	if output, err := exec.Command(line[0], line[1:]...).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%s: %v\n%s", line[0], err, output))
	}
}

// jar returns the path of one of the provider's jars.
func jar(name string) string {
	buildJars()
	return dist("java/" + name)
}

var buildJars = sync.OnceFunc(func() { prepare("make", "-C", "../..", "jms") })

// libraries returns the class path that java/pom.xml describes.
var libraries = sync.OnceValue(func() string {
	list := dist("jms-suite/classpath")
	if made, err := os.Stat(list); err != nil || made.ModTime().Before(must(os.Stat("java/pom.xml")).ModTime()) {
		prepare("mvn", "-q", "-B", "-f", "java/pom.xml", "dependency:build-classpath", "-Dmdep.outputFile="+list,
			"-Dmdep.regenerateFile")
	}
	return string(must(os.ReadFile(list)))
})

func provider() string {
	if *providerClasses != "" {
		return *providerClasses
	}
	return jar("troika-jms.jar")
}

// programs returns the class path of the programs in java/, without a provider.
var programs = sync.OnceValue(func() string {
	classes := dist("jms-suite/classes")
	compile(classes, provider()+":"+libraries(), must(filepath.Glob("java/*.java"))...)
	return classes + ":" + must(filepath.Abs("java/resources")) + ":" + libraries()
})

func compile(into, classPath string, sources ...string) {
	prepare(append([]string{"javac", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-encoding", "UTF-8",
		"-Xlint:all,-try,-path", "-Werror", "-d", into, "-cp", classPath}, sources...)...)
}

// java returns the command line of a class in java/, or of a source file.
func java(t *testing.T, args ...string) []string {
	t.Helper()
	return javaWith(provider()+":"+programs(), args...)
}

func javaWith(classPath string, args ...string) []string {
	return append([]string{"java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8",
		"-cp", classPath}, args...)
}

func command(t *testing.T, line ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, line[0], line[1:]...)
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

func connect(t *testing.T, g *rig.Group) *client.Conn {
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
