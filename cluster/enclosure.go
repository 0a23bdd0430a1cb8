package cluster

// Limit is the task limit of an [Enclosure], shared by the machines within it.
type Limit struct {
	max, used int64
}

// Free returns how many more tasks the enclosure takes.
func (l *Limit) Free() int64 { return max(0, l.max-l.used) }

// Room is Free, but negative if the enclosure is over its limit.
func (l *Limit) Room() int64 { return l.max - l.used }

type enclosure struct {
	Limit
	id       string
	machines int
	byState  [Kept + 1]int64 // the used, but for holds
}

// enclose moves a machine with nothing counted on it into the given enclosures.
func (c *Cluster) enclose(m *Machine, within []Enclosure) {
	old := m.within
	m.within = nil
	for _, spec := range within {
		e := c.enclosures[spec.ID]
		if e == nil {
			e = &enclosure{id: spec.ID, Limit: Limit{max: taskLimit(spec.MaxTasks)}}
			c.enclosures[e.id] = e
		}
		c.setLimit(e, taskLimit(spec.MaxTasks))
		e.machines++
		m.within = append(m.within, e)
	}
	for _, e := range old {
		if e.machines--; e.machines == 0 {
			delete(c.enclosures, e.id)
		}
	}
}

func (c *Cluster) setLimit(e *enclosure, limit int64) {
	if (e.max == noTaskLimit) != (limit == noTaskLimit) {
		// Only enclosures that have a limit keep groups apart.
		for _, m := range c.byIndex.items {
			if m != nil {
				c.markStale(m)
			}
		}
	}
	c.allOpened = c.allOpened || limit > e.max
	e.max = limit
}

// openLimits notes that a task will leave the machine's enclosures, or already has.
func (c *Cluster) openLimits(m *Machine, already bool) {
	for _, e := range m.within {
		c.allOpened = c.allOpened || e.Free() == 0 || already && e.max != noTaskLimit
	}
}

// AppendLimits appends the limits that are set above the machine, outermost first.
func (m *Machine) AppendLimits(limits []*Limit) []*Limit {
	for _, e := range m.within {
		if e.max != noTaskLimit {
			limits = append(limits, &e.Limit)
		}
	}
	return limits
}
