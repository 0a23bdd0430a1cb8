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
	// nominees get a reservation when the round comes to them, unless they start.
	nominees []*cluster.Class
	// due is no later than when the next class might deserve a reservation.
	due      time.Duration
	refused  map[*cluster.Class]refusal
	revision [2]uint64 // of the cluster, when the refusals were last looked at
	attempts int
}

// refusal keeps a class for which no room could be found from asking in every round. It ends early
// if the machines change, or a claim that may have been in the way is dropped.
type refusal struct {
	until   time.Duration
	crowded bool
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

// notice notes that a task with a long wait behind it may now head a sleeping class.
func (r *reserver) notice(t *cluster.Task) {
	if t.State() == cluster.Waiting && r.after > 0 {
		r.due = min(r.due, later(t.Since(), r.after))
	}
}

func (r *reserver) dueFor(class *cluster.Class) time.Duration {
	return max(later(class.Oldest().Since(), r.after), r.refused[class].until)
}

func (r *reserver) holds(priority int64) bool {
	return slices.ContainsFunc(r.held, func(h *reservation) bool { return h.unit.priority == priority })
}

func (r *reserver) nominated(class *cluster.Class) bool { return slices.Contains(r.nominees, class) }

func (r *reserver) takeNominee(u *unit) bool {
	before := len(r.nominees)
	r.nominees = slices.DeleteFunc(r.nominees, func(class *cluster.Class) bool { return slices.Contains(u.classes, class) })
	return len(r.nominees) < before
}

// nominate gives those that have come to starve the first turn at their priority.
func (e *Engine) nominate() {
	for _, u := range e.starving() {
		e.reserver.nominees = append(e.reserver.nominees, u.classes[0])
		e.cluster.Wake(u.classes[0])
	}
}

// reserve makes the reservations that are still due at the end of a round, and reports whether it
// tried any.
func (e *Engine) reserve() bool {
	e.reserver.nominees = nil
	units := e.starving()
	if len(units) > 0 {
		e.reserveFor(units[0]) // which may change what the others can have
	}
	return len(units) > 0
}

// starving returns the oldest overdue unit of each priority that has no reservation, the most
// urgent first, as far as there may be more reservations.
func (e *Engine) starving() []*unit {
	r := &e.reserver
	e.review()
	if r.after < 0 || r.due > e.cluster.Now() || len(r.held) >= mostReservations || r.attempts >= reserveAttempts {
		return nil
	}
	r.due = math.MaxInt64
	oldest, gangs := map[int64]*unit{}, map[*cluster.Gang]*unit{}
	for _, class := range e.cluster.Backlog() {
		awaits, _, tried := class.Rest()
		if tried && awaits != cluster.Room && class.Asleep() {
			continue
		}
		u := gangs[class.Gang()]
		if g := class.Gang(); g == nil {
			u = classUnit(group, class)
		} else if u == nil {
			u = gangUnit(g)
			gangs[g] = u
		}
		if r.holds(u.priority) {
			continue
		}
		r.due = min(r.due, r.dueFor(class))
		if rival := oldest[u.priority]; r.dueFor(class) <= e.cluster.Now() && (rival == nil || u.arrival < rival.arrival) &&
			!u.promised() && (class.Asleep() || e.awaited(u) == cluster.Room) {
			oldest[u.priority] = u
		}
	}
	units := slices.SortedFunc(maps.Values(oldest), byPriority)
	return units[:min(len(units), mostReservations-len(r.held))]
}

func byPriority(a, b *unit) int { return cmp.Compare(b.priority, a.priority) }

func (u *unit) promised() bool {
	return slices.ContainsFunc(u.classes, func(class *cluster.Class) bool { return class.PromisedCount() > 0 })
}

func (u *unit) reserved() bool {
	return slices.ContainsFunc(u.classes, func(class *cluster.Class) bool { return class.ReservedCount() > 0 })
}

func (e *Engine) overdue(u *unit) bool {
	return slices.ContainsFunc(u.classes, func(class *cluster.Class) bool {
		return later(class.Oldest().Since(), e.reserver.after) <= e.cluster.Now()
	})
}

// reserveFor gives a unit its priority's reservation, if there is room that it could wait for.
func (e *Engine) reserveFor(u *unit) {
	r := &e.reserver
	if e.review(); r.holds(u.priority) || u.promised() || u.reserved() || !e.overdue(u) || r.attempts >= reserveAttempts {
		return
	}
	r.attempts++
	h := &reservation{unit: &unit{kind: group, priority: u.priority, gang: u.gang, classes: slices.Clone(u.classes)}, spell: r.after}
	if e.claimFor(h, nil) {
		r.held = append(r.held, h)
	}
}

// claimFor claims room for a reservation, on other machines than those given if it can.
func (e *Engine) claimFor(h *reservation, avoid map[*cluster.Machine]bool) bool {
	u := h.unit
	e.beginPlan(u, outlasting, avoid)
	found := e.makePlan(u.need(), nil)
	if found {
		for _, t := range e.displacer.lifted {
			if t.State() == cluster.Reserved {
				e.cluster.DropClaim(t)
			} else {
				e.cluster.PutBack(t)
			}
		}
		e.claim(cluster.Reserved)
	}
	if e.endPlan(); !found && avoid != nil {
		return e.claimFor(h, nil)
	}
	for _, class := range u.classes {
		if found {
			e.cluster.Wake(class)
		} else {
			e.reserver.refused[class] = refusal{later(e.cluster.Now(), e.reserver.after), e.cluster.AnyClaims()}
		}
	}
	h.review = later(e.cluster.Now(), h.spell)
	h.overdraft, _ = e.overdraft(u)
	return found
}

// review forgets the reservations and refusals that are over.
func (e *Engine) review() {
	r := &e.reserver
	held, refused := len(r.held), len(r.refused)
	r.held = slices.DeleteFunc(r.held, func(h *reservation) bool { return !e.follow(h) || !e.renew(h) })
	layout, claims := e.cluster.Revision()
	if now := e.cluster.Now(); r.revision != [2]uint64{layout, claims} || r.due <= now {
		maps.DeleteFunc(r.refused, func(_ *cluster.Class, f refusal) bool {
			return f.until <= now || layout != r.revision[0] || f.crowded && claims != r.revision[1]
		})
		r.revision = [2]uint64{layout, claims}
	}
	if len(r.held) != held || len(r.refused) != refused {
		r.due = 0
	}
}

// follow finds the classes that a reservation's tasks are now in, and reports whether it lasts.
func (e *Engine) follow(h *reservation) bool {
	u := h.unit
	if u.gang != nil {
		u.classes = gangUnit(u.gang).classes
	} else if !u.reserved() {
		u.classes = slices.DeleteFunc(e.cluster.Claimants(), func(class *cluster.Class) bool {
			return class.ReservedCount() == 0 || class.Gang() != nil || class.Policy().Priority != u.priority
		})
	}
	return u.reserved()
}

// renew reports whether a reservation still stands, after moving it if it has stalled.
func (e *Engine) renew(h *reservation) bool {
	g := h.unit.gang
	// The members that earned a gang its reservation may have gone.
	unearned := g != nil && (gangUnit(g).priority != h.unit.priority || !e.overdue(h.unit))
	if e.cluster.Now() < h.review && !unearned {
		return true
	}
	h.spell = later(h.spell, h.spell)
	overdraft, blocked := e.overdraft(h.unit)
	if overdraft < h.overdraft && !unearned {
		h.review, h.overdraft = later(e.cluster.Now(), h.spell), overdraft
		return true
	}
	for _, claim := range h.unit.claims() {
		if claim.State() == cluster.Reserved {
			e.cluster.DropClaim(claim)
		}
	}
	return !unearned && e.overdue(h.unit) && e.claimFor(h, blocked)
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
