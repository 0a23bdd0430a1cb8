package cluster

// Gang is the waiting and running tasks that share a [GangSpec.ID].
type Gang struct {
	id       string
	serial   int64
	min      int
	topology string

	members []*Task
	classes []*Class // those with members waiting

	waiting, running, completed int
	stirred                     bool
}

const noGang = -1

// Min returns the least number of members that may run.
func (g *Gang) Min() int { return g.min }

// Members returns the tasks that wait or run. The caller must not change it.
func (g *Gang) Members() []*Task { return g.members }

// Classes returns those with members waiting. The caller must not change it.
func (g *Gang) Classes() []*Class { return g.classes }

// WaitingCount returns how many members wait.
func (g *Gang) WaitingCount() int { return g.waiting }

// Surplus returns how many running members, not counting lifted ones, exceed the minimum.
func (g *Gang) Surplus() int { return g.running - g.min }

// Need returns how many waiting members must start at once, if any is to. It may be more
// than wait.
func (g *Gang) Need() int {
	need := max(1, g.min-g.running)
	if g.waiting < need && g.waiting+g.completed >= need {
		return max(1, g.waiting)
	}
	return need
}

// Gang returns the gang that the task is a member of, or nil.
func (t *Task) Gang() *Gang {
	if t.inGang == noGang {
		return nil
	}
	return t.class.gang
}

// Gang returns the gang of the class's waiting tasks, or nil.
func (class *Class) Gang() *Gang { return class.gang }

// gangOf finds or makes a spec's gang, and brings it up to date. The caller adds a member.
func (c *Cluster) gangOf(spec *GangSpec) *Gang {
	if spec.ID == "" {
		return nil
	}
	g := c.gangs[spec.ID]
	if g == nil {
		c.serials++
		g = &Gang{id: spec.ID, serial: c.serials}
		c.gangs[g.id] = g
	}
	g.min = spec.Min
	if spec.Topology != "" && spec.Topology != g.topology {
		g.topology = spec.Topology
		c.reclassify(append([]*Task(nil), g.members...)...)
	}
	c.stir(g)
	return g
}

// enlist makes a task that is neither queued nor on a machine a member of a gang, or of none.
func (c *Cluster) enlist(t *Task, g *Gang) {
	old := t.Gang()
	if g == old {
		return
	}
	if old != nil {
		dropAt(&old.members, int(t.inGang)).inGang = t.inGang
		if c.stir(old); len(old.members) == 0 {
			delete(c.gangs, old.id)
		}
	}
	if t.inGang = noGang; g != nil {
		t.inGang, g.members = int32(len(g.members)), append(g.members, t)
	}
}
