package workload

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/sluice-scheduler/sluice/cluster"
)

// JobLabel names a task's job in the workloads of [Fleet].
const JobLabel = "job"

// Fleet generates jobs with equal numbers of tasks, to which a benchmark adds its rules.
type Fleet struct {
	Workload
	mixed    bool
	random   *rand.Rand
	capacity shape
	jobs     int
}

// NewFleet generates a cluster with eight zones and no tasks. If it is mixed, machines come in
// five sizes and each job has a shape of its own; if not, all are alike.
func NewFleet(machines int, mixed bool, seed uint64) *Fleet {
	w := &Fleet{mixed: mixed, random: rand.New(rand.NewPCG(seed, 0))}
	for m := range machines {
		size := 1
		if mixed {
			size = m % len(machineSizes)
		}
		spec, capacity := machine(m, size)
		w.Machines = append(w.Machines, spec)
		w.capacity.add(capacity, 1)
	}
	return w
}

// Add adds jobs that together ask for a share of the cluster's CPU, and for four fifths of that
// share of its memory. Each passes through rule. It returns their tasks.
func (w *Fleet) Add(jobs, tasks int, load float64, rule func(spec *cluster.TaskSpec, job string, tasks int)) (added []int) {
	all := make([]*job, jobs)
	for j := range all {
		all[j] = &job{name: fmt.Sprintf("job-%d", w.jobs), size: tasks / jobs, shape: shape{1, 1}}
		if w.jobs++; w.mixed {
			cpu := math.Exp(0.5 * w.random.NormFloat64())
			all[j].shape = shape{cpu, cpu * math.Exp(0.4*w.random.NormFloat64())}
		}
	}
	scaleShapes(all, shape{load * w.capacity[0], 0.8 * load * w.capacity[1]})
	for _, j := range all {
		spec := cluster.TaskSpec{
			Request: cluster.Resources{CPU: int64(j.shape[0]), Memory: int64(j.shape[1])},
			Labels:  map[string]string{JobLabel: j.name},
		}
		rule(&spec, j.name, j.size)
		for i := range j.size {
			added, w.Tasks = append(added, len(w.Tasks)), append(w.Tasks, Task{fmt.Sprintf("%s-%d", j.name, i), j.name, spec})
		}
	}
	return added
}
