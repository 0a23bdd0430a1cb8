package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// A flow cannot keep a gang whole, and priority as a mere cost leaves urgent tasks out. So a
// batch of units is solved as one flow on the bet that all but the last will be met in full.
// Mostly they are, and each has then made way for the others. If not, the batch is undone and
// tried again up to the unit that lost.

// pooledRoom is all the free room, were it on one machine. It is never too low.
type pooledRoom struct {
	shares costmodel.Shares
	known  bool
}

func (p *pooledRoom) take(request costmodel.Shares, tasks int32) {
	if p.known {
		addShares(p.shares, request, -float64(tasks)*(1-slack))
	}
}

func addShares(sum, shares costmodel.Shares, times float64) {
	for r, share := range shares {
		sum[r] += times * share
	}
}

func (e *Engine) pooledRoom() costmodel.Shares {
	if p := &e.pooled; !p.known {
		p.shares, p.known = e.sites.totalRoom(), true
	}
	return e.pooled.shares
}

// selectBatch makes demands of the units at the head of the agenda, for as long as there may
// be room for all. It returns none if the first must be solved alone.
func (e *Engine) selectBatch() []*unit {
	e.sites.refresh(e.cluster)
	e.resetDemands()
	units, search := e.agenda.units, e.sites.searchAll()
	asked, n := make(costmodel.Shares, len(e.sites.priced)), 0
	for full := false; n < min(len(units), e.agenda.width) && !full; n++ {
		u, start := units[n], len(e.demands)
		if u.kind == claimant || u.kind == group && (u.gang == nil || unsettled(u.classes) != nil || !e.mightStart(u)) {
			break
		}
		for _, class := range u.classes {
			if class.Placeable() && (search.finds(class) || class.Entangled()) {
				d := e.addDemand(class, int64(class.WaitingCount()))
				d.unit = int32(n)
				addShares(asked, d.task.Request, float64(d.waiting))
			} else {
				// It must make room before the less urgent take what is free.
				full = full || e.mayDisplace(u, class) && e.cluster.HoldsEmptied(class, 1) > 0
			}
		}
		if len(units) > 1 && !covers(e.pooledRoom(), asked) {
			if full = true; u.gang != nil {
				e.demands = e.demands[:start]
				break
			}
		}
	}
	if n == 1 && units[0].gang != nil {
		return nil
	}
	for i := range e.demands {
		if d := &e.demands[i]; int(d.unit) < n-1 || units[d.unit].gang != nil {
			d.urge()
		}
	}
	return units[:n]
}

// solveBatch places a batch, or else narrows the next.
func (e *Engine) solveBatch(batch []*unit) {
	e.prepare()
	e.place()
	e.repair()
	if fewer := e.firstLoser(batch); fewer < len(batch) {
		e.abandon()
		e.agenda.width = fewer
		return
	}
	e.commit()
	e.agenda.width = max(e.agenda.width, 2*len(batch))
	for _, u := range e.agenda.pop(len(batch)) {
		e.sleep(u)
	}
	for _, u := range batch {
		if u.priority == batch[len(batch)-1].priority { // the others have nobody to displace
			e.makeRoom(u)
		}
	}
}

// firstLoser returns how many units to try together instead, or all if the batch may stand.
func (e *Engine) firstLoser(batch []*unit) int {
	placed, waiting := make([]int64, len(batch)), make([]int64, len(batch))
	for i := range e.demands {
		d := &e.demands[i]
		placed[d.unit] += int64(d.class.WaitingCount()) - d.waiting
		waiting[d.unit] += d.waiting
	}
	last := len(batch) - 1
	for i, u := range batch {
		if u.gang != nil && placed[i] < int64(u.need()) || waiting[i] > 0 && u.priority > batch[last].priority {
			return min(i+1, last)
		}
	}
	return len(batch)
}

// solveAlone decides a unit that has claims, or that starts together.
func (e *Engine) solveAlone(u *unit) {
	e.agenda.width = max(e.agenda.width, 2)
	if u.kind == claimant {
		if started := e.redeem(u); u.gang == nil {
			e.rejoin(u)
			return
		} else if started {
			e.cluster.Wake(u.classes[0]) // for any members beyond those
			return
		}
	}
	e.startGroup(u)
	e.sleep(u)
	e.makeRoom(u)
}

// rejoin has a class whose claims were looked at compete like any other. Only it can turn
// its reservation to use by evicting.
func (e *Engine) rejoin(u *unit) {
	class := u.classes[0]
	search := e.sites.searchAll()
	if e.sites.refresh(e.cluster); class.ReservedCount() > 0 && !search.finds(class) && e.displaceFor(u, 1) {
		e.sleep(u)
		e.cluster.Wake(class)
		return
	}
	e.enrol(slices.DeleteFunc(u.classes, func(class *cluster.Class) bool { return class.WaitingCount() == 0 }))
}
