package scheduler_test

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

func TestResourceNamesDoNotMatter(t *testing.T) {
	round := func(seed uint64, names ...string) []scheduler.Delta {
		random := rand.New(rand.NewPCG(seed, 0))
		amounts := func(most int64) cluster.Resources {
			r := cluster.Resources{}
			for i, name := range names {
				r[name] = 1 + random.Int64N(most<<i)
			}
			return r
		}
		engine := scheduler.New(scheduler.Options{})
		for i := range 20 {
			capacity := amounts(100)
			if seed%2 == 0 {
				capacity = cluster.Resources{names[0]: 100, names[1]: 100, names[2]: 100}
			}
			check(engine.SetMachine(cluster.MachineSpec{ID: string(rune('a' + i)), Capacity: capacity}))
		}
		for id := range cluster.TaskID(150) {
			check(engine.Submit(id, cluster.TaskSpec{Request: amounts(20)}))
		}
		return engine.Round().Deltas
	}
	for seed := range uint64(20) {
		if diff := cmp.Diff(round(seed, "cpu", "gpu", "memory"), round(seed, "z", "memory", "a")); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}
