package host

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/tests/rig"
)

// ofTheMachine are the settings that depend on where the test runs.
var ofTheMachine = []string{"file system", "free space", "sync latency", "open file limit", "file size limit",
	"log directory"}

// awaitFaults waits until troika doctor finds exactly these, each as "instance setting".
func awaitFaults(t *testing.T, host *rig.Instance, want ...string) {
	t.Helper()
	slices.Sort(want)
	last := ""
	rig.Eventually(t, fmt.Sprintf("the doctor on %s finds %q", host.Name, want), func() bool {
		output, code := try(t, host, "doctor --json QM1")
		var diagnosis control.Diagnosis
		if err := json.Unmarshal([]byte(output), &diagnosis); err != nil {
			t.Logf("%v: %s", err, output) // A slow instance may not answer in time.
			return false
		}
		faults := slices.DeleteFunc(diagnosis.Findings, func(f control.Finding) bool { return f.Advice })
		if code != min(len(faults), 1) {
			t.Fatalf("exit code %d for %s", code, output)
		}
		var got []string
		for _, f := range faults {
			if !slices.Contains(ofTheMachine, f.Setting) {
				got = append(got, strings.TrimSpace(f.Instance+" "+f.Setting))
			}
		}
		if slices.Sort(got); fmt.Sprint(got) != last {
			last = fmt.Sprint(got)
			t.Log(last)
		}
		return slices.Equal(got, want)
	})
}

func TestTheDoctorNamesTheInstanceAndTheSetting(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Options{CreateFlags: smallLog})
	alpha, beta, gamma := g.Instances[0], g.Instances[1], g.Instances[2]
	awaitFaults(t, alpha)

	beta.Stop()
	appendIni(t, beta, "Log:\n LogPrimaryFiles=7\n")
	awaitFaults(t, alpha, "beta ReplicationAddress")
	squatter, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", beta.Port))
	must(t, err)
	awaitFaults(t, beta, "beta state", "beta LogPrimaryFiles", "beta InstanceListener")
	must(t, squatter.Close())
	awaitFaults(t, beta, "beta state", "beta LogPrimaryFiles")
	beta.Start()
	awaitFaults(t, gamma, "beta LogPrimaryFiles")
	await(t, gamma, "doctor QM1", 1, "(beta), LogPrimaryFiles: it is 7, and 3 for instance", "Remedy: make it the same",
		"Examined alpha on ")

	// What would go wrong only at the next start or failover.
	appendIni(t, alpha, "Log:\n LogPrimaryFiles=many\n")
	g.MQSC("DEFINE CHANNEL(SECURE) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS12_OR_HIGHER) REPLACE")
	awaitFaults(t, gamma, "beta LogPrimaryFiles", "alpha qm.ini", "alpha SSLKEYR", "beta SSLKEYR", "gamma SSLKEYR")
	alpha.Stop()
	awaitFaults(t, alpha, "qm.ini")
}

func TestTheDoctorNamesAKeyThatCannotBeHonoured(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Options{CreateFlags: smallLog, Single: true, Ini: "Log:\n LogManagement=Archive\n"})
	awaitFaults(t, g.Instances[0], "qm.ini")
	await(t, g.Instances[0], "doctor QM1", 1, "LogManagement in Log cannot be honoured")
}

func TestTheDoctorOfASingleInstance(t *testing.T) {
	t.Parallel()
	only := rig.Create(t, rig.Options{CreateFlags: smallLog, Single: true}).Instances[0]
	awaitFaults(t, only)
	ini, err := os.ReadFile(only.Paths.Ini())
	must(t, err)
	appendIni(t, only, fmt.Sprintf(
		"Web:\n Address=(%d)\n KeyRepository=missing\nFloatingIP:\n Address=192.0.2.100/24\n Interface=nosuch0\n", only.Port))
	awaitFaults(t, only, "Web Address", "Web KeyRepository", "FloatingIP")
	must(t, os.WriteFile(only.Paths.Ini(), ini, 0o640))
	only.Start()
	await(t, only, "format QM1 --raise", 0, "is at format level 2")
	awaitFaults(t, only)
}
