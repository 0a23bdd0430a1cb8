package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// Swaps stall when no single machine can gain, though the cluster as a whole has room
// for a waiting task: in fragments, or under tasks that could run elsewhere. Rebuilding
// clears a few machines for such tasks and lets what was there find other places. It
// loses before it gains, so each attempt is a trial.

// patience is how many attempts in a row may fail.
const patience = 6

// rebuild repeats attempts while they pay, halving their size after each that does not.
func (e *Engine) rebuild() {
	r := &e.repairer
	size := len(e.tentative.machines)/8 + 1
	for failures := 0; failures < patience && r.work < r.budget && e.anyWaits(); {
		cleared := 0
		gained := e.trial(func() {
			if cleared = e.clearMachines(size, failures%2 == 1); cleared > 0 {
				e.place()
				e.swapWhileGaining()
			}
		})
		switch {
		case cleared == 0:
			return
		case gained:
			failures = 0
		default:
			failures, size = failures+1, (cleared+1)/2
		}
	}
}

// clearMachines gives up to so many machines each to a waiting task, and counts them.
// Where that takes a domain from rivals, it may give them what it had in exchange.
func (e *Engine) clearMachines(limit int, exchange bool) (cleared int) {
	r := &e.repairer
	e.sites.refresh(e.cluster)
	free := e.sites.totalRoom()
	var wanted []int32
	for i := range e.demands {
		d := &e.demands[i]
		for n := d.waiting; n > 0 && len(wanted) < limit && covers(free, d.task.Request); n-- {
			wanted = append(wanted, int32(i))
			addShares(free, d.task.Request, -1)
		}
	}
	r.work += int64(len(e.sites.all) + len(e.demands))

	// The stride is a prime, so the walk meets every machine and not in runs of one kind.
	const stride = 2147483647
	machines := e.tentative.machines
	for range machines {
		if len(wanted) == 0 || r.work > r.budget {
			break
		}
		r.cursor = (r.cursor + stride) % len(machines)
		m := machines[r.cursor]
		e.measure(m)
		r.work += int64(len(wanted))
		at := slices.IndexFunc(wanted, func(i int32) bool { return e.couldUse(&e.demands[i], m) })
		if at < 0 {
			continue
		}
		demand, neighbours := wanted[at], false
		wanted = slices.Delete(wanted, at, at+1)
		if !e.attempt(func() bool {
			neighbours = e.clear(m, &e.demands[demand])
			return e.hold(demand, m)
		}) {
			wanted = append(wanted, demand) // its ties may keep it from every machine
			continue
		}
		if cleared++; neighbours {
			if exchange {
				e.cede(demand, m)
			}
			break // a whole domain has changed hands, which may do for all
		}
	}
	return cleared
}

// cede gives back a demand's loose tasks but for those on one machine, and lets the others go first.
func (e *Engine) cede(demand int32, kept *cluster.Machine) {
	d := &e.demands[demand]
	for _, m := range e.tentative.machines {
		if m != kept {
			e.release(m, func(class *cluster.Class) bool { return class == d.class })
		}
	}
	waiting := d.waiting
	d.waiting = 0
	e.place()
	d.waiting = waiting
}

// release gives back some of the loose tasks on a machine, and reports whether there were any.
func (e *Engine) release(m *cluster.Machine, goes func(*cluster.Class) bool) (some bool) {
	e.repairer.work++
	for index, h := range e.loose(m) {
		for n := h.tasks; n > 0 && goes(e.demands[h.demand].class); n-- {
			e.unhold(m, index)
			some = true
		}
	}
	return some
}

// clear gives back the loose tasks on a machine, and those around it that bar a demand. It
// reports whether there were any of the latter.
func (e *Engine) clear(m *cluster.Machine, d *demand) (neighbours bool) {
	e.release(m, func(*cluster.Class) bool { return true })
	for _, tie := range d.class.Ties() {
		if domain := tie.Tally.Domain(m); tie.Kind.Bars() && tie.Tally.Count(domain) > 0 {
			for _, other := range tie.Tally.Topology().Machines(domain) {
				neighbours = e.release(other, func(class *cluster.Class) bool { return class.CountsIn(tie.Tally) }) || neighbours
			}
		}
	}
	return neighbours
}
