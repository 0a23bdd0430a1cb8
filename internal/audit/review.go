package audit

import (
	"slices"

	"github.com/sluice-scheduler/sluice/scheduler"
)

// Review is [Checker.Round], followed, if that finds nothing, by the promises about
// the round as a whole: nothing that fits waits, priority holds, no victim could be
// spared, claims are justified and respected, and room is reserved for the starving.
func (c *Checker) Review(deltas []scheduler.Delta, claims []scheduler.Claim) []Violation {
	r := review{before: c.clone(), after: c, deltas: deltas}
	if found := c.Round(deltas, claims); found != nil {
		return found
	}
	return slices.Concat(
		c.LeftWaiting(), r.passedOver(),
		r.needlessVictims(), r.evictedAgain(),
		r.claimsTaken(), r.futileClaims(), r.reservations(),
	)
}

// review is a round whose deltas are each allowed, with the cluster at either end of it.
type review struct {
	before, after *Checker
	deltas        []scheduler.Delta
}

// named returns the task of each delta of these kinds, as it is after the round.
func (r *review) named(kinds ...scheduler.DeltaKind) []*task {
	var tasks []*task
	for _, d := range r.deltas {
		if slices.Contains(kinds, d.Kind) {
			tasks = append(tasks, r.after.tasks[d.Task])
		}
	}
	return tasks
}

// touched reports whether a delta names the task or a member of its gang.
func (r *review) touched(t *task) bool {
	return slices.ContainsFunc(r.deltas, func(d scheduler.Delta) bool { return together(t, r.after.tasks[d.Task]) })
}

// everyClaim returns the claims that may have stood at some point in the round.
func (r *review) everyClaim() []claim {
	ended := filter(r.before.claims(), func(k claim) bool { return r.after.tasks[k.Task].claim != k.Claim })
	return append(ended, r.after.claims()...)
}

// hidesClaims reports whether room may have been reserved and used within the round,
// which neither its deltas nor its claims would show.
func (r *review) hidesClaims() bool {
	return slices.ContainsFunc(r.named(scheduler.Place), func(t *task) bool {
		return slices.ContainsFunc(r.before.tasks[t.id].fellows(), r.before.starves)
	})
}

// passedOver finds the tasks, in no gang, that would fit without the round's less
// urgent placements. It cannot tell in a round that evicts or moves, since the room
// may have come too late, nor for a task whose rules count one that was placed.
func (r *review) passedOver() []Violation {
	if len(r.named(scheduler.Preempt, scheduler.Migrate)) > 0 || r.hidesClaims() {
		return nil
	}
	c, placed := r.after, r.named(scheduler.Place)
	_, release := c.charge(r.everyClaim())
	defer release()
	machines := c.present()
	var found []Violation
	for _, t := range c.tasksWhere((*task).waits) {
		lesser := filter(placed, func(p *task) bool { return p.spec.Policy.Priority < t.spec.Policy.Priority })
		if len(lesser) == 0 || t.gang != nil || slices.ContainsFunc(placed, t.dependsOn) {
			continue
		}
		restore := c.setAside(lesser...)
		if at := slices.IndexFunc(machines, func(m *machine) bool { return (!c.bides(t) || t.isHome(m)) && c.fits(t, m) }); at >= 0 {
			found = append(found, Violation{Rule: PassedOver, Task: t.id, Machine: machines[at].spec.ID})
		}
		restore()
	}
	return found
}
