package workload

import (
	"fmt"
	"math/rand/v2"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/audit"
)

// KnownToFit returns a workload whose best volume is known, because all its
// tasks fit at once: it fills each of the trace's machines with random copies
// of the trace's tasks until no further one fits, and shuffles them. Tasks that
// request nothing are left out. It heeds a machine's MaxTasks, but not the
// limits of its parts and enclosures, which traces do not state.
func KnownToFit(trace *Workload, seed uint64) *Workload {
	random := rand.New(rand.NewPCG(seed, 0))
	needs := make([][]need, len(trace.Tasks))
	var drawable []int
	resources := map[string]int{}
	for t := range trace.Tasks {
		if needs[t] = needsOf(trace.Tasks[t].Spec.Request, resources); len(needs[t]) > 0 {
			drawable = append(drawable, t)
		}
	}

	w := &Workload{Machines: trace.Machines}
	free := make([]int64, len(resources))
	var candidates []int
	for m := range trace.Machines {
		machine := &trace.Machines[m]
		for name, r := range resources {
			free[r] = machine.Capacity[name]
		}
		candidates = append(candidates[:0], drawable...)
		for held := int64(0); len(candidates) > 0 && (machine.MaxTasks == 0 || held < machine.MaxTasks); {
			c := random.IntN(len(candidates))
			t := candidates[c]
			if !within(needs[t], free) || !audit.Eligible(&trace.Tasks[t].Spec, machine) {
				// Room only shrinks, so this task is out for good.
				candidates[c] = candidates[len(candidates)-1]
				candidates = candidates[:len(candidates)-1]
				continue
			}
			for _, n := range needs[t] {
				free[n.resource] -= n.amount
			}
			held++
			w.Tasks = append(w.Tasks, trace.Tasks[t])
		}
	}
	random.Shuffle(len(w.Tasks), func(i, j int) { w.Tasks[i], w.Tasks[j] = w.Tasks[j], w.Tasks[i] })
	for t := range w.Tasks {
		w.Tasks[t].Name = fmt.Sprintf("%s-%d", w.Tasks[t].Name, t)
	}
	return w
}

type need struct {
	resource int
	amount   int64
}

// needsOf lists a request's positive amounts, numbering new names in resources.
func needsOf(request cluster.Resources, resources map[string]int) []need {
	var needs []need
	for name, amount := range request {
		if _, ok := resources[name]; !ok {
			resources[name] = len(resources)
		}
		if amount > 0 {
			needs = append(needs, need{resources[name], amount})
		}
	}
	return needs
}

func within(needs []need, free []int64) bool {
	for _, n := range needs {
		if n.amount > free[n.resource] {
			return false
		}
	}
	return true
}
