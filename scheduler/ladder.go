package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/internal/grow"
)

// step is room for some tasks on one machine.
type step struct {
	machine *cluster.Machine
	// key is that of the toll for each task, or of a step below if that is more.
	key           int64
	tasks, demand int32 // the demand is set once the flow has chosen
}

// sortSteps puts steps in the order of a key, and keeps that of equals.
func (x *displacer) sortSteps(steps []step, key func(*step) int64) {
	x.ranks = x.ranks[:0]
	for i := range steps {
		x.ranks = grow.Push(x.ranks, rank(key(&steps[i]), int32(i)))
	}
	x.ranks, x.scratch = sortRanked(x.ranks, x.scratch)
	x.steps = append(x.steps[:0], steps...)
	for i, r := range x.ranks {
		steps[i] = x.steps[r.index()]
	}
}

func byToll(s *step) int64 { return s.key }

// cheapest sorts steps, and cuts them off at room for so many tasks.
func (x *displacer) cheapest(steps []step, tasks int64) []step {
	x.sortSteps(steps, byToll)
	for i := range steps {
		if int64(steps[i].tasks) >= tasks {
			steps[i].tasks = int32(tasks)
			return steps[:i+1]
		}
		tasks -= int64(steps[i].tasks)
	}
	return steps
}

// ladder appends a machine's steps below the ceiling, for up to so many tasks of a demand.
func (e *Engine) ladder(steps []step, d *demand, m *cluster.Machine, tasks, ceiling int64) []step {
	o := e.obstaclesTo(d, m)
	if o.most == 0 || o.level > tollAt(ceiling).level {
		return steps
	}
	if len(o.tasks) == 0 {
		return e.climb(steps, d, m, min(tasks, o.most), ceiling, fee{})
	}
	x := &e.displacer
	lifted, freed := len(x.lifted), len(x.freed)
	e.attempt(func() bool {
		if e.clearObstacles(o) {
			var paid fee
			for _, t := range x.lifted[lifted:] {
				paid.own = paid.own.plus(e.tollFor(t))
			}
			if o.shared {
				paid = fee{shared: paid.own}
			}
			steps = e.climb(steps, d, m, min(tasks, o.most), ceiling, paid)
		}
		return false
	})
	x.lifts += len(x.lifted) - lifted
	x.lifted, x.freed = x.lifted[:lifted], x.freed[:freed]
	return steps
}

// softSteps returns what a demand's soft rules charge for so many tasks: those that go by its lane,
// or all the others. It is nil if there are none.
func (e *Engine) softSteps(d *demand, m *cluster.Machine, tasks int64, byLane bool) []flowgraph.Step {
	var steps []flowgraph.Step
	if d.ties != nil && slices.ContainsFunc(d.ties.bonds, func(b bond) bool { return b.Kind > cluster.HardSpread }) {
		inLane := laneDomain(d, m) != cluster.NoDomain
		steps = e.appendSteps(nil, d, &site{group: m.Group(), lead: m, machines: 1}, tasks, func(b *bond) bool {
			return b.Kind > cluster.HardSpread && (inLane && d.ties.onLane(b)) == byLane
		})
	}
	if cost := dislike(d.rules, m.Group().Type); cost > 0 && !byLane {
		if steps == nil {
			steps = []flowgraph.Step{{Capacity: tasks}}
		}
		for i := range steps {
			steps[i].Cost += cost
		}
	}
	return steps
}

// grudged multiplies the work by one more than the units of cost that soft rules charge for a task,
// after so many. So they can outweigh work, but never a priority.
func (t toll) grudged(soft []flowgraph.Step, after int64) toll {
	if _, cost := margins(soft, after); cost != noCeiling {
		t.work *= 1 + float64(cost)/float64(costmodel.Unit)
	}
	return t
}

// grudge applies a lane's soft steps to those of its machines, which are in order.
func grudge(steps []step, soft []flowgraph.Step) (grudged []step) {
	if soft == nil {
		return steps
	}
	for _, s := range steps {
		for range s.tasks {
			grudged = append(grudged, step{machine: s.machine, tasks: 1, key: tollAt(s.key).grudged(soft, int64(len(grudged))).key()})
		}
	}
	return grudged
}

// fee is the toll of a machine's obstacles. Soft rules do not weigh on a shared one: once that is
// paid the task takes any free room that it opens, and a victim for a better machine would go for nothing.
type fee struct{ own, shared toll }

func (e *Engine) climb(steps []step, d *demand, m *cluster.Machine, tasks, ceiling int64, paid fee) []step {
	p, first := &e.displacer.picker, len(steps)
	soft, climbed := e.softSteps(d, m, tasks, false), int64(0)
	for e.load(d, m); tasks > 0; paid = (fee{}) {
		cost, ok := e.cover()
		if !ok {
			break
		}
		// The tasks that fit in what the victims leave over share their toll.
		s := step{machine: m, tasks: 1}
		for ; int64(s.tasks) < tasks && len(soft) <= 1 && p.fits(p.room); s.tasks++ {
			addShares(p.room, p.need, -1)
		}
		cost = cost.plus(paid.own).grudged(soft, climbed).plus(paid.shared)
		s.key = toll{cost.level, cost.work / float64(s.tasks)}.key()
		tasks, climbed = tasks-int64(s.tasks), climbed+int64(s.tasks)
		switch last := len(steps) - 1; {
		case last >= first && s.key <= steps[last].key:
			steps[last].tasks += s.tasks
		case s.key >= ceiling:
			return steps
		default:
			steps = grow.Push(steps, s)
		}
	}
	return steps
}
