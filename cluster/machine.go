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

	present, stale, retype, opened bool

	id      string
	tasks   []*Task
	parts   partTree
	labels  map[string]string
	taints  []Taint
	avoids  []Owner
	samples []MachineSample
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

// Group returns the machine's group as of the latest [Cluster.Refresh].
func (m *Machine) Group() *Group { return m.group }

// Machine returns the machine with that id, or nil.
func (c *Cluster) Machine(id string) *Machine { return c.machines[id] }

// MachineCount returns how many machines are present.
func (c *Cluster) MachineCount() int { return c.present }

// IndexLimit returns a number above every machine's [Machine.Index].
func (c *Cluster) IndexLimit() int { return len(c.byIndex.items) }

// SetMachine adds a machine, updates one, or brings back one that was removed.
// The tasks on it stay counted, even if they no longer fit.
func (c *Cluster) SetMachine(spec MachineSpec) error {
	if err := spec.Validate(); err != nil {
		return err
	}
	c.learnResources(spec.Capacity)
	m := c.machines[spec.ID]
	if m == nil {
		m = &Machine{id: spec.ID}
		m.index = c.byIndex.add(m)
		c.machines[m.id] = m
	}
	c.withdraw(m)
	c.setAvoids(m, spec.Avoids)
	m.labels, m.taints = maps.Clone(spec.Labels), slices.Clone(spec.Taints)
	m.setParts(spec.Parts)
	m.setCapacity(c.space.capacity(spec.Capacity))
	m.capacity[Slots] = min(taskLimit(spec.MaxTasks), m.parts.capacity())
	m.recount()
	c.enclose(m, spec.Within)

	m.present = true
	c.present++
	c.space.average = nil
	c.types.indexLabels(m)
	c.markRetype(m)
	c.markOpened(m)
	return nil
}

// RemoveMachine stops a machine from taking new work. It is remembered while it
// holds tasks, since they may still be running there when it returns.
func (c *Cluster) RemoveMachine(id string) error {
	m := c.machines[id]
	if m == nil {
		return ErrUnknownMachine
	}
	c.withdraw(m)
	c.setAvoids(m, nil)
	c.forgetIfGone(m)
	return nil
}

// ObserveMachine records a sample of the machine's load.
func (c *Cluster) ObserveMachine(id string, s MachineSample) error {
	m := c.machines[id]
	if m == nil {
		return ErrUnknownMachine
	}
	m.samples = keepLatest(m.samples, s, MachineSamplesKept)
	c.markStale(m) // its key may depend on the samples
	return nil
}

// withdraw takes the machine out of everything that lists present machines.
func (c *Cluster) withdraw(m *Machine) {
	if !m.present {
		return
	}
	m.present = false
	c.present--
	c.space.average = nil
	c.groups.leave(m)
	c.types.leave(m)
	c.types.unindexLabels(m)
}

func (c *Cluster) setAvoids(m *Machine, owners []Owner) {
	for _, owner := range owners {
		if c.avoided[owner]++; c.avoided[owner] == 1 {
			c.reclassify(owner)
		}
	}
	for _, owner := range m.avoids {
		if c.avoided[owner]--; c.avoided[owner] == 0 {
			delete(c.avoided, owner)
			c.reclassify(owner)
		}
	}
	m.avoids = slices.Clone(owners)
}

func (c *Cluster) forgetIfGone(m *Machine) {
	if !m.present && len(m.tasks) == 0 {
		c.enclose(m, nil)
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

func (c *Cluster) markOpened(m *Machine) {
	if !m.opened {
		m.opened = true
		c.opened = append(c.opened, m)
	}
}
