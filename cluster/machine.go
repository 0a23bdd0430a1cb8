package cluster

import (
	"iter"
	"maps"
	"slices"
)

// Machine is a machine that is present, or one that left and still holds tasks.
type Machine struct {
	capacity Vector
	free     Vector // negative where the machine is over-full
	typ      *machineType
	group    *Group
	within   []*enclosure
	index    int32
	inGroup  int32
	lifted   int32 // how many of its occupants are

	// company is a hash of the tallies that count its tasks, and how often each does.
	company uint64
	version uint64

	present, stale, retype, opened, altered bool

	id          string
	tasks       []*Task
	claims      []*Task
	parts       partTree
	labels      map[string]string
	taints      []Taint
	avoids      []Owner
	name, shape string
	rack        *Rack
	space       *space

	mix                Mix
	measured, tasksUse usage
	withheld           Resources
}

// ID returns the id that the machine was added under.
func (m *Machine) ID() string { return m.id }

// Index is a small number that no other machine has while this one is known.
func (m *Machine) Index() int { return int(m.index) }

// Label returns the value of a label, or "" if the machine lacks it.
func (m *Machine) Label(key string) string { return m.labels[key] }

// Free returns the room left, which is negative where the machine is over-full.
// The caller must not change it.
func (m *Machine) Free() Vector { return m.free }

// Tasks yields the tasks that run on the machine.
func (m *Machine) Tasks() iter.Seq[*Task] { return slices.Values(m.tasks) }

// Occupants yields the tasks on the machine, and then the claims.
func (m *Machine) Occupants() iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for _, list := range [...][]*Task{m.tasks, m.claims} {
			for _, t := range list {
				if !yield(t) {
					return
				}
			}
		}
	}
}

// AppendOccupants appends them.
func (m *Machine) AppendOccupants(list []*Task) []*Task {
	return append(append(list, m.tasks...), m.claims...)
}

// Version changes whenever the machine's occupants do, or their states.
func (m *Machine) Version() uint64 { return m.version }

// Present reports whether the machine takes new work.
func (m *Machine) Present() bool { return m.present }

// Group returns the machine's group as of the latest [Cluster.Refresh].
func (m *Machine) Group() *Group { return m.group }

// Machine returns the machine with that id, or nil.
func (c *Cluster) Machine(id string) *Machine { return c.machines[id] }

// MachineCount returns how many machines are present.
func (c *Cluster) MachineCount() int { return c.present }

// Machines returns every known machine by its [Machine.Index], with nil where an index is
// vacant. The caller must not change it.
func (c *Cluster) Machines() []*Machine { return c.byIndex.items }

// SetMachine adds a machine, updates one, or brings back one that was removed.
// The tasks on it stay counted, even if they no longer fit.
func (c *Cluster) SetMachine(spec MachineSpec) error {
	if err := spec.Validate(); err != nil {
		return err
	}
	c.learnResources(spec.Capacity)
	m := c.machines[spec.ID]
	if m == nil {
		m = &Machine{id: spec.ID, space: &c.space}
		m.index = c.byIndex.add(m)
		c.machines[m.id] = m
	}
	c.setAvoids(m, spec.Avoids)
	c.withdraw(m)
	m.labels, m.taints = maps.Clone(spec.Labels), slices.Clone(spec.Taints)
	m.setParts(&spec)
	capacity := c.space.capacity(spec.Capacity)
	capacity[Slots] = min(taskLimit(spec.MaxTasks), m.parts.capacity())
	m.setCapacity(capacity)
	c.enclose(m, spec.Within)
	for _, t := range c.topologies {
		t.join(m)
	}

	m.present, m.altered = true, true
	c.present++
	c.space.average = nil
	c.locate(m, &spec)
	c.types.indexLabels(m)
	c.markRetype(m)
	c.markOpened(m)
	c.weighAll(m, 1)
	return nil
}

// RemoveMachine stops a machine from taking new work. It is remembered while it
// holds tasks, since they may still be running there when it returns.
func (c *Cluster) RemoveMachine(id string) error {
	m := c.machines[id]
	if m == nil {
		return ErrUnknownMachine
	}
	for len(m.claims) > 0 {
		c.DropClaim(m.claims[0])
	}
	c.setAvoids(m, nil)
	c.withdraw(m)
	c.weighAll(m, 1)
	c.forgetIfGone(m)
	return nil
}

// withdraw takes the machine out of everything that lists present machines, and lifts
// all that is on it.
func (c *Cluster) withdraw(m *Machine) {
	c.openLimits(m, false)
	c.weighAll(m, -1)
	c.layout++
	c.alert(&c.layoutWatch)
	if !m.present {
		return
	}
	m.present = false
	c.present--
	c.space.average = nil
	c.dislocate(m)
	c.groups.leave(m)
	c.types.leave(m)
	c.types.unindexLabels(m)
}

func (c *Cluster) weighAll(m *Machine, change int32) {
	for t := range m.Occupants() {
		c.weigh(t, change)
		c.alert(t.class.tallies...)
	}
}

func (c *Cluster) setAvoids(m *Machine, owners []Owner) {
	for _, owner := range owners {
		if c.avoided[owner]++; c.avoided[owner] == 1 {
			c.reclassifyOwned(owner)
		}
	}
	for _, owner := range m.avoids {
		if c.avoided[owner]--; c.avoided[owner] == 0 {
			delete(c.avoided, owner)
			c.reclassifyOwned(owner)
		}
	}
	m.avoids = slices.Clone(owners)
}

func (c *Cluster) forgetIfGone(m *Machine) {
	if !m.present && len(m.tasks) == 0 {
		c.enclose(m, nil)
		for _, t := range c.topologies {
			t.leave(m)
		}
		c.byIndex.remove(m.index)
		delete(c.machines, m.id)
	}
}

func (c *Cluster) markStale(m *Machine) {
	if !m.stale {
		m.stale = true
		c.stale = append(c.stale, m)
	}
}

func (c *Cluster) markRetype(m *Machine) {
	m.retype = true
	c.markStale(m)
}

// retype gives a present machine its type, if that is out of date.
func (c *Cluster) retype(m *Machine) {
	if m.retype && m.present {
		m.retype = false
		c.groups.leave(m) // its type's number may be about to pass to another
		c.types.assign(m)
	}
}
