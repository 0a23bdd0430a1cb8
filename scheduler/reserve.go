package scheduler

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
)

// Room that is freed a little at a time goes to small tasks, so a large one could wait for ever.
// The oldest of each priority that has waited too long therefore claims the room that is least
// to wait for, as though to evict, and then waits for the tasks there to end.

type reserver struct {
	after time.Duration // negative for never
	held  []*reservation
	// due is no later than when the next class might deserve a reservation.
	due time.Duration
	// refused has when those for which no room could be found may ask again.
	refused  map[*cluster.Class]time.Duration
	attempts int
}

// reservation is looked at again after ever longer spells. If nothing in its way has ended in
// the last, that may be a task that never will, and it moves to other machines.
type reservation struct {
	unit      *unit
	review    time.Duration
	spell     time.Duration
	overdraft float64
}

const (
	defaultReserveAfter = 5 * time.Minute
	// mostReservations bounds how many priorities have one at a time.
	mostReservations = 8
	// reserveAttempts bounds a round's plans for them.
	reserveAttempts = 16
	// mostAgeing is the share by which waiting raises the cost of waiting, by the time a task is overdue.
	mostAgeing = 0.25
)

func (r *reserver) ageing(waited time.Duration) float64 {
	overdue := r.after
	if overdue < 0 {
		overdue = defaultReserveAfter
	}
	return mostAgeing * min(1, float64(waited)/float64(overdue))
}

func later(t, by time.Duration) time.Duration { return t + min(by, math.MaxInt64-t) }

// expect notes that a class waits for room.
func (r *reserver) expect(class *cluster.Class, priority int64) {
	if r.after > 0 && !r.holds(priority) {
		r.due = min(r.due, r.dueFor(class))
	}
}

func (r *reserver) dueFor(class *cluster.Class) time.Duration {
	return max(later(class.Oldest().Since(), r.after), r.refused[class])
}

func (r *reserver) holds(priority int64) bool {
	return slices.ContainsFunc(r.held, func(h *reservation) bool { return h.unit.priority == priority })
}

// reserve makes the reservations that are due, and reports whether it made any.
func (e *Engine) reserve() (made bool) {
	r := &e.reserver
	r.held = slices.DeleteFunc(r.held, func(h *reservation) bool {
		lapsed := !e.review(h)
		if lapsed {
			r.due = 0
		}
		return lapsed
	})
	for r.after > 0 && r.due <= e.cluster.Now() && len(r.held) < mostReservations && r.attempts < reserveAttempts {
		u := e.mostStarved()
		if u == nil {
			break
		}
		r.attempts++
		if h := (&reservation{unit: u, spell: r.after}); e.reserveFor(h, nil) {
			r.held, made = append(r.held, h), true
		}
	}
	return made
}

// mostStarved returns the oldest unit of the highest priority that is overdue and has no
// reservation. If there is none it sets when to look again.
func (e *Engine) mostStarved() (best *unit) {
	r, now := &e.reserver, e.cluster.Now()
	maps.DeleteFunc(r.refused, func(_ *cluster.Class, until time.Duration) bool { return until <= now })
	due := time.Duration(math.MaxInt64)
	gangs := map[*cluster.Gang]*unit{}
	for _, class := range e.cluster.Backlog() {
		if awaits, _, tried := class.Rest(); !tried || awaits != cluster.Room {
			continue
		}
		u := unit{priority: class.Policy().Priority, arrival: class.Oldest().Arrival()}
		promised := class.PromisedCount() > 0
		if g := class.Gang(); g != nil {
			if gangs[g] == nil {
				gangs[g] = gangUnit(g)
			}
			u, promised = *gangs[g], gangs[g].kind == claimant
		}
		switch {
		case r.holds(u.priority):
		case r.dueFor(class) > now:
			due = min(due, r.dueFor(class))
		case !promised && (best == nil || cmp.Or(cmp.Compare(best.priority, u.priority), cmp.Compare(u.arrival, best.arrival)) < 0):
			if best = gangs[class.Gang()]; best == nil {
				best = classUnit(group, class)
			}
		}
	}
	if best == nil {
		r.due = due
	}
	return best
}

// reserveFor claims room for a unit, on other machines than those given if it can.
func (e *Engine) reserveFor(h *reservation, avoid map[*cluster.Machine]bool) bool {
	u := h.unit
	e.beginPlan(u, outlasting, avoid)
	found := e.makePlan(u.need(), nil)
	if found {
		for _, t := range e.displacer.lifted {
			if t.State().IsClaim() {
				e.cluster.DropClaim(t)
			} else {
				e.cluster.PutBack(t)
			}
		}
		e.claim(cluster.Reserved)
	}
	if e.endPlan(); !found && avoid != nil {
		return e.reserveFor(h, nil)
	}
	for _, class := range u.classes {
		if found {
			e.cluster.Wake(class)
		} else {
			e.reserver.refused[class] = later(e.cluster.Now(), e.reserver.after)
		}
	}
	h.review = later(e.cluster.Now(), h.spell)
	h.overdraft, _ = e.overdraft(u)
	return found
}

// review reports whether a reservation still stands, after moving it if it has stalled.
func (e *Engine) review(h *reservation) bool {
	claims := slices.DeleteFunc(h.unit.claims(), func(claim *cluster.Task) bool { return claim.State() != cluster.Reserved })
	if len(claims) == 0 || e.cluster.Now() < h.review {
		return len(claims) > 0
	}
	h.spell = later(h.spell, h.spell)
	overdraft, blocked := e.overdraft(h.unit)
	if overdraft < h.overdraft {
		h.review, h.overdraft = later(e.cluster.Now(), h.spell), overdraft
		return true
	}
	for _, claim := range claims {
		e.cluster.DropClaim(claim)
	}
	if g := h.unit.gang; g != nil {
		h.unit = gangUnit(g)
	}
	return e.reserveFor(h, blocked)
}

// overdraft returns how much must end before a unit's claims are free, and the machines where
// any must. If it is not room that they wait for, that is all of them.
func (e *Engine) overdraft(u *unit) (sum float64, blocked map[*cluster.Machine]bool) {
	blocked = map[*cluster.Machine]bool{}
	all := map[*cluster.Machine]bool{}
	for _, claim := range u.claims() {
		m := claim.Machine()
		all[m] = true
		for dim, amount := range claim.Class().Request {
			if free := m.Free()[dim]; amount > 0 && free < 0 {
				sum, blocked[m] = sum-float64(free)/float64(amount), true
			}
		}
	}
	if sum == 0 {
		return 0, all
	}
	return sum, blocked
}
