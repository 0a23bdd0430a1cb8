package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// displacer plans room for one unit at the cost of running tasks. A plan is tentative holdings,
// and the tasks that the ledger counts as gone for their sake.
type displacer struct {
	plan         uint64 // counts them
	plansInRound int
	policy       policy
	unit         *unit
	avoid        map[*cluster.Machine]bool
	lifted       []*cluster.Task
	prey         map[*cluster.Class]*prey
	herds        map[*cluster.Gang]*herd
	within       map[*cluster.Limit][]*cluster.Machine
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
	found := e.makePlan(goal, nil)
	if !found && goal > u.need() && slices.ContainsFunc(e.demands, func(d demand) bool { return d.ordered }) {
		// One task's victims may have undone what let an earlier one in. A lone task has no earlier one.
		found = e.makePlan(u.need(), nil)
	}
	if !found {
		return false
	}
	e.carryOut(e.rehouse())
	return true
}

func (e *Engine) beginPlan(u *unit, p policy, avoid map[*cluster.Machine]bool) {
	e.sites.refresh(e.cluster)
	x := &e.displacer
	x.plan++
	x.plansInRound++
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
	x.wanted = int64(goal)
	var seeding *seeding
	if tie := unsettled(u.classes); u.kind != crowd && goal > 1 && tie != nil && tie.Kind.Needs() {
		seeding = e.planSeeding(u, tie)
	}
	sowings := slices.Values([][]*cluster.Machine{nil})
	if seeding != nil {
		sowings = e.sowings(seeding)
	}
	tiers := e.tiers(u.gang != nil && goal < u.gang.WaitingCount())
	for seeds := range sowings {
		plan := func(tiers [][]int32) bool {
			x.lifted = x.lifted[:0]
			return (seeds == nil || e.sow(seeding, seeds)) && e.displaceTiers(tiers, goal)
		}
		if e.planTwice(tiers, goal, plan, func() bool { return pleases == nil || pleases() }) {
			return true
		}
		x.lifted = x.lifted[:0]
	}
	return false
}

// displaceTiers makes room for one size after another, and reports whether the result is a sound plan.
func (e *Engine) displaceTiers(tiers [][]int32, goal int) bool {
	x := &e.displacer
	for _, tier := range tiers {
		e.displaceTier(tier, goal, max(leastHosts, hostsPerPlan/len(tiers)/(1+x.plansInRound/plansInFull)))
	}
	e.spare()
	return e.tentative.tasks >= x.unit.need() && (!slices.ContainsFunc(x.lifted, e.orders) || e.replay())
}

// planTwice keeps the better of two plans if the first leaves tasks out: a size that went early
// may have taken the only machine of a later one, so in the second the losers go first.
func (e *Engine) planTwice(tiers [][]int32, goal int, plan func([][]int32) bool, pleases func() bool) bool {
	var second [][]int32
	firstWorth := int64(-1)
	kept := e.attempt(func() bool {
		sound := plan(tiers)
		if sound {
			firstWorth = e.tentative.worth
		}
		if e.tentative.tasks > 0 && e.tentative.tasks < goal {
			second = e.losersFirst(tiers)
		}
		return second == nil && sound && pleases()
	})
	if second == nil {
		return kept
	}
	return e.attempt(func() bool { return plan(second) && e.tentative.worth > firstWorth && pleases() }) ||
		firstWorth >= 0 && e.attempt(func() bool { return plan(tiers) && pleases() })
}

// losersFirst puts the tiers that still wait before the others. It returns nil if that is no change,
// or there are too many to try again.
func (e *Engine) losersFirst(tiers [][]int32) [][]int32 {
	var losers, winners [][]int32
	for _, tier := range tiers {
		if slices.ContainsFunc(tier, func(i int32) bool { return e.demands[i].waiting > 0 }) {
			losers = append(losers, tier)
		} else {
			winners = append(winners, tier)
		}
	}
	if losers = append(losers, winners...); len(tiers) > mostRetriedTiers || slices.EqualFunc(losers, tiers, slices.Equal) {
		return nil
	}
	return losers
}

// tiers divides the demands into those that one flow can serve: of one size, with no ties and no preferences.
// The largest go first, unless only some need to.
func (e *Engine) tiers(smallestFirst bool) (tiers [][]int32) {
	bySize := map[sketch][]int{}
	for i := range e.demands {
		d := &e.demands[i]
		plain := d.ties == nil && d.rules.Indifferent()
		at := slices.IndexFunc(bySize[d.sketch], func(tier int) bool {
			return plain && slices.Equal(d.class.Request, e.demands[tiers[tier][0]].class.Request)
		})
		if at >= 0 {
			tiers[bySize[d.sketch][at]] = append(tiers[bySize[d.sketch][at]], int32(i))
			continue
		}
		if plain {
			bySize[d.sketch] = append(bySize[d.sketch], len(tiers))
		}
		tiers = append(tiers, []int32{int32(i)})
	}
	if smallestFirst {
		slices.Reverse(tiers)
	}
	return tiers
}
