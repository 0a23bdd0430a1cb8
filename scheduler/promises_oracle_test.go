package scheduler_test

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"
	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/internal/audit"
)

type outcome struct {
	placed int
	cost   costmodel.Cost
}

// outcome prices an assignment as package costmodel defines a round's cost.
func (r *equalRound) outcome(model *tableModel, a assignment) outcome {
	var o outcome
	for c, n := range r.waiting {
		o.cost += costmodel.Cost(n) * model.Wait(r.task(c))
	}
	added := make([]int, len(r.machines))
	for p, n := range a {
		for range n {
			o.placed++
			added[p.machine]++
			o.cost += r.pairCost(model, p) + model.Load(r.machine(p.machine), nil, added[p.machine])
		}
	}
	return o
}

// pairCost is what a task adds by going to a machine instead of waiting, load aside.
func (r *equalRound) pairCost(model *tableModel, p pairing) costmodel.Cost {
	task := r.task(p.class)
	return model.Place(task, r.machine(p.machine)) + costmodel.Dislike(r.dislike(p)) - model.Wait(task)
}

func (r *equalRound) task(c int) *costmodel.Task {
	return &costmodel.Task{Key: r.classes[c].Labels[kindLabel]}
}

func (r *equalRound) machine(m int) *costmodel.Machine {
	return &costmodel.Machine{Key: r.machines[m].Labels[kindLabel], Tasks: float64(r.held[m])}
}

// reward is for each task placed. It outweighs what any rearrangement costs, so
// that the count comes first.
func (r *equalRound) reward() costmodel.Cost {
	return 4 * costmodel.MaxCost * costmodel.Cost(len(r.classes)+1)
}

// optimum solves the round as a transportation problem from classes to single
// slots of machines. Its matrix is totally unimodular, so the LP's optimum is whole.
func (r *equalRound) optimum(t *rapid.T, model *tableModel) assignment {
	type arc struct {
		pairing
		slotRow int
	}
	var arcs []arc
	var costs, limits []float64
	for _, n := range r.waiting {
		limits = append(limits, float64(n))
	}
	for m := range r.machines {
		for c := range r.classes {
			if r.waiting[c] == 0 || !audit.Eligible(&r.classes[c], &r.machines[m]) {
				continue
			}
			cost := r.pairCost(model, pairing{c, m})
			for k := range r.slots(m) {
				arcs = append(arcs, arc{pairing{c, m}, len(limits) + k})
				costs = append(costs, float64(cost+model.Load(r.machine(m), nil, k+1)-r.reward()))
			}
		}
		limits = append(limits, slices.Repeat([]float64{1}, r.slots(m))...)
	}
	if len(arcs) == 0 {
		return nil
	}

	// Each row gets a slack variable, and those are the first basis. Raising the
	// limits by less than a half in all spares the simplex method its degenerate
	// pivots, and rounding undoes it.
	matrix := mat.NewDense(len(limits), len(arcs)+len(limits), nil)
	for column, a := range arcs {
		matrix.Set(a.class, column, 1)
		matrix.Set(a.slotRow, column, 1)
	}
	var basis []int
	for row := range limits {
		matrix.Set(row, len(costs), 1)
		basis, costs = append(basis, len(costs)), append(costs, 0)
		limits[row] += 0.4 / float64(len(limits)) / math.Sqrt(float64(row)+1.1)
	}
	_, x, err := lp.Simplex(costs, matrix, limits, 1e-3, basis)
	if err != nil {
		t.Fatalf("the oracle failed: %v", err)
	}
	best := assignment{}
	for column, a := range arcs {
		best[a.pairing] += int(math.Round(x[column]))
	}
	return best
}

// improvable looks for a negative cycle in the residual graph of the engine's
// choice, by Bellman and Ford's method.
func (r *equalRound) improvable(model *tableModel) bool {
	type arc struct {
		from, to int
		cost     costmodel.Cost
	}
	var arcs []arc
	// An arc with room can be used once more, and one with flow once less.
	residual := func(from, to, flow, capacity int, cost func(unit int) costmodel.Cost) {
		if flow < capacity {
			arcs = append(arcs, arc{from, to, cost(flow + 1)})
		}
		if flow > 0 {
			arcs = append(arcs, arc{to, from, -cost(flow)})
		}
	}
	// The nodes are the classes, the machines, and one that is source and sink.
	outside := len(r.classes) + len(r.machines)
	through := make([]int, outside)
	for p, n := range r.chosen {
		through[p.class] += n
		through[len(r.classes)+p.machine] += n
	}
	for c := range r.classes {
		residual(outside, c, through[c], r.waiting[c], func(int) costmodel.Cost { return -r.reward() })
	}
	for m := range r.machines {
		node := len(r.classes) + m
		residual(node, outside, through[node], r.slots(m), func(k int) costmodel.Cost { return model.Load(r.machine(m), nil, k) })
		for c := range r.classes {
			if p := (pairing{c, m}); audit.Eligible(&r.classes[c], &r.machines[m]) {
				residual(c, node, r.chosen[p], math.MaxInt, func(int) costmodel.Cost { return r.pairCost(model, p) })
			}
		}
	}

	distance := make([]costmodel.Cost, outside+1)
	for range distance {
		settled := true
		for _, a := range arcs {
			if d := distance[a.from] + a.cost; d < distance[a.to] {
				distance[a.to], settled = d, false
			}
		}
		if settled {
			return false
		}
	}
	return true
}

// dislike follows the comments of [cluster.Dislike], with the checker as matcher.
func (r *equalRound) dislike(p pairing) cluster.Dislike {
	task, machine := &r.classes[p.class], &r.machines[p.machine]
	d := cluster.Dislike{Avoided: slices.Contains(machine.Avoids, task.Owner)}

	if best := r.bestWeight[p.class]; best > 0 {
		d.Missed = float64(best-weightMet(task, machine)) / float64(best)
	}

	// A soft taint is tolerated if it would be as a hard one, by the tolerations
	// that cover soft taints.
	var tolerant cluster.TaskSpec
	for _, toleration := range task.Tolerations {
		if toleration.Effect == cluster.AnyEffect || toleration.Effect == cluster.PreferNoSchedule {
			toleration.Effect = cluster.AnyEffect
			tolerant.Tolerations = append(tolerant.Tolerations, toleration)
		}
	}
	for i, taint := range machine.Taints {
		hardened := cluster.MachineSpec{Taints: []cluster.Taint{{Key: taint.Key, Value: taint.Value, Effect: cluster.NoSchedule}}}
		repeated := slices.Contains(machine.Taints[:i], taint)
		if taint.Effect == cluster.PreferNoSchedule && !repeated && !audit.Eligible(&tolerant, &hardened) {
			d.Taints++
		}
	}
	return d
}

func weightMet(task *cluster.TaskSpec, machine *cluster.MachineSpec) int64 {
	var weight int64
	for _, p := range task.Preferences {
		if audit.Eligible(&cluster.TaskSpec{Affinity: []cluster.Term{p.Term}}, &cluster.MachineSpec{Labels: machine.Labels}) {
			weight += int64(p.Weight)
		}
	}
	return weight
}
