package cluster

import "slices"

// Topology divides the machines into domains by the value of one label. Removed
// machines keep their place while they are remembered.
type Topology struct {
	key     string
	of      []int32 // by machine index
	domains table[domain]
	byValue map[string]int32
	shared  int
	tallies int
	cluster *Cluster
}

type domain struct {
	value    string
	machines []*Machine
}

const (
	// NoDomain is the domain of a machine that lacks the label.
	NoDomain = -1
	// ownDomain stands, in a group, for each machine's being alone in its domain.
	ownDomain = -2

	// idleTopologiesKept may outlast their last tally: making one regroups every machine.
	idleTopologiesKept = 8
)

// Key returns the label, or "" if each machine is a domain.
func (t *Topology) Key() string { return t.key }

// Size returns how many domains there are.
func (t *Topology) Size() int { return len(t.byValue) }

// SharedCount returns how many of them have several machines.
func (t *Topology) SharedCount() int { return t.shared }

// Limit returns a number above every domain.
func (t *Topology) Limit() int32 { return int32(len(t.domains.items)) }

// Domain returns the machine's domain, or [NoDomain].
func (t *Topology) Domain(m *Machine) int32 { return t.of[m.index] }

// Machines returns a domain's machines, present or not. The caller must not change it.
func (t *Topology) Machines(domain int32) []*Machine {
	if d := t.domains.items[domain]; d != nil {
		return d.machines
	}
	return nil
}

// Shared reports whether a domain has several machines. A [Group] lies within one shared
// domain, or else each of its machines is alone in its own, with equal counts.
func (t *Topology) Shared(domain int32) bool { return len(t.domains.items[domain].machines) > 1 }

func (c *Cluster) topologyOf(key string) *Topology {
	if i := slices.IndexFunc(c.topologies, func(t *Topology) bool { return t.key == key }); i >= 0 {
		return c.topologies[i]
	}
	idle := 0
	c.topologies = slices.DeleteFunc(c.topologies, func(t *Topology) bool {
		if t.tallies == 0 {
			idle++
		}
		return t.tallies == 0 && idle > idleTopologiesKept
	})
	t := &Topology{key: key, byValue: map[string]int32{}, cluster: c}
	c.topologies = append(c.topologies, t)
	for _, m := range c.byIndex.items {
		if m != nil {
			t.join(m)
			c.markStale(m)
		}
	}
	return t
}

func (t *Topology) join(m *Machine) {
	for len(t.of) <= int(m.index) {
		t.of = append(t.of, NoDomain)
	}
	value, labelled := m.labels[t.key]
	if t.key == "" {
		value, labelled = m.id, true
	}
	if labelled && t.of[m.index] != NoDomain && t.domains.items[t.of[m.index]].value == value {
		return
	}
	if t.leave(m); !labelled {
		return
	}
	index, known := t.byValue[value]
	if !known {
		index = t.domains.add(&domain{value: value})
		t.byValue[value] = index
	}
	d := t.domains.items[index]
	d.machines, t.of[m.index] = append(d.machines, m), index
	if len(d.machines) == 2 {
		t.shared++
		t.cluster.markStale(d.machines[0])
	}
}

func (t *Topology) leave(m *Machine) {
	index := t.of[m.index]
	if index == NoDomain {
		return
	}
	t.of[m.index] = NoDomain
	d := t.domains.items[index]
	switch drop(&d.machines, m); len(d.machines) {
	case 0:
		delete(t.byValue, d.value)
		t.domains.remove(index)
	case 1:
		t.shared--
		t.cluster.markStale(d.machines[0])
	}
}

// appendDomains appends what the topologies can tell apart of the machine.
func (c *Cluster) appendDomains(domains []int32, m *Machine) []int32 {
	for _, t := range c.topologies {
		d := t.Domain(m)
		if d != NoDomain && !t.Shared(d) {
			d = ownDomain
		}
		domains = append(domains, d)
	}
	return domains
}

// span is how many domains of a topology have a machine that some rules allow.
type span struct {
	domains int
	layout  uint64
}

func (r *Rules) spanIn(t *Topology) span {
	s := r.spans[t]
	if s.layout != t.cluster.layout {
		s = span{layout: t.cluster.layout}
		for _, d := range t.domains.items {
			if d != nil && slices.ContainsFunc(d.machines, r.allowMachine) {
				s.domains++
			}
		}
		if r.spans == nil {
			r.spans = map[*Topology]span{}
		}
		r.spans[t] = s
	}
	return s
}
