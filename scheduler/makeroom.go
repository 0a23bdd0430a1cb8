package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// displacer plans room for one unit at the cost of running tasks. A plan is tentative holdings,
// and the tasks that the ledger counts as gone for their sake.
type displacer struct {
	plan   uint64 // counts them
	policy policy
	unit   *unit
	avoid  map[*cluster.Machine]bool
	lifted []*cluster.Task
	prey   map[*cluster.Class]*prey
	herds  map[*cluster.Gang]*herd
	within map[*cluster.Limit][]*cluster.Machine
	// anywhere answers for the tasks that might move.
	anywhere search

	// These last for one size of task.
	search                uint64
	wanted                int64
	freed                 []*cluster.Machine // by gangs that went whole
	barring               map[fileKey]obstacles
	hosts, ranks, scratch []ranked
	steps                 []step
	lifts                 int
	picker                picker
	room                  cluster.Vector
}

// mostRetriedTiers bounds the sizes for which a plan that left some out is made again.
const mostRetriedTiers = 16

// mayDisplace reports whether there might be anyone that a class of a unit can displace.
func (e *Engine) mayDisplace(u *unit, class *cluster.Class) bool {
	return !class.Policy().NeverPreempts && class.Placeable() && (e.mover.budget > 0 || e.mayEvict(u))
}

func (e *Engine) mayEvict(u *unit) bool { return e.preempts && e.cluster.LevelsBelow(u.priority) > 0 }

// makeRoom moves or evicts running tasks for those of a unit that are left waiting. It reports
// whether they have got room, now or by an earlier promise.
func (e *Engine) makeRoom(u *unit) bool {
	idle := func(class *cluster.Class) bool {
		return !e.mayDisplace(u, class) || class.PromisedCount() >= class.WaitingCount()
	}
	switch {
	case u.gang == nil:
		u.classes = slices.DeleteFunc(u.classes, idle)
	case u.promised():
		return true
	case slices.ContainsFunc(u.classes, func(class *cluster.Class) bool { return class.Policy().NeverPreempts }):
		return false
	}
	goal := 0
	for _, class := range u.classes {
		goal += class.WaitingCount() - class.PromisedCount()
	}
	if goal > 0 && u.gang != nil && u.need() > 1 {
		goal = u.need() // the others ask for themselves once it runs
	}
	if goal == 0 || !e.displaceFor(u, goal) {
		return false
	}
	for _, class := range u.classes {
		e.cluster.Wake(class)
	}
	return true
}

// displaceFor makes room for up to so many of a unit's tasks, and reports whether it did for any.
func (e *Engine) displaceFor(u *unit, goal int) bool {
	if u.classes[0].Policy().NeverPreempts {
		return false
	}
	if e.moveFor(u) {
		return true
	}
	if !e.mayEvict(u) {
		return false
	}
	defer e.endPlan()
	e.beginPlan(u, evicting, nil)
	// Victims can undo what let earlier tasks in. For one task they cannot.
	if !e.makePlan(goal, nil) && (goal == u.need() || !slices.ContainsFunc(e.demands, func(d demand) bool { return d.ordered }) || !e.makePlan(u.need(), nil)) {
		return false
	}
	e.carryOut(e.rehouse())
	return true
}

func (e *Engine) beginPlan(u *unit, p policy, avoid map[*cluster.Machine]bool) {
	e.sites.refresh(e.cluster)
	x := &e.displacer
	x.plan++
	x.search++
	x.policy, x.unit, x.avoid, x.anywhere = p, u, avoid, e.sites.searchAll()
}

func (e *Engine) endPlan() {
	x := &e.displacer
	clear(x.lifted)
	clear(x.prey)
	clear(x.herds)
	clear(x.within)
	clear(x.barring)
	x.policy, x.unit, x.lifted = nobody, nil, x.lifted[:0]
	e.tentative.reset()
}

// makePlan finds room for up to so many tasks. It leaves nothing behind unless that is enough for
// the unit and pleases the caller.
func (e *Engine) makePlan(goal int, pleases func() bool) bool {
	x, u := &e.displacer, e.displacer.unit
	e.tentative.reset()
	e.demandAll(u, func(class *cluster.Class) int { return class.WaitingCount() - class.PromisedCount() })
	seeds := []*cluster.Machine{nil}
	x.wanted = int64(goal)
	seeding := (*seeding)(nil)
	if tie := unsettled(u.classes); u.kind != crowd && goal > 1 && tie != nil && tie.Kind.Needs() {
		if seeding = e.planSeeding(u, tie); seeding != nil {
			seeds = seeding.machines
		}
	}
	tiers := e.tiers(u.gang != nil && goal < u.gang.WaitingCount())
	plan := func(seed *cluster.Machine) bool {
		x.lifted = x.lifted[:0]
		if seed != nil && !e.sow(seeding, seed) {
			return false
		}
		for _, tier := range tiers {
			e.displaceTier(tier, goal, max(leastHosts, hostsPerPlan/len(tiers)))
		}
		e.spare()
		return e.tentative.tasks >= u.need() && (!slices.ContainsFunc(x.lifted, e.orders) || e.replay())
	}
	for _, seed := range seeds {
		if e.planTwice(tiers, goal, func() bool { return plan(seed) }, pleases) {
			return true
		}
	}
	x.lifted = x.lifted[:0]
	return false
}

// planTwice keeps the better of two plans if the first leaves tasks out: a size that went early
// may have taken the only machine of a later one, so in the second the losers go first.
func (e *Engine) planTwice(tiers [][]int32, goal int, plan, pleases func() bool) bool {
	final := func(ok bool) bool { return ok && (pleases == nil || pleases()) }
	first, retry := slices.Clone(tiers), false
	worth := int64(0)
	if e.attempt(func() bool {
		ok := plan()
		if ok {
			worth = e.tentative.worth
		}
		if e.tentative.tasks > 0 && e.tentative.tasks < goal && len(tiers) <= mostRetriedTiers {
			lost := func(tier []int32) bool {
				return slices.ContainsFunc(tier, func(i int32) bool { return e.demands[i].waiting > 0 })
			}
			losers := slices.DeleteFunc(slices.Clone(first), func(tier []int32) bool { return !lost(tier) })
			copy(tiers, append(losers, slices.DeleteFunc(slices.Clone(first), lost)...))
			retry = !slices.EqualFunc(tiers, first, slices.Equal)
		}
		return !retry && final(ok)
	}) {
		return true
	}
	if !retry {
		return false
	}
	if e.attempt(func() bool { return final(plan() && e.tentative.worth > worth) }) {
		return true
	}
	copy(tiers, first)
	return worth > 0 && e.attempt(func() bool { return final(plan()) })
}

// tiers divides the demands into those that one flow can serve: of one size, and with no ties.
// The largest go first, unless only some need to.
func (e *Engine) tiers(smallestFirst bool) (tiers [][]int32) {
	bySize := map[sketch][]int{}
	for i := range e.demands {
		d := &e.demands[i]
		at := slices.IndexFunc(bySize[d.sketch], func(tier int) bool {
			return d.ties == nil && slices.Equal(d.class.Request, e.demands[tiers[tier][0]].class.Request)
		})
		if at >= 0 {
			tiers[bySize[d.sketch][at]] = append(tiers[bySize[d.sketch][at]], int32(i))
			continue
		}
		if d.ties == nil {
			bySize[d.sketch] = append(bySize[d.sketch], len(tiers))
		}
		tiers = append(tiers, []int32{int32(i)})
	}
	if smallestFirst {
		slices.Reverse(tiers)
	}
	return tiers
}

// carryOut applies a plan. If all its victims stop at once its tasks start, and otherwise
// their room is promised.
func (e *Engine) carryOut(moves map[*cluster.Task]*cluster.Machine) {
	x, stats := &e.displacer, &e.result.Stats
	e.result.Deltas = slices.Grow(e.result.Deltas, len(x.lifted)+e.tentative.tasks)
	atOnce := true
	for _, t := range x.lifted {
		if m := moves[t]; m != nil {
			e.move(t, m)
		}
		atOnce = atOnce && (t.State().IsClaim() || t.State() == cluster.Running && !t.Class().Policy().Lingers)
	}
	for _, t := range x.lifted {
		switch {
		case moves[t] != nil:
		case t.State() == cluster.Promised || t.State() == cluster.Kept:
			e.cluster.DropClaim(t)
		case t.State() == cluster.Running:
			e.tell(Preempt, t)
			e.cluster.Evict(t)
			e.reserver.notice(t)
			stats.Preempted++
		case t.Lifted(): // it is leaving, or a reservation that now waits for the newcomer too
			e.cluster.PutBack(t)
		}
	}
	if e.pooled.known = false; atOnce {
		e.dropGangClaims(x.unit)
		e.commit()
	} else {
		e.claim(cluster.Promised)
	}
}

func (e *Engine) dropGangClaims(u *unit) {
	if u.gang != nil {
		for _, claim := range u.claims() {
			e.cluster.DropClaim(claim)
		}
	}
}

// claim turns the tentative tasks into claims, in place of any reservation that they had.
func (e *Engine) claim(kind cluster.State) {
	for _, claim := range e.displacer.unit.claims() {
		if claim.State() == cluster.Reserved && (claim.Class().Gang() != nil || e.holdsAny(claim.Class())) {
			e.cluster.DropClaim(claim)
		}
	}
	for _, m := range e.tentative.machines {
		for _, h := range e.tentative.on(m) {
			for class, n := e.demands[h.demand].class, h.tasks; n > 0; n-- {
				e.cluster.Unconfirm(class, m)
				e.cluster.Claim(class, m, kind)
			}
		}
	}
	e.tentative.reset()
}

func (e *Engine) holdsAny(class *cluster.Class) bool {
	return slices.ContainsFunc(e.tentative.holdings, func(h holding) bool { return h.tasks > 0 && e.demands[h.demand].class == class })
}
