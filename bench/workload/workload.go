// Package workload supplies clusters and the tasks to run on them: read from
// traces, drawn from traces, or generated. Whatever is random is a function of
// its seed alone.
package workload

import (
	"maps"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// The resources that this package's workloads use.
const (
	CPU    = "cpu"    // thousandths of a core
	Memory = "memory" // MiB
	GPU    = "gpu"    // whole devices
)

// The machine labels that this package's workloads use.
const (
	HostnameLabel = "kubernetes.io/hostname"
	ZoneLabel     = "topology.kubernetes.io/zone"
	SizeLabel     = "node.kubernetes.io/instance-type"
	ModelLabel    = "model"
)

// Workload is a cluster and its tasks, in order of arrival. A task is known by
// its index in Tasks.
type Workload struct {
	Machines []cluster.MachineSpec
	Tasks    []Task
}

// Task is one unit of work. Tasks may share the maps and slices of their Spec,
// so treat those as read only.
type Task struct {
	Name, Job string
	Spec      cluster.TaskSpec
}

// Shares returns, for each resource that the cluster has, the percentage of it
// that the tasks with the given indices request.
func (w *Workload) Shares(tasks []int) map[string]float64 {
	// Totals are floats because a cluster's can pass the range of an int64.
	capacity := map[string]float64{}
	for i := range w.Machines {
		for name, amount := range w.Machines[i].Capacity {
			if amount > 0 {
				capacity[name] += float64(amount)
			}
		}
	}
	shares := make(map[string]float64, len(capacity))
	for name, total := range capacity {
		var requested float64
		for _, t := range tasks {
			requested += float64(w.Tasks[t].Spec.Request[name])
		}
		shares[name] = 100 * requested / total
	}
	return shares
}

// Volume returns the mean of [Workload.Shares]: the percentage of the cluster
// that the given tasks take. Unlike a count, it does not reward a scheduler for
// leaving large tasks out.
func (w *Workload) Volume(tasks []int) float64 {
	shares := w.Shares(tasks)
	var volume float64
	for _, name := range slices.Sorted(maps.Keys(shares)) {
		volume += shares[name] / float64(len(shares))
	}
	return volume
}

// All returns the index of every task.
func (w *Workload) All() []int {
	all := make([]int, len(w.Tasks))
	for i := range all {
		all[i] = i
	}
	return all
}
