package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// misfit is a gang of equal members, tied only to each other, for which no domain has room.
type misfit struct {
	rules    *cluster.Rules
	topology *cluster.Topology
	request  cluster.Vector
	need     int
}

// misfitsKept bounds those that are remembered.
const misfitsKept = 32

// misfitOf returns the zero value for any other gang.
func misfitOf(u *unit) misfit {
	class := u.classes[0]
	if ties := class.Ties(); len(u.classes) == 1 && len(ties) == 1 && ties[0].Kind == cluster.Together && ties[0].Tally.Empty() {
		return misfit{class.Rules(), ties[0].Tally.Topology(), class.Request, u.need()}
	}
	return misfit{}
}

// followsFrom reports whether a gang is sure to fail where another has.
func (m misfit) followsFrom(failed misfit) bool {
	return m.rules == failed.rules && m.topology == failed.topology && m.need >= failed.need && m.request.Covers(failed.request)
}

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
	if u.kind != claimant && (!covers(e.pooledRoom(), asked) || slices.ContainsFunc(e.pooled.misfits, misfitOf(u).followsFrom)) {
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
// that is too few. It reports whether it did.
func (e *Engine) startGroup(u *unit) bool {
	claims := u.claims()
	if !e.attempt(func() bool {
		for _, claim := range claims {
			e.cluster.Lift(claim)
		}
		if e.sites.refresh(e.cluster); u.gang != nil && !e.mightStart(u) {
			return false
		}
		if e.placeGroup(u) || u.gang != nil && e.puzzle(u) {
			return true
		}
		if m := misfitOf(u); m.rules != nil && u.kind != claimant && len(e.pooled.misfits) < misfitsKept {
			e.pooled.misfits = append(e.pooled.misfits, m)
		}
		return false
	}) {
		e.tentative.reset()
		return false
	}
	for _, claim := range claims {
		e.cluster.DropClaim(claim)
	}
	e.commit()
	return true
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
	seeding := e.planSeeding(u, unsettled(u.classes))
	if seeding == nil {
		return e.attempt(fill)
	}
	var best []*cluster.Machine
	most := need - 1
	for seeds := range e.sowings(seeding) {
		if e.attempt(func() bool {
			enough := e.sow(seeding, seeds) && fill()
			if e.tentative.tasks > most {
				best, most = seeds, e.tentative.tasks
			}
			return enough && (!e.anyWaits() || !seeding.hard)
		}) {
			return true
		}
	}
	if best != nil && e.attempt(func() bool { return e.sow(seeding, best) && fill() }) {
		return true
	}
	e.tentative.reset()
	e.demandAll(u, (*cluster.Class).WaitingCount)
	return (u.gang == nil || !seeding.hard) && e.attempt(fill)
}
