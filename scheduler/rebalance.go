package scheduler

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// A running task is moved, with nobody waiting for its room, if the model gains more than the
// price of the move. The candidates join a flow as supply whose arc for waiting means staying.

// rebalancer goes round the machines, a stretch at a time, after room has opened anywhere.
type rebalancer struct {
	openings  uint64
	cursor    int
	unvisited int
	// resting has when tasks were last moved for gain. Models need not be consistent, so without
	// a rest a task might go to and fro.
	resting map[cluster.TaskID]time.Duration
	view    costmodel.Machine
}

const (
	machinesPerStretch = 1 << 10
	restAfterMove      = 5 * time.Minute
)

// restless is a running task that pays more than the price of a move to stay.
type restless struct {
	task *cluster.Task
	stay int64 // its cost where it is, less that price
}

// rebalance makes the moves that pay, and reports whether there were any.
func (e *Engine) rebalance() bool {
	v := &e.mover
	if v.openings != e.cluster.Openings() {
		v.openings, v.unvisited = e.cluster.Openings(), len(e.cluster.Machines())
	}
	if v.left == 0 || v.unvisited == 0 {
		return false
	}
	e.sites.refresh(e.cluster)
	maps.DeleteFunc(v.resting, func(_ cluster.TaskID, moved time.Duration) bool { return e.cluster.Now()-moved >= restAfterMove })
	candidates := e.findRestless()
	if len(candidates) == 0 {
		return false
	}
	e.resetDemands()
	for _, c := range candidates {
		d := e.addDemand(c.task.Class(), 1)
		d.stay = c.stay
	}
	if e.bind(); !e.anyFits() {
		return false
	}
	e.cautious = true
	e.setLevels()
	e.build()
	e.solve()
	e.accept()
	e.admit()

	destinations, left := make([]placement, len(candidates)), v.left
	for _, m := range e.tentative.machines {
		for index, h := range e.tentative.on(m) {
			destinations[h.demand] = placement{m, h.demand, index}
		}
	}
	for i, p := range destinations {
		t := candidates[i].task
		switch {
		case p.machine == nil:
		case v.left > 0 && p.machine != t.Machine() && e.costAt(t, p.machine) < e.costAt(t, t.Machine())-e.movePrice(t):
			v.resting[t.ID()] = e.cluster.Now()
			e.move(t, p.machine)
		default:
			e.unhold(p.machine, p.holding)
		}
	}
	e.tentative.reset()
	return v.left < left
}

// findRestless returns the tasks on the next stretch of machines that have most to gain.
func (e *Engine) findRestless() (found []restless) {
	v, machines, search := &e.mover, e.cluster.Machines(), e.sites.searchAll()
	fits := map[*cluster.Class]bool{}
	for n := min(v.unvisited, machinesPerStretch); n > 0; n, v.unvisited = n-1, v.unvisited-1 {
		v.cursor = (v.cursor + 1) % len(machines)
		m := machines[v.cursor]
		if m == nil || !m.Present() {
			continue
		}
		for t := range m.Tasks() {
			if _, rests := v.resting[t.ID()]; rests || t.State() != cluster.Running || e.cluster.Fresh(t) || !movable(t.Class()) ||
				len(t.Class().Profile().Inputs) > 0 { // only the flow for inputs knows what they cost
				continue
			}
			stay := e.costAt(t, m) - e.movePrice(t)
			if _, known := fits[t.Class()]; stay > 0 && !known {
				fits[t.Class()] = search.finds(t.Class())
			}
			if stay > 0 && fits[t.Class()] {
				found = append(found, restless{t, stay})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b restless) int { return cmp.Compare(b.stay, a.stay) })
	return found
}

func (e *Engine) movePrice(t *cluster.Task) int64 {
	if m, ok := e.prices.model.(costmodel.Mover); ok {
		return inRange(m.Move(e.modelTask(t.Class()), e.cluster.Now()-t.Since()))
	}
	return int64(costmodel.MovePrice)
}

// costAt returns what placing a task would cost on a machine that the ledger counts it on.
func (e *Engine) costAt(t *cluster.Task, m *cluster.Machine) int64 {
	view, task, g := &e.mover.view, e.modelTask(t.Class()), m.Group()
	view.Capacity, view.Free = zeroed(view.Capacity, len(task.Request)), zeroed(view.Free, len(task.Request))
	e.sites.describe(view, g, m.Free())
	view.Tasks--
	view.Idle = view.Tasks == 0
	if view.Mix = mixOf(m.Mix(), 1); e.prices.neighbourly != nil {
		view.Mix[task.Kind]--
	}
	for r, share := range task.Request {
		view.Free[r] = min(view.Free[r]+share, view.Capacity[r])
	}
	cost := e.prices.place(task, view) + e.prices.load(view, task, 1)
	if rules := t.Class().Rules(); rules.Allow(g.Type) {
		cost += dislike(rules, g.Type)
	}
	return cost + e.softCostAt(t.Class(), m)
}

// softCostAt returns what a class's soft ties charge a task that the ledger counts on the machine.
func (e *Engine) softCostAt(class *cluster.Class, m *cluster.Machine) (sum int64) {
	ties, weights := class.Ties(), 1e-9
	counts := func(tie *cluster.Tie) bool { return tie.Kind > cluster.HardSpread && !tie.Tally.Empty() }
	for i := range ties {
		if counts(&ties[i]) {
			weights += math.Abs(float64(ties[i].Weight))
		}
	}
	for i := range ties {
		if tie := ties[i]; counts(&tie) {
			b := bond{&tie, &gauge{tally: tie.Tally, least: int64(tie.Tally.Least())}, math.Abs(float64(tie.Weight)) / weights}
			c := b.cellAt(&site{group: m.Group(), lead: m, machines: 1})
			if tie.Self && c.count > 0 {
				c.count--
			}
			cost, _ := e.costIn(c, &b, 0)
			sum += cost
		}
	}
	return sum
}
