package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// ties is how a demand depends on other tasks, as far as that can matter now.
type ties struct {
	bonds  []bond
	counts []*gauge // those that its own tasks count in
	// spaced says that its tasks would rather not share a machine with each other.
	spaced bool
	// lead is the bond whose domains are its lanes, and gate the spread among those, if any.
	lead *bond
	gate *cluster.Tie
	lanes
}

// bond is a tie within a batch.
type bond struct {
	*cluster.Tie
	*gauge
	// share is a soft tie's part of all the demand's preferences.
	share float64
}

// gauge is a tally that some demand is tied to, and what the batch means to add to it.
type gauge struct {
	tally  *cluster.Tally
	tasks  int64 // that count in it: all of the batch, and then the supply
	used   bool
	orders bool
	// least is the lowest count now. Pouring the supply in evenly would bring atLevel of the
	// domains up to level.
	least, level, atLevel int64
	planned               map[int32]int64 // by cell
}

// bind sets the demands' ties, and whether the flow is exact.
func (e *Engine) bind() {
	e.locator.done = false
	e.formCamps()
	clear(e.gauges)
	for i := range e.demands {
		for _, tie := range e.demands[i].class.Ties() {
			if e.gauges[tie.Tally] == nil {
				e.gauges[tie.Tally] = &gauge{tally: tie.Tally}
			}
		}
	}
	if len(e.gauges) > 0 {
		e.countSupply(func(d *demand) int64 { return d.waiting })
		for i := range e.demands {
			e.bond(&e.demands[i])
		}
		for i := range e.demands {
			e.entangle(&e.demands[i])
		}
	}
	var size cluster.Vector
	e.exact = !slices.ContainsFunc(e.demands, func(d demand) bool {
		if size == nil && d.waiting > 0 {
			size = d.class.Request
		}
		return d.waiting > 0 && (d.ties != nil || !slices.Equal(d.class.Request, size))
	})
}

func (e *Engine) countSupply(tasks func(*demand) int64) {
	for _, g := range e.gauges {
		g.tasks = 0
	}
	for i := range e.demands {
		for _, tally := range e.demands[i].class.Tallies() {
			if g := e.gauges[tally]; g != nil {
				g.tasks += tasks(&e.demands[i])
			}
		}
	}
}

// bond gives a demand the ties that some task, placed or in the batch, could bring into play.
func (e *Engine) bond(d *demand) {
	d.ties = nil
	var bonds []bond
	weight, all := 0.0, d.class.Ties()
	for i := range all {
		b := bond{Tie: &all[i], gauge: e.gauges[all[i].Tally], share: float64(max(all[i].Weight, -all[i].Weight))}
		if (b.Kind.Bars() || b.Kind == cluster.Preferred) && b.tally.Empty() && (b.tasks == 0 || b.tasks == 1 && b.Self) {
			continue
		}
		b.used, b.orders = true, b.orders || b.Kind.Ordered()
		bonds, weight = append(bonds, b), weight+b.share
	}
	if bonds == nil {
		return
	}
	t := &ties{bonds: bonds}
	for i := range bonds {
		b := &bonds[i]
		b.share /= max(weight, 1)
		topology := b.tally.Topology()
		t.spaced = t.spaced || b.rises() && topology.SharedCount() < topology.Size()
		if b.rises() && topology.SharedCount() > 0 && (t.lead == nil || b.binds(t.lead)) {
			t.lead = b
		}
	}
	for i := range bonds {
		if b := &bonds[i]; b.Kind == cluster.HardSpread && t.onLane(b) {
			t.gate = b.Tie
		}
	}
	d.ties = t
}

// binds reports whether a bond is the better of two to make lanes by.
func (b *bond) binds(other *bond) bool {
	if hard := b.Kind <= cluster.HardSpread; hard != (other.Kind <= cluster.HardSpread) {
		return hard
	}
	return b.tally.Topology().SharedCount() > other.tally.Topology().SharedCount()
}

// entangle notes the gauges that a demand counts in, and whether its order matters.
func (e *Engine) entangle(d *demand) {
	ordered := false
	if d.ties != nil {
		// Tasks that only join their own kind, where that already is, open no domain to anyone.
		ordered = slices.ContainsFunc(d.ties.bonds, func(b bond) bool { return b.Kind.Ordered() && !e.joinsOnly(d, b.tally) })
	}
	for _, tally := range d.class.Tallies() {
		if g := e.gauges[tally]; g != nil && g.used {
			if d.ties == nil {
				d.ties = &ties{}
			}
			d.ties.counts = append(d.ties.counts, g)
			ordered = ordered || g.orders && !e.joinsOnly(d, tally)
		}
	}
	d.ordered = ordered || d.seed
}

func (e *Engine) joinsOnly(d *demand, tally *cluster.Tally) bool {
	return e.displacer.policy == nobody && !tally.Empty() &&
		slices.ContainsFunc(d.class.Ties(), func(tie cluster.Tie) bool { return tie.Tally == tally && tie.Kind.Needs() && tie.Self })
}

// setLevels works out, for a wave, how far the supply would raise each tally.
func (e *Engine) setLevels() {
	if len(e.gauges) == 0 {
		return
	}
	e.countSupply(func(d *demand) int64 { return d.supply })
	for _, g := range e.gauges {
		if clear(g.planned); g.used {
			level, atLevel := g.tally.Pour(g.tasks)
			g.least, g.level, g.atLevel = int64(g.tally.Least()), int64(level), atLevel
		}
	}
}

// plan counts tasks that a site has accepted.
func (t *ties) plan(s *site, tasks int64) {
	for _, g := range t.counts {
		if c := g.cellAt(s); c.domain != cluster.NoDomain {
			if g.planned == nil {
				g.planned = map[int32]int64{}
			}
			g.planned[c.key] += tasks
		}
	}
}

// room returns how many more of a demand's tasks its hard ties let a site take.
func (e *Engine) room(d *demand, s *site) int64 {
	room := int64(unlimited)
	for i := range d.ties.bonds {
		b := &d.ties.bonds[i]
		room = min(room, e.roomIn(b.cellAt(s), b, d, s))
	}
	return room
}
