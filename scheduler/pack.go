package scheduler

import (
	"cmp"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// A flow's costs are convex, so it cannot say that a machine's first task pays for all the rest.
// Under [costmodel.Fewest] it therefore fills the machines in use, where it may decline a place
// that is worse than opening another. A bin packer chooses the machines to open for what is left.

// topUps bounds the waves that fill the machines in use. The last few tasks go to the packer.
const topUps = 3

// pack places a batch on few machines. It leaves the rest to the caller's waves.
func (e *Engine) pack() {
	if e.prices.fill != costmodel.Fewest || e.tentative.tasks > 0 ||
		slices.ContainsFunc(e.demands, func(d demand) bool { return d.stay > 0 }) || !e.anyFits() {
		return
	}
	if !e.anyUnused() {
		return
	}
	var hopeful []int32
	for i := range e.demands {
		if e.demands[i].supply > 0 {
			hopeful = append(hopeful, int32(i))
		}
	}
	// Only the flow knows of ties, and the other tasks can then fill the machines that those open.
	e.without(func(d *demand) bool { return d.packable() }, e.waves)
	e.without(func(d *demand) bool { return !d.packable() }, func() {
		e.topUp()
		e.open()
	})
	e.waves()
	if losers := slices.DeleteFunc(hopeful, func(i int32) bool { return e.demands[i].waiting == 0 }); len(losers) > 0 || e.exact && e.tentative.dislike > 0 {
		e.unpack(losers)
	}
}

func (s *site) unused() bool { return s.group != nil && s.group.Idle }

func (e *Engine) anyUnused() bool {
	e.sites.refresh(e.cluster)
	for i := range e.sites.all {
		if e.sites.all[i].unused() {
			return true
		}
	}
	return false
}

// packable reports whether the demand's only ties, if any, keep its tasks off each other's machines.
func (d *demand) packable() bool {
	if d.ordered || d.ties == nil {
		return !d.ordered
	}
	return len(d.ties.bonds) > 0 && !slices.ContainsFunc(d.ties.bonds, func(b bond) bool {
		return !b.Kind.Bars() || !b.Self || b.tally.Topology().SharedCount() > 0
	})
}

// without runs f as if some demands had no tasks waiting.
func (e *Engine) without(aside func(*demand) bool, f func()) {
	waiting := make([]int64, len(e.demands))
	for i := range e.demands {
		if d := &e.demands[i]; aside(d) {
			waiting[i], d.waiting = d.waiting, 0
		}
	}
	f()
	for i, tasks := range waiting {
		e.demands[i].waiting += tasks
	}
}

// topUp lets the flow place tasks on the machines in use, for less than an unused one would cost.
func (e *Engine) topUp() {
	if !e.anyWaits() {
		return
	}
	lots := e.listLots()
	if lots.machines == e.cluster.MachineCount() {
		return
	}
	urgent := make([]bool, len(e.demands))
	for i := range e.demands {
		d := &e.demands[i]
		urgent[i], d.urgent, d.stay = d.urgent, false, e.opening(d, lots)
	}
	e.market.usedOnly, e.cautious = true, false
	for wave, before := 0, -1; wave < topUps && e.tentative.tasks > before && e.anyFits(); wave++ {
		before = e.tentative.tasks
		e.wave()
	}
	e.market.usedOnly = false
	for i := range e.demands {
		e.demands[i].urgent, e.demands[i].stay = urgent[i], 0
	}
}

// unpack lets the flow alone place the tasks instead, if it places more or where they would
// rather be. Unless the flow is exact, only the machines that a loser could use are given back.
func (e *Engine) unpack(losers []int32) {
	t := &e.tentative
	before := t.sums
	if !e.anyUnused() {
		// With no machine to save, even shares come closer to what the flow planned.
		e.prices.fill = costmodel.ByLoad
		defer func() { e.prices.fill = costmodel.Fewest }()
	}
	e.attempt(func() bool {
		for _, m := range t.machines {
			if e.exact || slices.ContainsFunc(losers, func(i int32) bool {
				d := &e.demands[i]
				return d.rules.Allow(m.Group().Type) && m.Holds(d.class.Request)
			}) {
				e.release(m, func(*cluster.Class) bool { return true })
			}
		}
		if e.waves(); e.exact && t.tasks != before.tasks {
			return t.tasks > before.tasks
		}
		return cmp.Or(cmp.Compare(t.worth, before.worth), cmp.Compare(before.dislike, t.dislike)) > 0
	})
}

// dealFewest gives each task the first of a site's machines that takes it.
func (e *Engine) dealFewest(machines []*cluster.Machine, portions []portion) {
	begun := 0
	for _, p := range portions {
		d := &e.demands[p.demand]
		spaced, start := d.ties != nil && d.ties.spaced, 0
		if !spaced {
			start = max(0, begun-dealWindow) // the earlier ones are mostly full
		}
		for before := p.tasks + 1; 0 < p.tasks && p.tasks < before; start = 0 {
			before = p.tasks
			for at := start; at < len(machines) && p.tasks > 0; {
				held := e.propose(p.demand, machines[at])
				if held {
					p.tasks, begun = p.tasks-1, max(begun, at+1)
				}
				if !held || spaced {
					at++
				}
			}
		}
	}
}
