package workload

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"

	"github.com/sluice-scheduler/sluice/cluster"
)

const (
	machinesPerRack = 40
	largestInput    = 4 << 30
)

// AddRacks labels each run of 40 machines as a rack.
func (w *Workload) AddRacks() {
	for m := range w.Machines {
		w.Machines[m].Labels[cluster.RackLabel] = fmt.Sprint("rack-", m/machinesPerRack)
	}
}

// AddProfiles gives tasks all that a cost model might read. Each job is a program, and of one kind.
// With inputs, each task has a file of its own, with two copies in one rack and a third anywhere.
func (w *Workload) AddProfiles(tasks []int, inputs bool) {
	for _, t := range tasks {
		task := &w.Tasks[t]
		task.Spec.Profile = cluster.Profile{Program: task.Job, Kind: cluster.Kind(crc32.ChecksumIEEE([]byte(task.Job)) % cluster.Kinds)}
		if !inputs {
			continue
		}
		random, n := rand.New(rand.NewPCG(uint64(t), 0)), len(w.Machines)
		first := random.IntN(n)
		second := min(first-first%machinesPerRack+random.IntN(machinesPerRack), n-1)
		holders := []string{w.Machines[first].ID, w.Machines[second].ID, w.Machines[random.IntN(n)].ID}
		task.Spec.Profile.Inputs = []cluster.Input{{Bytes: 1 + random.Int64N(largestInput), Holders: holders}}
	}
}
