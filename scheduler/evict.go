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
		tasks := min(int64(s.tasks), d.waiting, int64(goal-e.tentative.tasks))
		if held := e.displace(s.demand, s.machine, tasks); held < tasks {
			if exact = false; held == 0 {
				e.hostOf(s.machine).shunnedIn = x.search
			}
		}
		for _, m := range x.freed {
			exact = false
			for fits := !x.avoid[m] && m.Present(); fits && d.waiting > 0 && e.tentative.tasks < goal; {
				fits = d.class.Objection(m) == nil && e.propose(s.demand, m)
			}
		}
		x.freed = x.freed[:0]
	}
	return exact
}

func tasksIn(steps []step) (tasks int64) {
	for _, s := range steps {
		tasks += int64(s.tasks)
	}
	return tasks
}

// displace lifts what is in the way of up to so many tasks on a machine, and proposes them. It
// returns how many the ledger took.
func (e *Engine) displace(demand int32, m *cluster.Machine, tasks int64) (held int64) {
	x, d := &e.displacer, &e.demands[demand]
	if tasks == 0 || !e.clearObstacles(e.obstaclesTo(d, m)) {
		return 0
	}
	for freed := -1; held < tasks; held++ {
		if freed != len(x.freed) {
			freed = len(x.freed)
			e.load(d, m)
		}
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
