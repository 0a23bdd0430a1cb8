package audit

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/sluice-scheduler/sluice/cluster"
)

// domain returns the machine's value of a topology key.
func (m *machine) domain(key string) (value string, ok bool) {
	if key == "" {
		return m.spec.ID, true
	}
	value, ok = m.spec.Labels[key]
	return value, ok
}

func (m *machine) has(key string) bool {
	_, ok := m.domain(key)
	return ok
}

// anyNear reports whether a task in the machine's domain passes a test. A machine
// without the key is near nothing, and removed machines are near like any other.
func (c *Checker) anyNear(m *machine, key string, test func(*task) bool) bool {
	if c.domains[key] == nil {
		c.domains[key] = map[string][]*machine{}
		for _, other := range c.machines {
			if value, ok := other.domain(key); ok {
				c.domains[key][value] = append(c.domains[key][value], other)
			}
		}
	}
	value, ok := m.domain(key)
	return ok && slices.ContainsFunc(c.domains[key][value], func(near *machine) bool { return slices.ContainsFunc(near.tasks, test) })
}

// selects reports whether one of owner's terms matches the other task.
func selects(owner *cluster.TaskSpec, term *cluster.PeerTerm, other *cluster.TaskSpec) bool {
	inScope := term.AllNamespaces || slices.Contains(term.Namespaces, other.Namespace) ||
		len(term.Namespaces) == 0 && other.Namespace == owner.Namespace
	return inScope && allHold(term.Selector, other.Labels)
}

// objectToNeighbours tests the rules that keep tasks from each other.
func (c *Checker) objectToNeighbours(spec *cluster.TaskSpec, m *machine) (Rule, string) {
	for _, port := range spec.Peers.Ports {
		for _, other := range m.tasks {
			if slices.ContainsFunc(other.spec.Peers.Ports, func(taken cluster.Port) bool { return clash(port, taken) }) {
				return Port, strconv.Itoa(int(port.Number))
			}
		}
	}
	for _, key := range c.apartKeys {
		if c.anyNear(m, key, func(other *task) bool { return shuns(spec, &other.spec, key) || shuns(&other.spec, spec, key) }) {
			return Apart, key
		}
	}
	return None, ""
}

func clash(a, b cluster.Port) bool {
	everywhere := func(p cluster.Port) bool { return p.Address == "" || p.Address == "0.0.0.0" }
	return a.Number == b.Number && cmp.Or(a.Protocol, "TCP") == cmp.Or(b.Protocol, "TCP") &&
		(a.Address == b.Address || everywhere(a) || everywhere(b))
}

func shuns(owner, other *cluster.TaskSpec, key string) bool {
	return slices.ContainsFunc(owner.Peers.Apart, func(term cluster.PeerTerm) bool {
		return term.TopologyKey == key && selects(owner, &term, other)
	})
}

// seeks reports whether owner has With terms, and the other task matches them all.
func seeks(owner, other *cluster.TaskSpec) bool {
	misses := func(term cluster.PeerTerm) bool { return !selects(owner, &term, other) }
	return len(owner.Peers.With) > 0 && !slices.ContainsFunc(owner.Peers.With, misses)
}

// hasCompany reports whether the task's With terms allow the machine.
func (c *Checker) hasCompany(spec *cluster.TaskSpec, m *machine) bool {
	sought := func(other *task) bool {
		return (other.state == cluster.Running || other.leaves()) && seeks(spec, &other.spec)
	}
	met := true
	for _, term := range spec.Peers.With {
		if !m.has(term.TopologyKey) {
			return false
		}
		met = met && c.anyNear(m, term.TopologyKey, sought)
	}
	if met || !seeks(spec, spec) {
		return met
	}
	// It may be the first of its group.
	for _, other := range c.machines {
		inADomain := slices.ContainsFunc(spec.Peers.With, func(term cluster.PeerTerm) bool { return other.has(term.TopologyKey) })
		if inADomain && slices.ContainsFunc(other.tasks, sought) {
			return false
		}
	}
	return true
}

// dependent reports whether the task has a rule that another task's arrival can help to meet.
func (t *task) dependent() bool {
	return len(t.spec.Peers.With) > 0 || slices.ContainsFunc(t.spec.Peers.Spread, isHard)
}

// dependsOn reports whether such a rule counts the other task.
func (t *task) dependsOn(other *task) bool {
	return seeks(&t.spec, &other.spec) || slices.ContainsFunc(t.spec.Peers.Spread, func(s cluster.Spread) bool {
		return isHard(s) && other.spec.Namespace == t.spec.Namespace && allHold(s.Selector, other.spec.Labels)
	})
}
