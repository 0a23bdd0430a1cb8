package scheduler

import "github.com/sluice-scheduler/sluice/cluster"

// admitSteps takes the flow's choice to the ledger. It reports whether all went as priced.
func (e *Engine) admitSteps(steps []step, goal int) (exact bool) {
	x := &e.displacer
	// A gang that goes whole leaves room that saves dearer steps. Otherwise a machine's go together.
	if len(x.herds) > 0 || int64(goal-e.tentative.tasks) < tasksIn(steps) {
		x.sortSteps(steps, byToll)
	} else {
		x.sortSteps(steps, func(s *step) int64 { return int64(s.machine.Index()) })
	}
	exact, x.freed = true, x.freed[:0]
	for i := 0; i < len(steps); i++ {
		s, d := steps[i], &e.demands[steps[i].demand]
		for ; i+1 < len(steps) && steps[i+1].machine == s.machine && steps[i+1].demand == s.demand; i++ {
			s.tasks += steps[i+1].tasks
		}
		for left := int64(s.tasks); left > 0; {
			tasks := min(left, d.waiting, int64(goal-e.tentative.tasks))
			held := e.displace(s.demand, s.machine, tasks)
			if held == 0 && tasks > 0 {
				e.hostOf(s.machine).shunnedIn = x.search
			}
			if left -= held; held == 0 || len(x.freed) == 0 {
				exact, left = exact && held == tasks, 0
			}
			exact = !e.useFreed(s.demand, goal) && exact
		}
	}
	return exact
}

// useFreed fills the room of the gangs that have just gone whole, and reports whether any had.
func (e *Engine) useFreed(demand int32, goal int) bool {
	x, d := &e.displacer, &e.demands[demand]
	for _, m := range x.freed {
		for fits := !x.avoid[m] && m.Present(); fits && d.waiting > 0 && e.tentative.tasks < goal; {
			fits = d.class.Objection(m) == nil && e.propose(demand, m)
		}
	}
	some := len(x.freed) > 0
	x.freed = x.freed[:0]
	return some
}

func tasksIn(steps []step) (tasks int64) {
	for _, s := range steps {
		tasks += int64(s.tasks)
	}
	return tasks
}

// displace lifts what is in the way of up to so many tasks on a machine, and proposes them. It
// stops once a gang has gone whole, and returns how many the ledger took.
func (e *Engine) displace(demand int32, m *cluster.Machine, tasks int64) (held int64) {
	x, d := &e.displacer, &e.demands[demand]
	if tasks == 0 || !e.clearObstacles(e.obstaclesTo(d, m)) {
		return 0
	}
	for e.load(d, m); held < tasks && (held == 0 || len(x.freed) == 0); held++ {
		if _, ok := e.cover(); !ok {
			break
		}
		for _, k := range x.picker.picks {
			for _, t := range k.tasks[k.settled:k.taken] {
				e.lift(t)
			}
		}
		if !e.propose(demand, m) {
			break
		}
	}
	return held
}
