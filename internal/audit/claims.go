package audit

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

type claim struct {
	scheduler.Claim
	owner *task
}

func (k claim) breaks(rule Rule) Violation {
	return Violation{Rule: rule, Task: k.Task, Machine: k.Machine}
}

func (t *task) hasClaim() bool { return t.claim.Machine != "" }

// claims returns those that the last round left, in order of task.
func (c *Checker) claims() []claim {
	var claims []claim
	for _, t := range c.tasksWhere((*task).hasClaim) {
		claims = append(claims, claim{t.claim, t})
	}
	return claims
}

// setClaims replaces the claims, and leaves out those that make no sense.
func (c *Checker) setClaims(claims []scheduler.Claim) []Violation {
	anyLeaves := false
	for _, t := range c.tasks {
		t.claim, anyLeaves = scheduler.Claim{}, anyLeaves || t.leaves()
	}
	var found []Violation
	for _, k := range claims {
		if rule := c.objectToClaim(k, anyLeaves); rule != None {
			found = append(found, claim{Claim: k}.breaks(rule))
		} else {
			c.tasks[k.Task].claim = k
		}
	}
	return found
}

func (c *Checker) objectToClaim(k scheduler.Claim, anyLeaves bool) Rule {
	t, m := c.tasks[k.Task], c.machines[k.Machine]
	switch {
	case t == nil:
		return UnknownTask
	case m == nil:
		return UnknownMachine
	case t.hasClaim():
		return BadClaim
	case k.Kind == cluster.Kept && t.movedTo == k.Machine:
		return None
	case !t.waits() || k.Kind != cluster.Reserved && (k.Kind != cluster.Promised || !anyLeaves):
		return BadClaim
	case m.removed || !Eligible(&t.spec, &m.spec):
		return FutileClaim
	}
	return None
}

// outranks reports whether a task could evict another, and so may take the room held for it.
func (c *Checker) outranks(t, owner *task) bool {
	priority, _ := owner.rank()
	return !c.options.NoPreemption && !t.spec.Policy.NeverPreempts && !owner.spec.Policy.Protected &&
		t.spec.Policy.Priority > priority
}

// meantFor reports whether a claim's room may be for the task: its owner, a member of
// the same gang, or one that is equal to the owner.
func (k claim) meantFor(t *task) bool { return together(k.owner, t) || alike(k.owner, t) }

// alike reports whether a scheduler may treat two tasks as equal. Its equals can differ
// in ways that no rule looks at, so only requests and policies are compared.
func alike(a, b *task) bool {
	within := func(some, others cluster.Resources) bool {
		for name, amount := range some {
			if amount > others[name] {
				return false
			}
		}
		return true
	}
	return a.spec.Policy == b.spec.Policy && within(a.spec.Request, b.spec.Request) && within(b.spec.Request, a.spec.Request)
}

// stood reports whether a claim lasted through the round: it is there at both ends, and
// nothing gave the scheduler cause to drop it and make it anew.
func (r *review) stood(k claim) bool {
	t := r.before.tasks[k.Task]
	if k.Kind == cluster.Reserved && r.mayHaveLapsed(k) {
		return false
	}
	return t.claim == k.Claim && r.after.tasks[k.Task].claim == k.Claim && (k.Kind == cluster.Kept || !r.touched(t)) &&
		!t.changed && (t.gang == nil || !t.gang.changed) && !r.before.machines[k.Machine].changed
}

// mayHaveLapsed reports whether a reservation could have been absent for part of the round: under
// review, used by an equal, lost with another member's, or given up to a more urgent one.
func (r *review) mayHaveLapsed(k claim) bool {
	changed := func(other claim) bool {
		concerns := together(k.owner, other.owner) || other.owner.spec.Policy.Priority > k.owner.spec.Policy.Priority
		return concerns && r.before.tasks[other.Task].claim != r.after.tasks[other.Task].claim
	}
	gangMoved := k.owner.gang != nil && r.before.news == upheaval
	return r.before.timePassed || r.hidesClaims() || gangMoved ||
		slices.ContainsFunc(r.named(scheduler.Place), k.meantFor) || slices.ContainsFunc(r.everyClaim(), changed)
}

// isNew reports whether the round gave the task a claim of a kind that it lacked.
func (r *review) isNew(k claim) bool {
	t := r.before.tasks[k.Task]
	return !t.hasClaim() || t.claim.Kind != k.Kind
}

// claimsTaken finds the placements and moves that leave too little for a standing claim
// which they may not take. Claims may overdraw a machine, so a task that starts in the
// room held for it takes nobody else's.
func (r *review) claimsTaken() []Violation {
	held := r.before.claims()
	standing := filter(held, r.stood)
	if len(standing) == 0 {
		return nil
	}
	c := r.before.clone()
	var found []Violation
	for _, d := range r.deltas {
		t := c.tasks[d.Task]
		ownRoom := slices.ContainsFunc(held, func(k claim) bool { return k.Machine == d.Machine && k.meantFor(t) })
		barred := filter(standing, func(k claim) bool { return !k.meantFor(t) && !c.outranks(t, k.owner) })
		if takesRoom(d) && !ownRoom && !c.onceLeft(t, barred, func() bool { return c.hasRoom(t, c.machines[d.Machine]) }) {
			found = append(found, Violation{Rule: ClaimTaken, Task: d.Task, Machine: d.Machine})
		}
		c.apply(d)
	}
	return found
}

// futileClaims finds new claims on the room that leaving tasks will free, or on a moved
// task's destination, that their owners could not use once those tasks are gone.
func (r *review) futileClaims() []Violation {
	c, claims := r.after, r.after.claims()
	var found []Violation
	for _, k := range claims {
		if k.Kind == cluster.Reserved || !r.isNew(k) {
			continue
		}
		t := k.owner
		rivals := filter(claims, func(other claim) bool {
			// Reservations are left out: they are made whether or not there is room.
			certain := other.Kind != cluster.Reserved && (r.stood(other) || r.isNew(other))
			return certain && other.Task != k.Task && !c.outranks(t, other.owner) && !c.outranks(other.owner, t)
		})
		mayTake := func(p *task) bool { return c.outranks(p, t) || k.Kind == cluster.Kept && k.meantFor(p) }
		restore := c.setAside(filter(r.named(scheduler.Place, scheduler.Migrate), mayTake)...)
		usable := c.onceLeft(t, rivals, func() bool { return c.hasRoom(t, c.machines[k.Machine]) })
		if restore(); !usable {
			found = append(found, k.breaks(FutileClaim))
		}
	}
	return found
}
