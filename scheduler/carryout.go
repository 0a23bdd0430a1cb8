package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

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
