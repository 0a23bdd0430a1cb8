package cluster

import (
	"math"
	"slices"
)

// Openings counts the times that machines were found to have gained room or changed.
func (c *Cluster) Openings() uint64 { return c.openings }

func (c *Cluster) markOpened(m *Machine) {
	if !m.opened {
		m.opened = true
		c.opened = append(c.opened, m)
	}
}

// wakeForOpenings wakes the classes that fit a machine which has gained room or changed.
func (c *Cluster) wakeForOpenings() {
	if c.allOpened {
		for _, m := range c.byIndex.items {
			if m != nil {
				c.markOpened(m)
			}
		}
	}
	if len(c.opened) == 0 {
		return
	}
	c.openings++
	for class := range c.claimants {
		c.Wake(class)
	}
	offered := map[shelfKey]*rooms{}
	var woken []*Class
	for _, s := range c.shelves {
		key := shelfKey{reach: s.reach, awaits: s.awaits}
		if c.LevelsBelow(s.reach) == 0 {
			key.reach = math.MinInt64
		}
		if offered[key] == nil {
			offered[key] = c.openedRooms(key)
		}
		if c.options.Migration && s.awaits == Room {
			woken = append(woken, s.classes...) // room anywhere may take what is in their way
		} else if offered[key].most.Covers(s.floor) {
			woken = s.appendFitting(woken, offered[key].frontier(s))
		}
	}
	for _, class := range woken {
		c.rouse(class)
		c.wakeNow(class)
	}
	for _, m := range c.opened {
		m.opened, m.altered = false, false
	}
	clear(c.opened)
	c.opened, c.allOpened = c.opened[:0], false
}

// rooms is what the opened machines offer to one kind of sleeper.
type rooms struct {
	machines []*Machine
	all      Vector // one after another
	most     Vector // of each resource
}

func (c *Cluster) openedRooms(key shelfKey) *rooms {
	dims := len(c.space.names)
	r := &rooms{most: make(Vector, dims)}
	var gone func(*Task) bool
	if key.reach > math.MinInt64 {
		gone = func(t *Task) bool { return t.Yields(key.reach) }
	}
	for _, m := range c.opened {
		switch {
		case !m.present || key.awaits == Machines && !m.altered:
			continue
		case key.awaits == Machines:
			r.all = m.appendCapacity(r.all)
		default:
			r.all = m.AppendRoom(r.all, gone)
		}
		r.machines = append(r.machines, m)
		for d, amount := range r.all[len(r.all)-dims:] {
			r.most[d] = max(r.most[d], amount)
		}
	}
	return r
}

// frontier returns the rooms that a shelf's classes might use, less those that others cover.
func (r *rooms) frontier(s *shelf) (best []Vector) {
	dims := len(r.most)
	for i, m := range r.machines {
		room := r.all[i*dims:][:dims]
		if room.Covers(s.floor) && s.rules.allowMachine(m) && !slices.ContainsFunc(best, func(b Vector) bool { return b.Covers(room) }) {
			best = append(slices.DeleteFunc(best, room.Covers), room)
		}
	}
	return best
}

// appendFitting appends the classes that fit one of the rooms, and sets the floor by the rest.
func (s *shelf) appendFitting(fitting []*Class, rooms []Vector) []*Class {
	if len(rooms) == 0 {
		return fitting
	}
	for d := range s.floor {
		s.floor[d] = math.MaxInt64
	}
	for _, class := range s.classes {
		if slices.ContainsFunc(rooms, func(room Vector) bool { return room.Covers(class.Request) }) {
			fitting = append(fitting, class)
		} else {
			s.floor.lower(class.Request)
		}
	}
	return fitting
}
