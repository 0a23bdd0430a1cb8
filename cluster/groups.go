package cluster

import (
	"math/bits"
	"slices"
)

// Group is the present machines that are interchangeable for new tasks: they have
// one type, one capacity, one free vector, the same limits above them and one key,
// and every [Tally] has the same count for each.
// The caller must not change a group, and must not use it after the next event or
// [Cluster.Refresh].
type Group struct {
	// Index is the group's place in [Cluster.Groups].
	Index int32
	// Type is the machine type, for [Rules].
	Type int32
	// Capacity is negative for an optional resource that the machines do not state.
	Capacity Vector
	// Free is the room on each machine, and is never negative.
	Free Vector
	// Tasks is how many tasks each machine holds.
	Tasks int64
	// Idle says that the machines hold nothing, or only small tasks that others placed, such as daemons.
	Idle bool
	// Limits are those of the machines' enclosures, outermost first.
	Limits []*Limit
	// Mix is [Machine.Mix].
	Mix Mix
	// Key is what [Options.MachineKey] said of the machines.
	Key      string
	Machines []*Machine

	domains []int32
	company uint64
	hash    uint64
	next    *Group // with the same hash
}

// Binds reports whether an element of a request counts on these machines.
func (g *Group) Binds(d int) bool { return g.Capacity[d] != unbound }

// Holds returns how many tasks with this request fit on each machine.
func (g *Group) Holds(request Vector) int64 { return g.Free.Holds(request) }

type groupIndex struct {
	table[Group]
	byHash  map[uint64]*Group
	changed []int32
	noted   []bool   // by index: whether it is in changed
	probe   Group    // the group that a machine ought to be in
	domains []int32  // those of that machine
	spare   []*Group // a busy cluster retires thousands of groups a round
}

// Groups returns every group by its index, with nil where an index is vacant.
func (c *Cluster) Groups() []*Group { return c.groups.items }

// Refresh brings types and groups up to date with the events and admissions so
// far. It returns the indices whose group has come, gone or changed in size since
// the last call; the slice is valid until the next event or admission.
func (c *Cluster) Refresh() []int32 {
	for _, m := range c.stale {
		m.stale = false
		if !m.present {
			continue
		}
		c.retype(m)
		key := ""
		if c.options.MachineKey != nil {
			key = c.options.MachineKey(m)
		}
		c.groups.domains = c.appendDomains(c.groups.domains[:0], m)
		c.groups.place(m, key)
	}
	clear(c.stale)
	c.stale = c.stale[:0]

	x := &c.groups
	changed := x.changed
	for _, index := range changed {
		x.noted[index] = false
	}
	x.changed = changed[:0]
	return changed
}

// describe makes g the group that the machine belongs in, but for its members.
func (g *Group) describe(m *Machine, key string, domains []int32) {
	g.Type, g.Key, g.Tasks = m.typ.index, key, m.capacity[Slots]-m.free[Slots]
	g.Limits = m.AppendLimits(g.Limits[:0])
	if n := len(m.capacity); len(g.Capacity) != n {
		both := make(Vector, 2*n)
		g.Capacity, g.Free = both[:n:n], both[n:]
	}
	hash := mix(uint64(g.Type), uint64(g.Tasks))
	for d, capacity := range m.capacity {
		g.Capacity[d], g.Free[d] = capacity, max(0, m.free[d])
		hash = mix(mix(hash, uint64(capacity)), uint64(g.Free[d]))
	}
	g.Mix, g.Idle = m.mix, g.Tasks == int64(len(m.tasks)) && g.isLight() && !slices.ContainsFunc(m.tasks, (*Task).Placed)
	hash = mix(hash, uint64(m.mix[Rabbit])<<42^uint64(m.mix[Devil])<<21^uint64(m.mix[Turtle]))
	g.company, g.domains = m.company, append(g.domains[:0], domains...)
	hash = mix(mixText(hash, key), g.company)
	for _, d := range domains {
		hash = mix(hash, uint64(d))
	}
	for _, e := range m.within {
		if e.max != noTaskLimit {
			hash = mixText(hash, e.id)
		}
	}
	g.hash = hash
}

// idleShare is the part of each resource that daemons are taken to use at most: one in so many.
const idleShare = 4

func (g *Group) isLight() bool {
	for d, capacity := range g.Capacity {
		if g.Tasks > 0 && d != Slots && capacity-g.Free[d] > capacity/idleShare {
			return false
		}
	}
	return true
}

func mix(hash, word uint64) uint64 { return bits.RotateLeft64((hash^word)*0x9e3779b97f4a7c15, 29) + 1 }

func mixText(hash uint64, text string) uint64 {
	for i := range len(text) {
		hash = mix(hash, uint64(text[i]))
	}
	return hash
}

func (g *Group) sameAs(h *Group) bool {
	return g.Type == h.Type && g.Tasks == h.Tasks && g.Idle == h.Idle && g.Key == h.Key && g.Mix == h.Mix && g.company == h.company && slices.Equal(g.domains, h.domains) &&
		slices.Equal(g.Free, h.Free) && slices.Equal(g.Capacity, h.Capacity) && slices.Equal(g.Limits, h.Limits)
}

// place moves the machine to the group that it now belongs in.
func (x *groupIndex) place(m *Machine, key string) {
	x.probe.describe(m, key, x.domains)
	if m.group != nil && m.group.sameAs(&x.probe) {
		return
	}
	x.leave(m)
	first := x.byHash[x.probe.hash]
	g := first
	for g != nil && !g.sameAs(&x.probe) {
		g = g.next
	}
	if g == nil {
		if n := len(x.spare); n > 0 {
			g = dropAt(&x.spare, n-1)
		} else {
			g = new(Group)
		}
		g.describe(m, key, x.domains)
		g.Index, g.next = x.add(g), first
		x.byHash[g.hash] = g
	}
	m.group, m.inGroup = g, int32(len(g.Machines))
	g.Machines = append(g.Machines, m)
	x.noteChange(g)
}

func (x *groupIndex) leave(m *Machine) {
	g := m.group
	if g == nil {
		return
	}
	dropAt(&g.Machines, int(m.inGroup)).inGroup = m.inGroup
	m.group = nil
	x.noteChange(g)
	if len(g.Machines) > 0 {
		return
	}
	switch first := x.byHash[g.hash]; {
	case first != g:
		for first.next != g {
			first = first.next
		}
		first.next = g.next
	case g.next != nil:
		x.byHash[g.hash] = g.next
	default:
		delete(x.byHash, g.hash)
	}
	x.remove(g.Index)
	x.spare = append(x.spare, g)
}

func (x *groupIndex) noteChange(g *Group) {
	if int(g.Index) == len(x.noted) {
		x.noted = append(x.noted, false)
	}
	if !x.noted[g.Index] {
		x.noted[g.Index] = true
		x.changed = append(x.changed, g.Index)
	}
}
