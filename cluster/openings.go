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

// WakeForOpenings wakes the classes that fit a machine which has gained room or changed. Call it
// straight after [Cluster.Refresh].
func (c *Cluster) WakeForOpenings() {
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
		c.recall(class)
	}
	woken := c.appendFitting(nil, Room)
	if slices.ContainsFunc(c.opened, func(m *Machine) bool { return m.altered }) {
		woken = c.appendFitting(woken, Machines)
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

// appendFitting appends the classes that have got what they await.
func (c *Cluster) appendFitting(fitting []*Class, awaits Await) []*Class {
	byLevels := map[int]*rooms{} // priorities with the same levels below are offered the same
	var offered *rooms
	for i, s := range c.shelves[awaits] {
		if c.options.Migration && awaits == Room {
			fitting = append(fitting, s.classes...) // room anywhere may take what is in their way
			continue
		}
		if i == 0 || s.reach != c.shelves[awaits][i-1].reach {
			levels := c.LevelsBelow(s.reach)
			if offered = byLevels[levels]; offered == nil {
				offered = c.openedRooms(s.shelfKey)
				byLevels[levels] = offered
			}
		}
		if offered.most.Covers(s.floor) {
			fitting = s.appendFitting(fitting, offered.frontier(s))
		}
	}
	return fitting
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
	if c.LevelsBelow(key.reach) > 0 {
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
