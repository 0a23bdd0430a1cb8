package scheduler_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/internal/audit"
	"github.com/sluice-scheduler/sluice/scheduler"
)

func TestEqualTasksArePlacedAtTheLeastCost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		model := drawTableModel(t, lpSize)
		for _, r := range playEqualTasks(t, model, lpSize) {
			if got, best := r.outcome(model, r.chosen), r.outcome(model, r.optimum(t, model)); got != best {
				t.Fatalf("round %d gave %+v, and the optimum is %+v", r.number, got, best)
			}
		}
	})
}

// In large rounds the engine cannot afford to price every pair at first. They are
// beyond the LP, but a flow is optimal just when no cycle improves it.
func TestNoCycleImprovesALargeRound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := lpSize
		if oneIn(t, 8) {
			size = largeSize
		}
		model := drawTableModel(t, size)
		for _, r := range playEqualTasks(t, model, size) {
			if r.improvable(model) {
				t.Fatalf("round %d gave %+v, which is not the optimum", r.number, r.outcome(model, r.chosen))
			}
		}
	})
}

func TestEveryModelPlacesTheMostEqualTasks(t *testing.T) {
	forEachModel(t, func(t *rapid.T, newModel func() costmodel.Model) {
		// The count does not depend on prices, so any will do for the oracle.
		prices := drawTableModel(t, lpSize)
		for _, r := range playEqualTasks(t, newModel(), lpSize/2) {
			if got, most := r.outcome(prices, r.chosen).placed, r.outcome(prices, r.optimum(t, prices)).placed; got != most {
				t.Fatalf("round %d placed %d tasks, and %d fit", r.number, got, most)
			}
		}
	})
}

const (
	kindLabel = "kind"
	// The most machines in a round, and the most kinds.
	lpSize    = 48
	largeSize = 600
)

// tableModel looks its prices up by the kinds of task and machine, so that the
// oracle can price a round without the engine's view of either.
type tableModel struct {
	place          [][]costmodel.Cost
	wait, crowding []costmodel.Cost // by kind of task
	base, slope    []costmodel.Cost // by kind of machine
}

func drawTableModel(t *rapid.T, kinds int) *tableModel {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "prices"), 0))
	// Narrow ranges make ties, and a wide range of one price lets it dominate.
	table := func(rows int) [][]costmodel.Cost {
		limit := []costmodel.Cost{1, 4, 1000, 10 * costmodel.Unit}[between(t, 0, 3)]
		prices := make([]costmodel.Cost, rows*kinds)
		for i := range prices {
			prices[i] = costmodel.Cost(random.Int64N(int64(limit)))
		}
		return slices.Collect(slices.Chunk(prices, kinds))
	}
	return &tableModel{place: table(kinds), wait: table(1)[0], crowding: table(1)[0], base: table(1)[0], slope: table(1)[0]}
}

func (*tableModel) TaskKey(spec *cluster.TaskSpec) string { return spec.Labels[kindLabel] }
func (*tableModel) MachineKey(m *cluster.Machine) string  { return m.Label(kindLabel) }

func (p *tableModel) Place(t *costmodel.Task, m *costmodel.Machine) costmodel.Cost {
	return p.place[kind(t.Key)][kind(m.Key)] + p.crowding[kind(t.Key)]*costmodel.Cost(m.Tasks)/100
}

func (p *tableModel) Load(m *costmodel.Machine, _ *costmodel.Task, k int) costmodel.Cost {
	n := costmodel.Cost(m.Tasks) + costmodel.Cost(k)
	return min(p.base[kind(m.Key)]+p.slope[kind(m.Key)]*n*n/16, costmodel.MaxCost)
}

func (p *tableModel) Wait(t *costmodel.Task) costmodel.Cost { return p.wait[kind(t.Key)] }

func kind(key string) int {
	n, _ := strconv.Atoi(key) // the typical task of several kinds has no key
	return n
}

// equalRound is a round of tasks with equal requests: how things stood before
// it, and what the engine chose.
type equalRound struct {
	number   int
	machines []cluster.MachineSpec
	classes  []cluster.TaskSpec
	held     []int // by machine
	waiting  []int // by class
	chosen   assignment
	// bestWeight is the most preference weight that each class can get.
	bestWeight []int64
}

// assignment counts the tasks placed for each class and machine.
type assignment map[pairing]int

type pairing struct{ class, machine int }

// playEqualTasks runs two rounds, the second on what the first left behind less
// some tasks that ended. There are up to size machines, and half as many classes.
func playEqualTasks(t *rapid.T, model costmodel.Model, size int) []equalRound {
	engine, checker := scheduler.New(scheduler.Options{Model: model}), audit.New()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	r := drawEqualRound(t, size)
	room := 0
	for m, spec := range r.machines {
		t.Logf("event: SetMachine(%+v)", spec)
		must(engine.SetMachine(spec))
		checker.SetMachine(spec)
		room += r.slots(m)
	}

	var rounds []equalRound
	var classOf []int // by task
	machineOf := map[cluster.TaskID]int{}
	for r.number = 1; r.number <= 2; r.number++ {
		most := 1 + between(t, 0, 3*room/len(r.classes))
		for c, spec := range r.classes {
			for range between(t, 0, most) {
				id := cluster.TaskID(len(classOf))
				t.Logf("event: Submit(%d, %+v)", id, spec)
				must(engine.Submit(id, spec))
				checker.Submit(id, spec)
				classOf = append(classOf, c)
				r.waiting[c]++
			}
		}
		r.chosen = assignment{}
		rounds = append(rounds, r)
		r.held, r.waiting = slices.Clone(r.held), slices.Clone(r.waiting)
		deltas := engine.Round().Deltas
		t.Logf("event: Round() = %+v", deltas)
		for _, d := range deltas {
			if v := checker.Place(d.Task, d.Machine, d.Part); v != nil {
				t.Fatal(v)
			}
			m := slices.IndexFunc(r.machines, func(m cluster.MachineSpec) bool { return m.ID == d.Machine })
			r.chosen[pairing{classOf[d.Task], m}]++
			r.held[m]++
			r.waiting[classOf[d.Task]]--
			machineOf[d.Task] = m
		}
		for _, id := range slices.Sorted(maps.Keys(machineOf)) {
			if r.number == 1 && oneIn(t, 2) {
				t.Logf("event: Finish(%d)", id)
				must(engine.Finish(id))
				checker.Finish(id)
				r.held[machineOf[id]]--
			}
		}
	}
	return rounds
}

func drawEqualRound(t *rapid.T, size int) equalRound {
	r := equalRound{
		machines: make([]cluster.MachineSpec, between(t, 1, size)),
		classes:  make([]cluster.TaskSpec, between(t, 1, size/2)),
	}
	r.held, r.waiting = make([]int, len(r.machines)), make([]int, len(r.classes))
	request := cluster.Resources{"cpu": int64(between(t, 0, 3)), "memory": int64(between(t, 0, 3))}
	// The fewer the machines, the more each may hold.
	deepest := 2 * size / len(r.machines)
	machine := repeating(t, rapid.Custom(func(t *rapid.T) cluster.MachineSpec {
		m := anyTraits.Draw(t, "traits")
		m.Labels[kindLabel] = fmt.Sprint(between(t, 0, size-1))
		m.MaxTasks = int64(between(t, 1, deepest))
		m.Capacity = cluster.Resources{"cpu": int64(between(t, 1, 5*deepest)), "memory": int64(between(t, 1, 5*deepest))}
		return m
	}))
	for m := range r.machines {
		r.machines[m] = named(machine.Draw(t, "machine"), fmt.Sprint("m", m))
	}
	for c := range r.classes {
		r.classes[c] = anyConstraints.Draw(t, "constraints")
		r.classes[c].Request, r.classes[c].Labels = request, map[string]string{kindLabel: fmt.Sprint(c)}
		r.bestWeight = append(r.bestWeight, 0)
		for m := range r.machines {
			if audit.Eligible(&r.classes[c], &r.machines[m]) {
				r.bestWeight[c] = max(r.bestWeight[c], weightMet(&r.classes[c], &r.machines[m]))
			}
		}
	}
	return r
}

// slots returns how many more tasks a machine takes.
func (r *equalRound) slots(m int) int {
	n := r.machines[m].MaxTasks
	for name, amount := range r.classes[0].Request {
		if amount > 0 {
			n = min(n, r.machines[m].Capacity[name]/amount)
		}
	}
	return int(n) - r.held[m]
}
