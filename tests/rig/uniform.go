package rig

import (
	"fmt"
	"slices"
	"testing"

	"github.com/troika-mq/troika/tools/localgroup"
)

// UniformOptions describe a uniform cluster. The rig fills in Binary and Dir.
type UniformOptions = localgroup.ClusterOptions

// A Uniform is a uniform cluster under test.
type Uniform struct {
	*localgroup.Cluster
	Members []*Group
	t       testing.TB
}

// CreateUniform returns a cluster whose members have never run.
func CreateUniform(t testing.TB, options UniformOptions) *Uniform {
	t.Helper()
	options.Binary, options.Dir = Binary(t), t.TempDir()
	options.CreateFlags = append([]string{"-lf", "256"}, options.CreateFlags...)
	options.Env = append([]string{"GORACE=atexit_sleep_ms=0"}, options.Env...)
	cluster, err := localgroup.CreateCluster(patient(t), options)
	check(t, err)
	u := &Uniform{Cluster: cluster, t: t}
	for _, member := range cluster.Members {
		u.Members = append(u.Members, adopt(t, member))
	}
	return u
}

// StartUniform returns a cluster whose members all run.
func StartUniform(t testing.TB, options UniformOptions) *Uniform {
	t.Helper()
	u := CreateUniform(t, options)
	for _, member := range u.Members {
		member.Start()
	}
	return u
}

// Spread waits until the first member that is up sees so many instances of an application on each.
func (u *Uniform) Spread(app string, want ...int) {
	u.t.Helper()
	var counts []int
	var err error
	defer func() {
		if u.t.Failed() {
			u.t.Logf("the counts of %s were last %v: %v", app, counts, err)
		}
	}()
	Eventually(u.t, fmt.Sprintf("%s is spread as %v", app, want), func() bool {
		for _, member := range u.Cluster.Members {
			if counts, err = u.Counts(u.t.Context(), member, app); err == nil {
				break
			}
		}
		return slices.Equal(counts, want)
	})
}
