package bench_test

import (
	"iter"
	"math"
	"testing"
	"time"

	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/audit"
)

// yardstick is the least that a queue scheduler could do: for each task, one pass
// over a flat array that picks the least allocated machine that fits. It knows
// only the synthetic workload's CPU, memory, pod limits and zones, whose amounts
// a float32 holds exactly.
type yardstick struct {
	workload *workload.Workload
	machines []flatMachine
	index    map[string]int
	zoneBits map[string]uint32
}

type flatMachine struct {
	cpu, memory       float32 // free
	perCPU, perMemory float32 // reciprocals of the capacity
	slots             int32
	zone              uint32
}

type flatTask struct {
	cpu, memory float32
	zones       uint32
}

// newYardstick starts from a cluster in which the given tasks run.
func newYardstick(w *workload.Workload, running iter.Seq2[int, string]) *yardstick {
	y := &yardstick{workload: w, index: map[string]int{}, zoneBits: map[string]uint32{}}
	for m, spec := range w.Machines {
		zone := spec.Labels[workload.ZoneLabel]
		if y.zoneBits[zone] == 0 {
			y.zoneBits[zone] = 1 << len(y.zoneBits)
		}
		cpu, memory := float32(spec.Capacity[workload.CPU]), float32(spec.Capacity[workload.Memory])
		y.machines = append(y.machines, flatMachine{cpu, memory, 1 / cpu, 1 / memory, int32(spec.MaxTasks), y.zoneBits[zone]})
		y.index[spec.ID] = m
	}
	for t, machine := range running {
		y.machines[y.index[machine]].take(y.flatten(t))
	}
	return y
}

func (y *yardstick) flatten(t int) flatTask {
	spec := &y.workload.Tasks[t].Spec
	task := flatTask{float32(spec.Request[workload.CPU]), float32(spec.Request[workload.Memory]), math.MaxUint32}
	if len(spec.Selector) > 0 {
		task.zones = 0
		for _, zone := range spec.Selector[0].Values {
			task.zones |= y.zoneBits[zone]
		}
	}
	return task
}

func (m *flatMachine) take(t flatTask) {
	m.cpu -= t.cpu
	m.memory -= t.memory
	m.slots--
}

// place returns each task's machine, or -1, and the time of the loop alone.
func (y *yardstick) place(tasks []int) ([]int, time.Duration) {
	flat, chosen := make([]flatTask, len(tasks)), make([]int, len(tasks))
	for i, t := range tasks {
		flat[i] = y.flatten(t)
	}
	start := time.Now()
	for i, task := range flat {
		if chosen[i] = leastAllocated(y.machines, task); chosen[i] >= 0 {
			y.machines[chosen[i]].take(task)
		}
	}
	return chosen, time.Since(start)
}

func leastAllocated(machines []flatMachine, t flatTask) int {
	best, bestScore := -1, float32(-1)
	for i := range machines {
		m := &machines[i]
		cpu, memory := m.cpu-t.cpu, m.memory-t.memory
		// The score is tested first because that branch is the easiest to predict.
		if score := cpu*m.perCPU + memory*m.perMemory; score > bestScore && m.zone&t.zones != 0 && cpu >= 0 && memory >= 0 && m.slots > 0 {
			best, bestScore = i, score
		}
	}
	return best
}

func noTasks(func(int, string) bool) {}

// A yardstick that skipped checks, or gave up early, would be unfairly fast.
func TestYardstickKeepsTheRules(t *testing.T) {
	s := workload.NewSynthetic(200, 1)
	s.Churn(1000, workload.NewJobs) // none really ends, so some must wait
	checker := audit.New()
	for _, m := range s.Machines {
		checker.SetMachine(m)
	}
	chosen, _ := newYardstick(&s.Workload, noTasks).place(s.All())
	for task, m := range chosen {
		checker.Submit(cluster.TaskID(task), s.Tasks[task].Spec)
		if m < 0 {
			continue
		}
		if v := checker.Place(cluster.TaskID(task), s.Machines[m].ID, s.Machines[m].Parts[0].ID); v != nil {
			t.Fatal(v)
		}
	}
	if waiting, wrongly := checker.Waiting(), checker.LeftWaiting(); len(waiting) == 0 || len(wrongly) > 0 {
		t.Errorf("%d tasks wait, of which %d fit", len(waiting), len(wrongly))
	}
}
