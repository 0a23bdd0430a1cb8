package scheduler

import (
	"iter"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

const (
	// rivalsPerMachine bounds the waiting demands that contend for one machine.
	rivalsPerMachine = 24
	// A round's budget for repair, in steps of the knapsack.
	repairWork        = 1 << 16
	repairWorkPerTask = 1 << 9
	// placeWork is what a site or a demand costs in the passes that follow a sweep.
	placeWork = 8
)

// repairer swaps tentative tasks for waiting ones that are worth more.
type repairer struct {
	knapsack
	budget  int64
	waiting []int32 // the demands that contend
	next    int     // where in waiting the next machine starts to look
	cursor  int     // the latest machine that rebuilding looked at

	total cluster.Vector // the room on the machine in hand, were its tentative tasks gone
	needs []int64        // behind the items
}

// repair raises the worth of what is placed, and leaves nothing waiting that fits.
// Where sizes are equal there is nothing to gain, since the flow was exact.
func (e *Engine) repair() {
	defer e.untangle()
	if e.exact || !e.anyWaits() && e.tentative.dislike == 0 {
		return
	}
	r := &e.repairer
	r.work, r.next, r.cursor = 0, 0, 0
	r.budget = repairWork + repairWorkPerTask*int64(e.tentative.tasks)
	e.swapWhileGaining()
	e.rebuild()
	e.relocate()
}

func (e *Engine) swapWhileGaining() {
	for e.swapAll() {
		e.place() // what a swap put out may fit elsewhere
	}
}

// swapAll goes once over the machines that this round has filled, and reports whether it
// changed any.
func (e *Engine) swapAll() (changed bool) {
	r := &e.repairer
	if e.listRivals(); len(r.waiting) == 0 {
		return false
	}
	e.sites.refresh(e.cluster)
	for _, m := range e.tentative.machines {
		if len(r.waiting) == 0 || r.work > r.budget {
			break
		}
		if !e.stock(m) || !r.improve() {
			continue
		}
		switch {
		case len(e.gauges) == 0:
			e.swap(m)
			changed = true
		case e.trial(func() { e.swap(m) }): // the knapsack knows nothing of ties among its items
			changed = true
		default:
			e.listRivals()
		}
	}
	r.work += placeWork * int64(len(e.cluster.Groups())+len(e.demands))
	return changed
}

func (e *Engine) listRivals() {
	r := &e.repairer
	r.waiting = r.waiting[:0]
	for i := range e.demands {
		if e.demands[i].waiting > 0 {
			r.waiting = append(r.waiting, int32(i))
		}
	}
	r.work += int64(len(e.demands))
}

// loose yields the holdings on a machine that repair may give back.
func (e *Engine) loose(m *cluster.Machine) iter.Seq2[int32, holding] {
	return func(yield func(int32, holding) bool) {
		for index, h := range e.tentative.on(m) {
			if d := &e.demands[h.demand]; h.tasks > 0 && !d.ordered && !d.pinned && !yield(index, h) {
				return
			}
		}
	}
}

// measure sets the room on a machine, with its loose tasks and without.
func (e *Engine) measure(m *cluster.Machine) {
	r, group := &e.repairer, m.Group()
	r.room = append(r.room[:0], group.Free...)
	for _, limit := range group.Limits {
		r.room[cluster.Slots] = min(r.room[cluster.Slots], limit.Free())
	}
	r.total = append(r.total[:0], r.room...)
	for _, h := range e.loose(m) {
		r.work++
		for d, amount := range e.demands[h.demand].class.Request {
			if group.Binds(d) {
				r.total[d] += int64(h.tasks) * amount
			}
		}
	}
}

// couldUse reports whether the machine just measured would take a demand's task, were
// its tentative tasks gone.
func (e *Engine) couldUse(d *demand, m *cluster.Machine) bool {
	return e.repairer.total.Covers(d.class.Request) && d.rules.Allow(m.Group().Type)
}

// stock fills the knapsack for a machine, and reports whether any waiting task is in it.
func (e *Engine) stock(m *cluster.Machine) bool {
	r := &e.repairer
	e.measure(m)
	r.items = r.items[:0]
	// With more rivals than are taken, successive machines see different ones.
	stride := len(r.waiting)/(2*rivalsPerMachine) + 1
	r.next++
	for i := 0; i < len(r.waiting) && len(r.items) < rivalsPerMachine; i += stride {
		if demand := r.waiting[(i+r.next)%len(r.waiting)]; e.couldUse(&e.demands[demand], m) && e.demands[demand].class.Objection(m) == nil {
			r.items = append(r.items, item{demand: demand})
		}
		r.work++
	}
	if len(r.items) == 0 {
		return false
	}
	for _, h := range e.loose(m) {
		r.item(h.demand).held += int64(h.tasks)
	}

	r.needs = r.needs[:0]
	for i := range r.items {
		it := &r.items[i]
		d := &e.demands[it.demand]
		it.worth, it.chosen, it.most = d.worth, it.held, it.held+d.waiting
		if d.ties != nil && (d.ties.spaced || d.ties.lead != nil) {
			it.most = min(it.most, max(it.held, 1))
		}
		for k, amount := range d.class.Request {
			if !m.Group().Binds(k) {
				amount = 0
			}
			r.needs = append(r.needs, amount)
		}
		it.need = r.needs[len(r.needs)-len(r.room):]
	}
	slices.SortFunc(r.items, func(a, b item) int {
		if a.worth != b.worth {
			return int(b.worth - a.worth)
		}
		return int(b.demand - a.demand)
	})
	return true
}

// item returns the knapsack's item for a demand, adding it if need be.
func (r *repairer) item(demand int32) *item {
	for i := range r.items {
		if r.items[i].demand == demand {
			return &r.items[i]
		}
	}
	r.items = append(r.items, item{demand: demand})
	return &r.items[len(r.items)-1]
}

// swap takes the knapsack's choice to the ledger.
func (e *Engine) swap(m *cluster.Machine) {
	r := &e.repairer
	for index, h := range e.loose(m) {
		it := r.item(h.demand)
		for range min(int64(h.tasks), it.held-it.chosen) {
			if e.demands[h.demand].waiting == 0 {
				r.waiting = append(r.waiting, h.demand)
			}
			e.unhold(m, index)
			it.held--
		}
	}
	for i := range r.items {
		it := &r.items[i]
		for ; it.held < it.chosen && e.hold(it.demand, m); it.held++ {
			if e.demands[it.demand].waiting == 0 {
				r.waiting = slices.DeleteFunc(r.waiting, func(i int32) bool { return i == it.demand })
			}
		}
	}
}
