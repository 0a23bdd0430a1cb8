package audit_test

import (
	"fmt"
	"testing"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/audit"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// BenchmarkRound audits 32,000 placements in 40 jobs on 2,000 machines, and then the
// replacement of half of them by more urgent tasks.
func BenchmarkRound(b *testing.B) {
	const machines, tasks, perJob = 2000, 32_000, 800
	for name, shape := range map[string]func(job string) cluster.TaskSpec{
		"plain": func(job string) cluster.TaskSpec { return app(job, peers{}) },
		"apart": func(job string) cluster.TaskSpec { return app(job, peers{Apart: near("host", job)}) },
		"spread": func(job string) cluster.TaskSpec {
			return app(job, peers{Spread: []cluster.Spread{{Selector: among("app", job), TopologyKey: "zone", MaxSkew: 1}}})
		},
		"gangs": func(job string) cluster.TaskSpec {
			return cluster.TaskSpec{Gang: cluster.GangSpec{ID: job, Min: perJob}}
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c := audit.New()
				for m := range machines {
					id := fmt.Sprint(m)
					c.SetMachine(cluster.MachineSpec{ID: id, Capacity: cpu(tasks / machines), Labels: map[string]string{"host": id, "zone": fmt.Sprint(m % 4)}})
				}
				var fill, evict, replace []scheduler.Delta
				for id := range cluster.TaskID(tasks * 3 / 2) {
					spec, d := shape(fmt.Sprint(id/perJob)), scheduler.Delta{Kind: scheduler.Place, Task: id, Machine: fmt.Sprint(id % machines)}
					spec.Request, spec.Policy.Priority = cpu(1), int64(id/tasks)
					if c.Submit(id, spec); id < tasks {
						fill = append(fill, d)
					} else {
						evict, replace = append(evict, scheduler.Delta{Kind: scheduler.Preempt, Task: id - tasks, Machine: d.Machine}), append(replace, d)
					}
				}
				found := c.Round(fill, nil)
				c.Observe()
				found = append(found, c.Round(append(evict, replace...), nil)...)
				if found = append(found, c.LeftWaiting()...); found != nil {
					b.Fatal(found[0])
				}
			}
		})
	}
}
