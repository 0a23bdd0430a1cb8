package scheduler

import (
	"math"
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
	// misfits are gangs that no domain has had room for since.
	misfits []misfit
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
		*p = pooledRoom{shares: e.sites.totalRoom(), known: true}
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
		e.demands = slices.Grow(e.demands, len(u.classes))
		for _, class := range u.classes {
			if class.Placeable() && (search.finds(class) || class.Entangled()) {
				d := e.addDemand(class, int64(class.WaitingCount()))
				d.unit, d.mayBide = int32(n), u.gang == nil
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
		d := &e.demands[i]
		// A task that will not evict has only free room to hope for.
		if u := units[d.unit]; int(d.unit) < n-1 || u.gang != nil || n == 1 && d.class.Policy().NeverPreempts && e.mayEvict(u) {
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
	if len(batch) == 1 {
		e.favourThePicky(batch[0])
	}
	placed := e.tentative.tasks > 0
	e.commit()
	e.agenda.width = max(e.agenda.width, 2*len(batch))
	for _, u := range e.agenda.pop(len(batch)) {
		e.sleep(u)
	}
	for _, u := range batch {
		// The more urgent have nobody to displace.
		if u.priority == batch[len(batch)-1].priority && (!placed || !e.givesWay(u)) {
			e.makeRoom(u)
		}
	}
}

// givesWay puts a unit that would evict behind any more urgent one that the batch has woken, which
// might take the room and so waste the victims. It reports whether there was one.
func (e *Engine) givesWay(u *unit) bool {
	if len(u.classes) == 0 || !e.mayEvict(u) || !e.cluster.StirringAbove(u.priority) {
		return false
	}
	for _, class := range u.classes {
		e.cluster.Wake(class)
	}
	return true
}

// firstLoser returns how many units to try together instead, or all if the batch may stand.
func (e *Engine) firstLoser(batch []*unit) int {
	placed, waiting := make([]int64, len(batch)), make([]int64, len(batch))
	for i := range e.demands {
		d := &e.demands[i]
		placed[d.unit] += int64(d.class.WaitingCount()) - d.waiting - d.biding
		waiting[d.unit] += d.waiting + d.biding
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
	starving := e.reserver.takeNominee(u) || u.reserved() // it asks again at once if that has spoiled
	if u.kind == claimant && u.gang == nil {
		e.solveClaimant(u, starving)
		return
	}
	if u.kind == claimant && e.redeem(u) {
		e.cluster.Wake(u.classes[0]) // for any members beyond those
		return
	}
	started := e.startGroup(u)
	e.sleep(u)
	if !e.makeRoom(u) && starving && !started && len(u.classes) > 0 {
		e.reserveFor(u)
	}
}

// solveClaimant gives the tasks of a class that have claims, or its oldest if that starves, the
// first turn. The rest compete like any others.
func (e *Engine) solveClaimant(u *unit, starving bool) {
	class := u.classes[0]
	started := e.redeem(u)
	e.agenda.rejoined[class] = len(e.result.Deltas)
	if tasks := class.PromisedCount() + class.ReservedCount(); tasks > 0 || starving && !started {
		started = e.placeOwn(u, max(tasks, 1)) || started
	}
	if starving && !started {
		e.reserveFor(u)
	}
	// Only it can count on its reservation when it evicts.
	if class.ReservedCount() > 0 && e.displaceFor(u, 1) {
		e.sleep(u)
		e.cluster.Wake(class)
	} else if class.WaitingCount() > 0 {
		e.enrol(u.classes)
	}
}

// favourThePicky shares out free room again, when equal tasks that may evict did not all find
// some. It should go to those that would have no victims, and only the flow for victims knows who
// they are.
func (e *Engine) favourThePicky(u *unit) {
	if len(u.classes) == 1 || e.tentative.tasks == 0 || !e.mayEvict(u) || !e.anyWaits() || slices.ContainsFunc(u.classes, func(class *cluster.Class) bool {
		plain := class.Ties() == nil && class.Rules().Indifferent() && len(class.Profile().Inputs) == 0
		return !plain || class.Policy().NeverPreempts || class.PromisedCount() > 0 || !slices.Equal(class.Request, u.classes[0].Request)
	}) {
		return
	}
	e.abandon()
	e.demandAll(u, (*cluster.Class).WaitingCount)
	e.beginPlan(u, evicting, nil)
	tier, inFreeRoom := e.tiers(false)[0], make([]int64, len(e.demands))
	e.beginPass(tier, math.MaxInt32)
	for _, s := range e.chooseSteps(tier, e.gatherSteps(tier, hostsPerPlan)) {
		if s.key == 0 {
			inFreeRoom[s.demand] += int64(s.tasks)
		}
	}
	e.endPlan()
	for i, tasks := range inFreeRoom {
		e.demands[i].waiting = tasks
	}
	e.place()
	for i, tasks := range inFreeRoom {
		e.demands[i].waiting += int64(e.demands[i].class.WaitingCount()) - tasks
	}
	e.place()
}
