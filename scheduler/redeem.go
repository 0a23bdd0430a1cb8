package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// redeem starts a unit's tasks in the room that it has claimed, as far as that is free, and drops
// the claims that have come to nothing. It reports whether any started.
func (e *Engine) redeem(u *unit) bool {
	claims := u.claims()
	if len(claims) == 0 {
		return false
	}
	e.sites.refresh(e.cluster)
	e.demandAll(u, (*cluster.Class).WaitingCount)
	demandOf := map[*cluster.Class]int32{}
	for i := range e.demands {
		demandOf[e.demands[i].class] = int32(i)
	}
	prospects := make([]cluster.Prospect, len(claims))
	started := e.attempt(func() bool {
		for _, claim := range claims {
			e.cluster.Lift(claim)
		}
		for i, claim := range claims {
			demand, placeable := demandOf[claim.Class()]
			if prospects[i] = cluster.Never; placeable && e.demands[demand].waiting == 0 {
				prospects[i] = cluster.Now
			} else if placeable {
				prospects[i] = e.redeemOne(claim, demand)
			}
		}
		e.sequence()
		return e.tentative.tasks >= u.need()
	})
	if started {
		e.spend(u, claims, demandOf)
		e.commit()
	}
	e.tentative.reset()
	e.dropSpoiled(u, claims, prospects)
	return started
}

func (e *Engine) redeemOne(claim *cluster.Task, demand int32) cluster.Prospect {
	prospect := e.cluster.Redeem(claim)
	switch prospect {
	case cluster.Now:
		e.adopt(demand, claim.Machine())
	case cluster.Later:
		e.cluster.PutBack(claim) // so that the next does not count on the same room
	case cluster.Never:
	}
	return prospect
}

// placeOwn places up to so many of a class's tasks wherever its own claims alone are in the way,
// or nothing is. It reports whether any started.
func (e *Engine) placeOwn(u *unit, tasks int) bool {
	claims := u.claims()
	for _, claim := range claims {
		e.cluster.Lift(claim)
	}
	e.sites.refresh(e.cluster)
	e.demandAll(u, func(*cluster.Class) int { return tasks })
	e.place()
	for _, claim := range claims {
		e.cluster.PutBack(claim)
	}
	started := e.tentative.tasks > 0
	e.commit()
	return started
}

// spend drops a lifted claim for each tentative task, and puts the others back.
func (e *Engine) spend(u *unit, claims []*cluster.Task, demandOf map[*cluster.Class]int32) {
	held := map[placement]int32{}
	for _, m := range e.tentative.machines {
		for _, h := range e.tentative.on(m) {
			held[placement{machine: m, demand: h.demand}] += h.tasks
		}
	}
	for _, claim := range claims {
		at := placement{machine: claim.Machine(), demand: demandOf[claim.Class()]}
		if held[at]--; held[at] >= 0 || u.gang != nil && claim.State() == cluster.Reserved {
			e.cluster.DropClaim(claim)
		} else if claim.Lifted() {
			e.cluster.PutBack(claim)
		}
	}
}

// dropSpoiled drops the claims that will never be of use, so that their tasks can look again. A promise
// made in this round is left for the next, or the two might take turns for ever.
func (e *Engine) dropSpoiled(u *unit, claims []*cluster.Task, prospects []cluster.Prospect) {
	good := 0
	for i, claim := range claims {
		if claim.Machine() != nil && prospects[i] != cluster.Never {
			good++
		}
	}
	broken := u.gang != nil && u.gang.WaitingCount() > 0 && good < u.need()
	stalled := !slices.Contains(prospects, cluster.Later)
	for i, claim := range claims {
		switch {
		case claim.Machine() == nil || claim.State() != cluster.Reserved && e.cluster.Fresh(claim):
		case broken || prospects[i] == cluster.Never:
			e.cluster.DropClaim(claim)
		case stalled && claim.State() == cluster.Promised:
			e.agenda.stalled = append(e.agenda.stalled, claim)
		}
	}
}

// dropStalled drops the promises whose room is free but that nothing in the round has let their
// tasks use. It reports whether there were any.
func (e *Engine) dropStalled() bool {
	stalled := e.agenda.stalled
	e.agenda.stalled = nil
	for _, claim := range stalled {
		e.cluster.DropClaim(claim)
	}
	return len(stalled) > 0
}
