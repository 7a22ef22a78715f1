// Package failover kills, freezes and restarts the real instances of a Native HA group while
// applications work, and checks their ledger. A seed fixes the choices of a run, though not its
// timing: go test ./tests/failover -seed N tries others.
package failover

import (
	"flag"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

var seed = flag.Uint64("seed", 1, "seed of the faults and of the applications' choices")

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func newRandom(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

// smallLog keeps about a megabyte of log, so that a short outage needs a checkpoint to catch up.
var smallLog = rig.Options{CreateFlags: []string{"-lf", "64", "-lp", "3", "-ls", "2"}}
