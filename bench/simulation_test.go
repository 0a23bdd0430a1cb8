package bench_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/internal/audit"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// world is a cluster, a stream of tasks, and the truth about how fast they run, which no model sees.
type world struct {
	machines []cluster.MachineSpec
	// tasks arrive in order, so many a second on average.
	tasks []run
	rate  float64
	// slowdown is how many times longer than its work a task takes where it is, beside the others there.
	slowdown func(r *run, beside []*run) float64
}

// run is a task, and what became of it.
type run struct {
	spec cluster.TaskSpec
	work float64 // seconds
	// trait is the world's to use.
	trait int

	machine                 int
	part                    string
	arrived, started, ended int
	done                    float64
}

func (r *run) waited() float64 { return float64(r.started - r.arrived) }

func (r *run) took() float64 { return float64(r.ended - r.started) }

// simulate runs a round each second until every task has ended, and returns their runs.
func (w *world) simulate(t *testing.T, model costmodel.Model, seed uint64) []run {
	t.Helper()
	options := scheduler.Options{Model: model}
	engine, checker, index := scheduler.New(options), audit.For(options), map[string]int{}
	for i, m := range w.machines {
		check(t, engine.SetMachine(m))
		checker.SetMachine(m)
		index[m.ID] = i
	}
	runs, random := slices.Clone(w.tasks), rand.New(rand.NewPCG(seed, 1))
	on, ids := make([][]*run, len(w.machines)), map[*run]cluster.TaskID{}
	for now, due, next, ended := 0, 0.0, 0, 0; ended < len(runs); now++ {
		engine.SetTime(time.Unix(int64(now), 0))
		checker.SetTime(time.Unix(int64(now), 0))
		for m := range on {
			for _, r := range w.advance(&on[m]) {
				r.ended, ended = now, ended+1
				check(t, engine.Complete(ids[r]))
				checker.Complete(ids[r])
			}
		}
		for ; next < len(runs) && due <= float64(now); next, due = next+1, due+random.ExpFloat64()/w.rate {
			r, id := &runs[next], cluster.TaskID(next)
			r.arrived, ids[r] = now, id
			check(t, engine.Submit(id, r.spec))
			checker.Submit(id, r.spec)
		}
		deltas := engine.Round().Deltas
		if violations := checker.Round(deltas, engine.Claims()); violations != nil {
			t.Fatal(violations[0])
		}
		for _, d := range deltas {
			r := &runs[d.Task]
			r.machine, r.part, r.started = index[d.Machine], d.Part, now
			on[r.machine] = append(on[r.machine], r)
		}
	}
	return runs
}

// advance runs a machine's tasks for a second, and removes and returns those that end.
func (w *world) advance(tasks *[]*run) (ended []*run) {
	for _, r := range *tasks {
		if r.done += 1 / w.slowdown(r, *tasks); r.done >= r.work {
			ended = append(ended, r)
		}
	}
	*tasks = slices.DeleteFunc(*tasks, func(r *run) bool { return r.done >= r.work })
	return ended
}

func unhindered(*run, []*run) float64 { return 1 }

// newWorld has machines of 8 cores, and tasks of one core that would keep that share of them busy
// if none were slowed. Each passes through shape, which sets its work.
func newWorld(machines, tasks int, load float64, shape func(r *run)) *world {
	w := &world{tasks: make([]run, tasks), slowdown: unhindered}
	for i := range machines {
		w.machines = append(w.machines, cluster.MachineSpec{
			ID: fmt.Sprint("m", i), Capacity: cluster.Resources{cluster.CPU: 8000, cluster.Memory: 32 << 10}, Labels: map[string]string{},
		})
	}
	work := 0.0
	for i := range w.tasks {
		r := &w.tasks[i]
		r.spec.Request = cluster.Resources{cluster.CPU: 1000, cluster.Memory: 1 << (9 + i%4)}
		shape(r)
		work += r.work
	}
	w.rate = load * 8 * float64(machines) * float64(tasks) / work
	return w
}

// mean returns a measure's mean over the runs of a model.
func (w *world) mean(t *testing.T, model costmodel.Model, seed uint64, measures ...func(*run) float64) []float64 {
	t.Helper()
	runs, means := w.simulate(t, model, seed), make([]float64, len(measures))
	for i := range runs {
		for m, measure := range measures {
			means[m] += measure(&runs[i]) / float64(len(runs))
		}
	}
	return means
}

// compare returns the first measure under a model, and under the better of the baselines. It logs all.
func (w *world) compare(t *testing.T, name string, seed uint64, measures ...func(*run) float64) (ours, baseline float64) {
	t.Helper()
	var results [][]float64
	for _, each := range []string{name, "trivial", "balanced"} {
		model, err := costmodel.New(each)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, w.mean(t, model, seed, measures...))
	}
	t.Logf("%s %.3f, trivial %.3f, balanced %.3f", name, results[0], results[1], results[2])
	return results[0][0], min(results[1][0], results[2][0])
}
