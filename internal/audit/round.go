package audit

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// settlingTime is the least time between two moves of a task that make room for nobody.
const settlingTime = 5 * time.Minute

// Round applies a round's deltas in order, notes the claims that stand after it, and
// returns the rules that were broken, or nil. Beyond each delta's own rules it checks
// that gangs are atomic, that each victim made way for a task that may evict it, that
// moves keep to their limits, that all that was due expired, and that an idle round
// is silent.
func (c *Checker) Round(deltas []scheduler.Delta, claims []scheduler.Claim) []Violation {
	clear(c.tallies) // or those of tasks long gone would pile up
	r := round{Checker: c, overdue: map[*task]bool{}, started: map[*task]bool{}, open: map[*gang]scheduler.Delta{}}
	for _, t := range c.tasksWhere(c.due) {
		r.overdue[t] = true
	}
	for _, k := range claims {
		if k.Kind == cluster.Promised && c.tasks[k.Task] != nil {
			r.promised = append(r.promised, c.tasks[k.Task])
		}
	}
	if c.news == nothing && len(deltas) > 0 {
		r.report(NotIdle, deltas[0], "")
	}
	for i, d := range deltas {
		r.judge(d, deltas[i+1:])
	}
	for _, g := range slices.SortedFunc(maps.Keys(r.open), func(a, b *gang) int { return strings.Compare(a.id, b.id) }) {
		r.closeGang(g)
	}
	for _, t := range c.tasksWhere(c.due) {
		r.found = append(r.found, Violation{Rule: Overdue, Task: t.id})
	}
	r.forgetEvents()
	return append(r.found, c.setClaims(claims)...)
}

// round is the state of [Checker.Round].
type round struct {
	*Checker
	promised         []*task // at its end
	overdue, started map[*task]bool
	moves            int
	// open has the latest delta of each gang that may be part way through a start or
	// an eviction.
	open  map[*gang]scheduler.Delta
	found []Violation
}

func (r *round) report(rule Rule, d scheduler.Delta, subject string) {
	if rule != None {
		r.found = append(r.found, Violation{rule, d.Task, d.Machine, subject})
	}
}

func (r *round) judge(d scheduler.Delta, later []scheduler.Delta) {
	if rule := r.objectToNames(d); rule != None {
		r.report(rule, d, "")
		return
	}
	t := r.tasks[d.Task]
	if g := t.gang; g != nil {
		if r.open[g].Kind != d.Kind {
			r.closeGang(g)
		}
		r.open[g] = d
	}
	rule, subject := r.objectToDelta(d)
	if rule == None {
		rule = r.objectToOccasion(d, later)
	}
	r.report(rule, d, subject)
	r.apply(d)
	r.started[t] = r.started[t] || d.Kind == scheduler.Place
	delete(r.overdue, t)
}

// objectToOccasion tests the rules that depend on the rest of the round.
func (r *round) objectToOccasion(d scheduler.Delta, later []scheduler.Delta) Rule {
	t := r.tasks[d.Task]
	switch {
	case d.Kind != scheduler.Expire && r.overdue[t]:
		return Overdue
	case d.Kind == scheduler.Preempt && !r.anyGetsRoom(later, t.yieldsTo):
		return NoPreemptor
	case d.Kind != scheduler.Migrate:
		return None
	}
	r.moves++
	switch {
	case r.moves > r.options.Migrations:
		return MoveBudget
	case r.started[t]:
		return Immovable
	case r.anyGetsRoom(later, t.movesFor):
		return None
	case r.now < t.settledUntil:
		return MovedAgain
	}
	t.settledUntil = r.now + settlingTime
	return None
}

// anyGetsRoom reports whether a task that passes the test is placed later, or promised room.
func (r *round) anyGetsRoom(later []scheduler.Delta, test func(*task) bool) bool {
	return slices.ContainsFunc(r.promised, test) || slices.ContainsFunc(later, func(d scheduler.Delta) bool {
		return d.Kind == scheduler.Place && r.tasks[d.Task] != nil && test(r.tasks[d.Task])
	})
}

func (t *task) yieldsTo(other *task) bool {
	priority, displaces := other.bestRank()
	return displaces && priority > t.spec.Policy.Priority && !together(t, other) && !seeks(&other.spec, &t.spec)
}

func (t *task) movesFor(other *task) bool {
	priority, displaces := other.bestRank()
	return displaces && priority >= t.spec.Policy.Priority
}

// closeGang judges a gang once its run of deltas of one kind is over.
func (r *round) closeGang(g *gang) {
	switch d := r.open[g]; {
	case d.Kind == scheduler.Place && !g.startedWhole():
		r.report(PartialStart, d, g.id)
	case d.Kind == scheduler.Preempt && !g.evictedWhole():
		r.report(PartialEviction, d, g.id)
	}
}

func (r *round) forgetEvents() {
	r.news, r.timePassed = nothing, false
	if r.moves > 0 {
		r.news = upheaval // the next round may carry on where the budget stopped this one
	}
	for _, t := range r.tasks {
		t.changed = false
	}
	for _, m := range r.machines {
		m.changed = false
	}
	for _, g := range r.gangs {
		g.changed = false
	}
}
