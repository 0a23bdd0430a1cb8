package scheduler

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// unit is classes that a round decides together.
type unit struct {
	kind     unitKind
	priority int64
	arrival  uint64
	classes  []*cluster.Class
	gang     *cluster.Gang
}

// unitKind orders the units of one priority.
type unitKind uint8

const (
	// claimant is a class or a gang that has room claimed, or is about to.
	claimant unitKind = iota
	// group is a gang, or classes that want to be together and have yet to choose where.
	group
	// crowd is all the other classes of a priority.
	crowd
)

// need returns how many of the unit's tasks must start, if any is to.
func (u *unit) need() int {
	if u.gang == nil {
		return 1
	}
	return u.gang.Need()
}

func byUrgency(a, b *unit) int {
	return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.kind, b.kind), cmp.Compare(a.arrival, b.arrival))
}

// agenda is the units that the round has yet to decide.
type agenda struct {
	units  []*unit // the most urgent first
	crowds map[int64]*unit
	gangs  map[*cluster.Gang]*unit
	// rejoined has how many deltas there were when a class had its claims looked at.
	rejoined map[*cluster.Class]int
	// stalled are promises that wait only for other tasks to be placed.
	stalled []*cluster.Task
	width   int // the most units for the next batch
}

const wholeAgenda = math.MaxInt / 2

func (a *agenda) pop(n int) []*unit {
	taken := a.units[:n:n]
	for _, u := range taken {
		if u.kind == crowd {
			delete(a.crowds, u.priority)
		}
		delete(a.gangs, u.gang)
	}
	if a.units = a.units[n:]; len(a.units) == 0 {
		a.units = nil
	}
	return taken
}

// add takes in new units. Few come once the round is under way.
func (a *agenda) add(units []*unit) {
	if len(a.units) == 0 {
		slices.SortFunc(units, byUrgency)
		a.units = units
		return
	}
	for _, u := range units {
		i, _ := slices.BinarySearchFunc(a.units, u, byUrgency)
		a.units = slices.Insert(a.units, i, u)
	}
}

// takeAwake puts on the agenda whatever is new or has been woken.
func (e *Engine) takeAwake() {
	if !e.cluster.Stirring() {
		return
	}
	e.sites.refresh(e.cluster)
	openings := e.cluster.Openings()
	classes, gangs := e.cluster.TakeAwake(nil, nil)
	e.pooled.known = e.pooled.known && openings == e.cluster.Openings()
	slices.SortFunc(classes, bySerial)

	a := &e.agenda
	var units []*unit
	for _, g := range gangs {
		if old := a.gangs[g]; old != nil {
			a.units = slices.DeleteFunc(a.units, func(u *unit) bool { return u == old })
			delete(a.gangs, g)
		}
		u := gangUnit(g)
		if slices.ContainsFunc(u.classes, e.reserver.nominated) {
			u.kind = claimant
		}
		if u.kind == group && e.awaited(u) != cluster.Room {
			e.sleep(u)
		} else {
			a.gangs[g], units = u, append(units, u)
		}
	}
	classes = slices.DeleteFunc(classes, func(class *cluster.Class) bool {
		claims := len(class.Claims()) > 0 || e.reserver.nominated(class)
		if claims {
			units = append(units, classUnit(claimant, class))
		}
		return claims
	})
	a.add(units)
	e.enrol(classes)
}

func bySerial(a, b *cluster.Class) int { return cmp.Compare(a.Serial(), b.Serial()) }

func classUnit(kind unitKind, class *cluster.Class) *unit {
	return &unit{kind: kind, priority: class.Policy().Priority, arrival: class.Oldest().Arrival(), classes: []*cluster.Class{class}}
}

func gangUnit(g *cluster.Gang) *unit {
	u := &unit{kind: group, priority: math.MaxInt64, arrival: math.MaxUint64, gang: g, classes: slices.Clone(g.Classes())}
	slices.SortFunc(u.classes, bySerial)
	for _, class := range u.classes {
		u.priority, u.arrival = min(u.priority, class.Policy().Priority), min(u.arrival, class.Oldest().Arrival())
		if len(class.Claims()) > 0 {
			u.kind = claimant
		}
	}
	return u
}

// enrol puts classes of no gang on the agenda, each in a group or else in its priority's crowd.
func (e *Engine) enrol(classes []*cluster.Class) {
	a := &e.agenda
	units, classes := huddles(classes)
	var u *unit
	for _, class := range classes {
		if priority := class.Policy().Priority; u == nil || u.priority != priority {
			if u = a.crowds[priority]; u == nil {
				u = &unit{kind: crowd, priority: priority}
				a.crowds[priority], units = u, append(units, u)
			}
		}
		u.classes = append(u.classes, class)
	}
	a.add(units)
}

// awaited says what it would take for a unit to start.
func (e *Engine) awaited(u *unit) cluster.Await {
	held := 0
	for _, class := range u.classes {
		held += int(e.cluster.HoldsEmptied(class, int64(class.WaitingCount())))
	}
	switch need := u.need(); {
	case placeableIn(u.classes) < need:
		return cluster.Nothing
	case held < need:
		return cluster.Machines
	default:
		return cluster.Room
	}
}

// sleep sets aside those of a unit's classes that still wait, and leaves in it only the ones
// that room could help.
func (e *Engine) sleep(u *unit) {
	u.classes = slices.DeleteFunc(u.classes, func(class *cluster.Class) bool { return class.WaitingCount() == 0 })
	var awaits cluster.Await
	if u.gang != nil {
		awaits = e.awaited(u)
	}
	u.classes = slices.DeleteFunc(u.classes, func(class *cluster.Class) bool {
		if u.gang == nil {
			awaits = e.awaited(&unit{classes: []*cluster.Class{class}})
		}
		var tie *cluster.Tie
		if awaits == cluster.Room {
			tie = e.objection(class)
			e.reserver.expect(class, u.priority)
		}
		e.cluster.Sleep(class, awaits, tie)
		if at, rejoined := e.agenda.rejoined[class]; rejoined && at < len(e.result.Deltas) && len(class.Claims()) > 0 {
			e.cluster.Wake(class) // what has happened since may let it use them
		}
		delete(e.agenda.rejoined, class)
		e.tried = append(e.tried, class)
		return e.bides(class) || awaits != cluster.Room
	})
}
