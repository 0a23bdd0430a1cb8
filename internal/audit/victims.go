package audit

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// needlessVictims replays the round once for each victim, without its eviction. If
// every more urgent placement, every move and every promise still holds, then so do
// those of the step that evicted it.
func (r *review) needlessVictims() []Violation {
	// A leaving task that another must be with is not counted as gone.
	keepsCompany := func(leaver *task) bool {
		return slices.ContainsFunc(r.before.tasksWhere((*task).waits), func(t *task) bool { return seeks(&t.spec, &leaver.spec) })
	}
	if !r.stepsShow() || r.hidesClaims() || slices.ContainsFunc(r.after.tasksWhere((*task).leaves), keepsCompany) {
		return nil
	}
	var found []Violation
	for i, d := range r.deltas {
		if d.Kind == scheduler.Preempt && !r.relievesEnclosure(d) && r.couldSpare(i) {
			found = append(found, Violation{Rule: NeedlessVictim, Task: d.Task, Machine: d.Machine})
		}
	}
	return found
}

// stepsShow reports whether the deltas show how things stood when each task got its
// room. A claim has no place among them. So while tasks linger, a later step's victims
// could seem to have made an earlier one's needless, unless there was only one step.
func (r *review) stepsShow() bool {
	first := slices.IndexFunc(r.deltas, func(d scheduler.Delta) bool { return d.Kind == scheduler.Preempt })
	if first < 0 || len(r.after.tasksWhere((*task).leaves)) == 0 {
		return first >= 0
	}
	var gainers []*task
	for _, d := range filter(r.deltas[first:], takesRoom) {
		gainers = append(gainers, r.before.tasks[d.Task])
	}
	for _, k := range r.after.claims() {
		if k.Kind != cluster.Promised {
			continue
		}
		if !k.owner.lone() && k.owner.dependent() {
			return false // its rules counted the rest of its gang, and stand-ins are not counted
		}
		gainers = append(gainers, r.before.tasks[k.Task])
	}
	return !slices.ContainsFunc(gainers, func(t *task) bool { return t != gainers[0] && (t.lone() || t.gang != gainers[0].gang) })
}

func takesRoom(d scheduler.Delta) bool {
	return d.Kind == scheduler.Place || d.Kind == scheduler.Migrate
}

// relievesEnclosure reports whether the scheduler may have needed this victim for an
// enclosure's limit, towards which it does not count victims or leaving tasks on other machines.
func (r *review) relievesEnclosure(victim scheduler.Delta) bool {
	limited := func(e cluster.Enclosure) bool { return r.after.enclosures[e.ID].limit > 0 }
	elsewhere := func(d scheduler.Delta) bool {
		return d.Kind == scheduler.Migrate || d.Kind == scheduler.Preempt && d.Machine != victim.Machine
	}
	return slices.ContainsFunc(r.after.machines[victim.Machine].spec.Within, limited) &&
		(slices.ContainsFunc(r.deltas, elsewhere) || len(r.before.tasksWhere((*task).leaves)) > 0)
}

// couldSpare replays the round without the eviction at that index.
func (r *review) couldSpare(index int) bool {
	c, claims := r.before.clone(), r.everyClaim()
	victim := c.tasks[r.deltas[index].Task]
	stillFits := func(t *task, machineID string) bool {
		others := filter(claims, func(k claim) bool { return k.Task != t.id })
		return c.onceLeft(t, others, func() bool { return c.fits(t, c.machines[machineID]) })
	}
	outranksVictim := func(t *task) bool { return t.spec.Policy.Priority > victim.spec.Policy.Priority }
	from, spared := r.evictedWith(index)
	for i, d := range r.deltas {
		t := c.tasks[d.Task]
		if i >= from && spared[d.Task] {
			continue
		}
		gains := d.Kind == scheduler.Migrate || d.Kind == scheduler.Place && outranksVictim(t)
		if i >= from && gains && !stillFits(t, d.Machine) {
			return false
		}
		c.apply(d)
	}
	return !slices.ContainsFunc(r.after.claims(), func(k claim) bool {
		return k.Kind == cluster.Promised && !spared[k.Task] && outranksVictim(k.owner) && !stillFits(c.tasks[k.Task], k.Machine)
	})
}

// evictedWith returns the tasks that could only be spared along with the victim at that
// index, and the index from which they stay: all its gang's victims in the same run of
// evictions if the gang went whole, or else the victim alone.
func (r *review) evictedWith(index int) (from int, victims map[cluster.TaskID]bool) {
	evicts := func(i int) bool { return i >= 0 && i < len(r.deltas) && r.deltas[i].Kind == scheduler.Preempt }
	from, to := index, index
	for evicts(from - 1) {
		from--
	}
	for evicts(to) {
		to++
	}
	c := r.before.clone()
	victim := c.tasks[r.deltas[index].Task]
	g := victim.gang
	victims = map[cluster.TaskID]bool{}
	for i, d := range r.deltas[:to] {
		if c.apply(d); i >= from && together(victim, c.tasks[d.Task]) {
			victims[d.Task] = true
		}
	}
	if g == nil || len(g.running) > 0 {
		return index, map[cluster.TaskID]bool{victim.id: true}
	}
	return from, victims
}

// evictedAgain finds a round that only evicts, when the same tasks as before are
// promised the same room and nothing has happened that could have spoiled it.
func (r *review) evictedAgain() []Violation {
	victims := r.named(scheduler.Preempt)
	same := slices.EqualFunc(r.before.claims(), r.after.claims(), func(a, b claim) bool { return a.Claim == b.Claim })
	if !same || r.before.news > routine || len(victims) == 0 || len(victims) < len(r.deltas) {
		return nil
	}
	return []Violation{{Rule: EvictedAgain, Task: r.deltas[0].Task, Machine: r.deltas[0].Machine}}
}
