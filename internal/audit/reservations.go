package audit

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// mostReservations is how many priorities may have room reserved at once.
const mostReservations = 8

// reservations checks that reserved room is for those whose turn it is and who could use
// it, and that a starving task does not go without while nobody holds any room.
func (r *review) reservations() []Violation {
	c, claims := r.after, r.after.claims()
	starving := c.tasksWhere(c.starves)
	deserving := r.deserving(starving)
	if len(claims) == 0 && len(deserving) > 0 {
		return []Violation{{Rule: Starving, Task: deserving[0].id}}
	}
	reserved := filter(claims, func(k claim) bool { return k.Kind == cluster.Reserved })
	holders := map[int64][]*task{} // by priority
	var found []Violation
	for _, k := range reserved {
		party := k.owner.fellows()
		priority, _ := k.owner.rank()
		if slices.Contains(holders[priority], k.owner) {
			continue // it was judged with its gang
		}
		goesFirst := func(t *task) bool { return t.spec.Policy.Priority == priority && t.arrival < k.owner.seniority() }
		switch {
		case !slices.ContainsFunc(starving, k.meantFor):
			found = append(found, k.breaks(NotStarving))
		case !c.fitsEmptied(filter(reserved, func(each claim) bool { return slices.Contains(party, each.owner) })):
			found = append(found, k.breaks(FutileClaim))
		case holders[priority] != nil || len(holders) >= mostReservations || r.isNew(k) && !r.inherited(k) && slices.ContainsFunc(deserving, goesFirst):
			found = append(found, k.breaks(ReservedOutOfTurn))
		}
		holders[priority] = party
	}
	return found
}

// inherited reports whether a reservation may have passed to its owner from a younger equal.
func (r *review) inherited(k claim) bool {
	return slices.ContainsFunc(r.before.claims(), func(old claim) bool { return old.Kind == cluster.Reserved && alike(old.owner, k.owner) })
}

func (c *Checker) starves(t *task) bool {
	return t.waits() && c.options.ReserveAfter > 0 && c.waitingTime(t) >= c.options.ReserveAfter
}

// seniority is the arrival of the task, or of the oldest member of its gang.
func (t *task) seniority() int {
	arrival := t.arrival
	if t.gang != nil {
		for _, members := range []map[*task]bool{t.gang.waiting, t.gang.running} {
			for member := range members {
				arrival = min(arrival, member.arrival)
			}
		}
	}
	return arrival
}

// deserving returns the tasks that starved all round, hold no claim, and beyond doubt
// could fit an emptied cluster, even beside the claims that are not their rivals. Equals
// start in order of arrival, so a task is left out while an older one like it holds a
// claim or has yet to starve, or one like it was promised room.
func (r *review) deserving(starving []*task) []*task {
	if len(starving) == 0 {
		return nil
	}
	empty, claims := r.after.emptied(), r.everyClaim()
	machines := empty.present()
	var patient []*task
	for _, c := range []*Checker{r.before, r.after} {
		patient = append(patient, c.tasksWhere(func(t *task) bool { return t.waits() && (t.hasClaim() || !c.starves(t)) })...)
	}
	return filter(starving, func(t *task) bool {
		ahead := func(other *task) bool { return other.arrival < t.arrival && alike(other, t) }
		claimed := slices.ContainsFunc(claims, func(k claim) bool { return k.Kind == cluster.Promised && alike(k.owner, t) })
		if claimed || t.gang != nil || t.dependent() || t.hasClaim() || r.touched(t) || slices.ContainsFunc(patient, ahead) {
			return false
		}
		_, release := empty.charge(filter(claims, func(k claim) bool {
			priority, _ := k.owner.rank()
			return k.Kind != cluster.Reserved || priority != t.spec.Policy.Priority
		}))
		defer release()
		return slices.ContainsFunc(machines, func(m *machine) bool { return empty.hasRoom(t, m) })
	})
}

// fitsEmptied reports whether the claims of one task or gang are enough for it to
// start, and would fit together if nothing else ran.
func (c *Checker) fitsEmptied(claims []claim) bool {
	if t := claims[0].owner; !t.lone() {
		if needed, enough := t.gang.needed(); !enough || len(claims) < needed {
			return false
		}
	}
	empty := c.emptied()
	for _, k := range claims {
		if !empty.hasRoom(k.owner, empty.machines[k.Machine]) {
			return false
		}
		empty.charge([]claim{k})
	}
	return true
}
