package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// mightStart is a quick test of whether there is free room for enough of a gang.
func (e *Engine) mightStart(u *unit) bool {
	need := int64(u.need())
	// The members that start ask for at least the least of each resource, or all for all.
	var asked costmodel.Shares
	for _, class := range u.classes {
		request := e.sites.appendShares(nil, class.Request)
		switch {
		case need == int64(u.gang.WaitingCount()):
			asked = append(asked, make(costmodel.Shares, len(request)-len(asked))...)
			addShares(asked, request, float64(class.WaitingCount()))
		case asked == nil:
			asked = make(costmodel.Shares, len(request))
			addShares(asked, request, float64(need))
		default:
			for r, share := range request {
				asked[r] = min(asked[r], share*float64(need))
			}
		}
	}
	if u.kind != claimant && !covers(e.pooledRoom(), asked) {
		return false
	}
	search := e.sites.searchAll()
	for _, class := range u.classes {
		left := int64(class.WaitingCount())
		for s := range search.roomFor(class) {
			n := min(left, s.machines*s.group.Holds(class.Request))
			if left, need = left-n, need-n; left == 0 || need <= 0 {
				break
			}
		}
	}
	return need <= 0
}

// startGroup starts as many of a group as it can in free room and its own claims, or none if
// that is too few.
func (e *Engine) startGroup(u *unit) {
	claims := u.claims()
	if !e.attempt(func() bool {
		for _, claim := range claims {
			e.cluster.Lift(claim)
		}
		if e.sites.refresh(e.cluster); u.gang != nil && !e.mightStart(u) {
			return false
		}
		return e.placeGroup(u) || u.gang != nil && e.puzzle(u)
	}) {
		e.tentative.reset()
		return
	}
	for _, claim := range claims {
		e.cluster.DropClaim(claim)
	}
	e.commit()
}

func (u *unit) claims() (claims []*cluster.Task) {
	for _, class := range u.classes {
		claims = append(claims, class.Claims()...)
	}
	return claims
}

// placeGroup tries the most promising domains until one holds all of a group. Failing that it
// takes the one that holds most.
func (e *Engine) placeGroup(u *unit) bool {
	e.demandAll(u, (*cluster.Class).WaitingCount)
	need := u.need()
	fill := func() bool {
		e.place()
		e.repair()
		return e.tentative.tasks >= need
	}
	seeding := e.planSeeding(u)
	if seeding == nil {
		return e.attempt(fill)
	}
	var best *cluster.Machine
	most := need - 1
	for _, m := range seeding.machines {
		if e.attempt(func() bool {
			enough := e.sow(seeding, m) && fill()
			if e.tentative.tasks > most {
				best, most = m, e.tentative.tasks
			}
			return enough && (!e.anyWaits() || len(seeding.machines) == 1)
		}) {
			return true
		}
	}
	if best != nil && e.attempt(func() bool { return e.sow(seeding, best) && fill() }) {
		return true
	}
	e.demandAll(u, (*cluster.Class).WaitingCount)
	return u.gang == nil && e.attempt(fill)
}

// unsettled returns a tally that the classes need or like to be near, and that counts nobody
// yet. Of several it takes a hard one, and then the one with the smallest domains.
func unsettled(classes []*cluster.Class) *cluster.Tie {
	var best *cluster.Tie
	for _, class := range classes {
		ties := class.Ties()
		for i := range ties {
			tie := &ties[i]
			if !tie.Kind.Needs() && tie.Weight <= 0 || !tie.Tally.Empty() {
				continue
			}
			if best == nil || tie.Kind.Needs() && !best.Kind.Needs() ||
				tie.Kind.Needs() == best.Kind.Needs() && tie.Tally.Topology().Size() > best.Tally.Topology().Size() {
				best = tie
			}
		}
	}
	return best
}

// huddles makes a group of the classes that want to be near the same tasks, of which none is
// placed, together with those tasks. It returns the other classes too.
func huddles(classes []*cluster.Class) (units []*unit, others []*cluster.Class) {
	type key struct {
		tally    *cluster.Tally
		priority int64
	}
	byKey, home := map[key]*unit{}, map[*cluster.Class]*unit{}
	founded := map[*unit]bool{} // whether one of its classes counts in its tally
	for _, hard := range []bool{true, false} {
		for i, class := range classes {
			tie := unsettled(classes[i : i+1])
			if class.Ties() != nil && home[class] != nil || !class.Placeable() {
				continue
			}
			k := key{priority: class.Policy().Priority}
			if tie != nil && tie.Kind.Needs() == hard {
				if k.tally = tie.Tally; byKey[k] == nil {
					byKey[k] = &unit{kind: group, priority: k.priority, arrival: class.Oldest().Arrival()}
					units = append(units, byKey[k])
				}
				home[class], founded[byKey[k]] = byKey[k], founded[byKey[k]] || tie.Self
			}
		}
		for _, class := range classes {
			for _, tally := range class.Tallies() {
				if u := byKey[key{tally, class.Policy().Priority}]; u != nil && !founded[u] && home[class] == nil {
					home[class], founded[u] = u, true
				}
			}
		}
	}
	if units == nil {
		return nil, classes
	}
	for _, class := range classes {
		if u := home[class]; founded[u] {
			u.classes, u.arrival = append(u.classes, class), min(u.arrival, class.Oldest().Arrival())
		} else {
			others = append(others, class)
		}
	}
	return slices.DeleteFunc(units, func(u *unit) bool {
		alone := len(u.classes) == 1 && u.classes[0].WaitingCount() == 1
		if alone {
			others = append(others, u.classes[0])
		}
		return alone || len(u.classes) == 0
	}), others
}
