package cluster

import (
	"cmp"
	"slices"
	"unique"
)

// Profile returns that of the class's tasks, as far as the cluster was asked to tell them apart by
// it. The caller must not change it.
func (class *Class) Profile() *Profile { return &class.spec.Profile }

// profileOf returns the part of a spec's profile that its class stands for.
func (c *Cluster) profileOf(spec *TaskSpec) (p Profile) {
	if c.options.Kinds {
		p.Kind = spec.Profile.Kind
	}
	if c.options.Programs {
		p.Program = spec.Profile.Program
	}
	if c.options.Inputs {
		p.Inputs = spec.Profile.Inputs
	}
	return p
}

func (p Profile) clone() Profile {
	p.Inputs = slices.Clone(p.Inputs)
	for i, input := range p.Inputs {
		p.Inputs[i].Holders = slices.Clone(input.Holders)
	}
	return p
}

func (id identity) profile(p *Profile) identity {
	id = id.number(int64(p.Kind)).text(p.Program).number(int64(len(p.Inputs)))
	for _, input := range p.Inputs {
		id = id.number(input.Bytes).number(int64(len(input.Holders)))
		for _, holder := range input.Holders {
			id = id.text(holder)
		}
	}
	return id
}

// Mix counts all that the ledger has on the machine. It is zero unless [Options.Kinds] is set.
func (m *Machine) Mix() Mix { return m.mix }

// Neighbours returns the mix of the other tasks on a running task's machine: that of when it
// started, and that of now, added together.
func (t *Task) Neighbours() (twice Mix) {
	for kind, n := range t.machine.parts[0].mix {
		twice[kind] = n + int32(t.met[kind])
	}
	twice[t.class.spec.Profile.Kind]--
	return twice
}

// Penalties returns the machine's own, plus those of the best path to a leaf for each kind.
func (m *Machine) Penalties() Penalties { return m.parts[0].least }

// Shape is equal for machines with the same capacity and the same number of leaves.
func (m *Machine) Shape() string { return m.shape }

// Rack returns the machine's rack, or nil.
func (m *Machine) Rack() *Rack { return m.rack }

// Rack is machines between which data moves cheaply.
type Rack struct {
	id       string
	machines []*Machine
}

// Machines returns those that are present. The caller must not change it.
func (r *Rack) Machines() []*Machine { return r.machines }

// Holder returns the present machine with that id, or else with that name, or nil.
func (c *Cluster) Holder(idOrName string) *Machine {
	if m := c.machines[idOrName]; m != nil && m.present {
		return m
	}
	if named := c.named[idOrName]; len(named) > 0 {
		return named[0]
	}
	return nil
}

// locate enters a present machine under its name and in its rack, and notes its shape.
func (c *Cluster) locate(m *Machine, spec *MachineSpec) {
	shape := newIdentity().number(m.parts[0].leaves)
	for _, name := range spec.Capacity.names() {
		shape = shape.text(name).number(spec.Capacity[name])
	}
	m.shape = unique.Make(string(shape)).Value()
	if m.name = spec.Name; m.name != "" {
		c.named[m.name] = append(c.named[m.name], m)
	}
	enclosure := ""
	if n := len(spec.Within); n > 0 {
		enclosure = spec.Within[n-1].ID
	}
	if id := cmp.Or(spec.Labels[RackLabel], enclosure); id != "" {
		if m.rack = c.racks[id]; m.rack == nil {
			m.rack = &Rack{id: id}
			c.racks[id] = m.rack
		}
		m.rack.machines = append(m.rack.machines, m)
	}
}

func (c *Cluster) dislocate(m *Machine) {
	if m.name != "" {
		dropKeyed(c.named, m.name, m)
	}
	if r := m.rack; r != nil {
		if drop(&r.machines, m); len(r.machines) == 0 {
			delete(c.racks, r.id)
		}
	}
	m.name, m.rack = "", nil
}
