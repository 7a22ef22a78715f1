//go:build mqiclients

package mqi

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

// buildLibrary makes another installation of the library, with dist's agent.
func buildLibrary(t *testing.T, s shell, arch string) (root string) {
	root = t.TempDir()
	s.run(t, "../../mqi/build.sh", root, arch)
	check(t, os.Symlink(dist+"/bin", root+"/bin"))
	return root
}

func compileCases(t *testing.T, compiler, root string, flags ...string) string {
	sources := append(must(filepath.Glob("c/cases/*.c")), "c/check.c")
	return compile(t, compiler, root, "cases", append(flags, sources...)...)
}

// runCases gives each case a queue of its own.
func runCases(t *testing.T, s shell, names []string, line ...string) {
	g := rig.Start(t, rig.Options{Single: true})
	for _, name := range names {
		g.MQSC("DEFINE QLOCAL('" + name + "')")
		t.Run(name, func(t *testing.T) { reaching(g).with(s...).with("QUEUE="+name).run(t, append(line, name)...) })
	}
}

func TestTheCasesInC(t *testing.T) {
	for name, flag := range map[string]string{"address": "-fsanitize=address,undefined", "thread": "-fsanitize=thread"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := buildLibrary(t, shell{"CFLAGS=-g -O1 -fno-sanitize-recover=all " + flag}, runtime.GOARCH)
			// The sanitizers' own memory may clash with the addresses that a recent kernel picks at random.
			line := []string{"setarch", "--addr-no-randomize", compileCases(t, "cc", root, flag)}
			s := shell{"LD_LIBRARY_PATH=" + root + "/lib64", "TSAN_OPTIONS=atexit_sleep_ms=0"}
			names := strings.Fields(s.run(t, line...))
			if len(names) < 20 {
				t.Fatalf("the cases are %v", names)
			}
			runCases(t, s, names, line...)
		})
	}
}

// The library is emulated. Its agent is this processor's, for which the structures are the same.
func TestTheOtherProcessor(t *testing.T) {
	arch, name := "arm64", "aarch64"
	if runtime.GOARCH == arch {
		arch, name = "amd64", "x86_64"
	}
	root := buildLibrary(t, nil, arch)
	runCases(t, nil, []string{"bad_messages", "every_version_of_the_message_structures", "properties",
		"a_consumer_is_started_suspended_and_stopped"},
		"qemu-"+name, "-L", "/usr/"+name+"-linux-gnu", "-E", "LD_LIBRARY_PATH="+root+"/lib64",
		compileCases(t, name+"-linux-gnu-gcc", root))
}

func TestEveryNameLoadsAndUnloads(t *testing.T) {
	g := rig.Start(t, rig.Options{Single: true})
	unload := filepath.Join(t.TempDir(), "unload")
	shell{}.run(t, "cc", "-Wall", "-Werror", "-o", unload, "-I"+dist+"/inc", "c/unload.c", "-pthread", "-ldl")
	got := reaching(g).run(t, unload, "libmqm.so", "libmqm_r.so", "libmqic.so", "libmqic_r.so", "libmqcxa64.so")
	if got != strings.Repeat("0\n", 5) {
		t.Errorf("the reasons are %q", got)
	}
	local := shell{"MQ_OVERRIDE_DATA_PATH=" + g.Active().Dir}
	if got := local.run(t, unload, "libmqm.so", "libmqic.so"); got != "0\n2058\n" {
		t.Errorf("only libmqm should connect without a channel, but the reasons are %q", got)
	}

	alone := filepath.Join(t.TempDir(), "libmqm.so")
	check(t, os.WriteFile(alone, must(os.ReadFile(dist+"/lib64/libmqm.so")), 0o644))
	got = reaching(g).run(t, unload, alone)
	if !strings.HasSuffix(got, "troika-client: No such file or directory\n2012\n") {
		t.Errorf("without its agent, the library says %q", got)
	}
}

func TestALocalProgramThatGivesUpRootLosesItsAuthority(t *testing.T) {
	g := rig.Start(t, rig.Options{Single: true})
	g.MQSC("DEFINE QLOCAL(Q)")
	got := shell{"QUEUE=Q", "MQ_OVERRIDE_DATA_PATH=" + g.Active().Dir}.run(t, program(t, "local"))
	if strings.HasSuffix("\n"+got, "\n0\n") || !strings.Contains(g.MQSC("DISPLAY QLOCAL(Q) CURDEPTH"), "CURDEPTH(1)") {
		t.Errorf("its message is missing, or it has connected again: %q", got)
	}
}

func TestWhoeverRunsAPrivilegedProgramChoosesNoLog(t *testing.T) {
	privileged := compile(t, "cc", dist, "privileged", "c/privileged.c", "c/check.c", "-Wl,-rpath,"+dist+"/lib64")
	check(t, os.Chown(privileged, -1, 65534))
	for mode, group := range map[os.FileMode]string{0: "0\n", os.ModeSetgid: "65534\n"} {
		check(t, os.Chmod(privileged, 0o755|mode))
		dir := t.TempDir()
		s := shell{"TROIKA_MQI_LOG=" + dir + "/log", "MQ_OVERRIDE_DATA_PATH=" + dir, "MQ_CONNECT_TYPE=LOCAL"}
		got := s.run(t, privileged)
		if _, err := os.Stat(dir + "/log"); got != group || (err == nil) != (mode == 0) {
			t.Errorf("with mode %v the group is %q, and the log gives %v", mode, got, err)
		}
	}
}

func TestTheHeadersSuitOldCAndCPlusPlus(t *testing.T) {
	var source strings.Builder
	for _, header := range must(filepath.Glob(dist + "/inc/*.h")) {
		source.WriteString("#include <" + filepath.Base(header) + ">\n")
		for line := range strings.Lines(string(must(os.ReadFile(header)))) {
			if name, ok := strings.CutPrefix(line, "struct tag"); ok {
				name = strings.Fields(name)[0]
				source.WriteString(name + " a" + name + " = {" + name + "_DEFAULT};\n")
			}
		}
	}
	file := writeFile(t, "all.c", source.String())
	for _, language := range [][]string{{"c", "-std=c89"}, {"c++", "-std=c++98"}, {"c++", "-std=c++20"}} {
		shell{}.run(t, "cc", "-x", language[0], language[1], "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only",
			"-I"+dist+"/inc", file)
	}
}

func writeFile(t *testing.T, name, text string) string {
	file := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(file, []byte(text), 0o644))
	return file
}
