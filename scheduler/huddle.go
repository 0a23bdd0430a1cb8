package scheduler

import (
	"github.com/sluice-scheduler/sluice/cluster"
)

// unsettled returns a tie to tasks that the classes need or like to be near, of which none is
// placed. Of several it takes a hard one, and then the one with the smallest domains.
func unsettled(classes []*cluster.Class) *cluster.Tie {
	var best *cluster.Tie
	for _, class := range classes {
		ties := class.Ties()
		for i := range ties {
			tie := &ties[i]
			if !tie.Kind.Needs() && tie.Weight <= 0 || !tie.Tally.Empty() {
				continue
			}
			if best == nil || tie.Kind.Needs() && !best.Kind.Needs() ||
				tie.Kind.Needs() == best.Kind.Needs() && tie.Tally.Topology().Size() > best.Tally.Topology().Size() {
				best = tie
			}
		}
	}
	return best
}

// huddle is classes that want to be near the same tasks, of which none is placed.
type huddle struct {
	unit
	// founded says that one of its classes has such tasks.
	founded bool
}

type huddleKey struct {
	tally    *cluster.Tally
	priority int64
}

type huddler struct {
	all   []*huddle
	byKey map[huddleKey]*huddle
	home  map[*cluster.Class]*huddle
}

// huddles returns a group for each huddle that has several tasks and one to go first, and the
// classes that are in none.
func huddles(classes []*cluster.Class) (units []*unit, others []*cluster.Class) {
	if unsettled(classes) == nil {
		return nil, classes
	}
	h := huddler{byKey: map[huddleKey]*huddle{}, home: map[*cluster.Class]*huddle{}}
	h.gather(classes, true)
	h.gather(classes, false)
	for _, class := range classes {
		if home := h.home[class]; home != nil && home.founded {
			home.classes, home.arrival = append(home.classes, class), min(home.arrival, class.Oldest().Arrival())
		} else {
			others = append(others, class)
		}
	}
	for _, home := range h.all {
		if placeableIn(home.classes) > 1 {
			units = append(units, &home.unit)
		} else {
			others = append(others, home.classes...)
		}
	}
	return units, others
}

// gather houses the classes by their hard ties or their soft ones, and then finds founders.
func (h *huddler) gather(classes []*cluster.Class, hard bool) {
	for i, class := range classes {
		tie := unsettled(classes[i : i+1])
		if tie == nil || tie.Kind.Needs() != hard || h.home[class] != nil || !class.Placeable() {
			continue
		}
		key := huddleKey{tie.Tally, class.Policy().Priority}
		if h.byKey[key] == nil {
			h.byKey[key] = &huddle{unit: unit{kind: group, priority: key.priority, arrival: class.Oldest().Arrival()}}
			h.all = append(h.all, h.byKey[key])
		}
		home := h.byKey[key]
		h.home[class], home.founded = home, home.founded || tie.Self
	}
	for _, class := range classes {
		for _, tally := range class.Tallies() {
			if home := h.byKey[huddleKey{tally, class.Policy().Priority}]; home != nil && !home.founded && h.home[class] == nil && class.Placeable() {
				h.home[class], home.founded = home, true
			}
		}
	}
}
