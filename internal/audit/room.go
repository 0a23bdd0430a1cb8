package audit

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sluice-scheduler/sluice/cluster"
)

type machine struct {
	spec    cluster.MachineSpec
	removed bool
	tasks   []*task
	// changed says that an event since the last round may have taken room from it.
	changed bool
	// free remembers the result of left. Any change sets it to nil.
	free cluster.Resources
}

type enclosure struct{ limit, tasks int64 }

// put charges a task to a machine, unless that is nil.
func (c *Checker) put(t *task, m *machine, leaf string) {
	if m == nil {
		return
	}
	t.machine, t.leaf = m, leaf
	m.tasks, m.free = append(m.tasks, t), nil
	c.countInEnclosures(m, 1)
	c.countInTallies(t, 1)
}

// lift takes a task off its machine, if it is on one.
func (c *Checker) lift(t *task) {
	m := t.machine
	if m == nil {
		return
	}
	c.countInTallies(t, -1)
	c.countInEnclosures(m, -1)
	m.tasks, m.free = slices.DeleteFunc(m.tasks, func(other *task) bool { return other == t }), nil
	t.machine, t.leaf = nil, ""
}

func (c *Checker) countInEnclosures(m *machine, tasks int) {
	for _, e := range m.spec.Within {
		c.enclosures[e.ID].tasks += int64(tasks)
	}
}

// present returns the machines that take new tasks, in order of id.
func (c *Checker) present() []*machine {
	all := slices.SortedFunc(maps.Values(c.machines), func(a, b *machine) int { return strings.Compare(a.spec.ID, b.spec.ID) })
	return filter(all, func(m *machine) bool { return !m.removed })
}

// objectToMachine returns the first rule that starting the task on the machine would
// break, and that rule's subject.
func (c *Checker) objectToMachine(t *task, m *machine) (Rule, string) {
	if rule, subject := c.objectToRoom(&t.spec, m); rule != None {
		return rule, subject
	}
	if !c.hasCompany(&t.spec, m) {
		return With, ""
	}
	if rule, key := c.objectToSkew(t, m); rule != None {
		return rule, key
	}
	if t.gang != nil && !t.gang.mayUse(m) {
		return GangTopology, t.gang.id
	}
	return None, ""
}

func (c *Checker) fits(t *task, m *machine) bool {
	rule, _ := c.objectToMachine(t, m)
	return rule == None
}

func (c *Checker) hasRoom(t *task, m *machine) bool {
	rule, _ := c.objectToRoom(&t.spec, m)
	return rule == None
}

// objectToRoom tests only the rules that no further task can help to meet. They are
// those that a claim is charged under.
func (c *Checker) objectToRoom(spec *cluster.TaskSpec, m *machine) (Rule, string) {
	if m.removed {
		return RemovedMachine, ""
	}
	if rule := brokenConstraint(spec, &m.spec); rule != None {
		return rule, ""
	}
	// Of several resources that are short, name the same one every time.
	short := ""
	for name, amount := range spec.Request {
		left, stated := m.left()[name]
		binds := stated || !slices.Contains(c.options.OptionalResources, name)
		if binds && amount > left && (short == "" || name < short) {
			short = name
		}
	}
	if short != "" {
		return Resource, short
	}
	if int64(len(m.tasks)) >= slots(m.spec.MaxTasks, m.spec.Parts) {
		return MachineLimit, ""
	}
	for _, within := range m.spec.Within {
		if e := c.enclosures[within.ID]; e.limit > 0 && e.tasks >= e.limit {
			return EnclosureLimit, within.ID
		}
	}
	return c.objectToNeighbours(spec, m)
}

// left returns what the tasks leave of each resource that the machine states.
// It stops at zero, so it cannot overflow however full the machine is.
func (m *machine) left() cluster.Resources {
	if m.free == nil {
		m.free = maps.Clone(m.spec.Capacity)
		for name, amount := range m.free {
			for _, t := range m.tasks {
				amount = max(0, amount-t.spec.Request[name])
			}
			m.free[name] = amount
		}
	}
	return m.free
}

// slots returns how many tasks a machine or a part can hold, given its own limit
// and the parts inside it. While a machine holds fewer, some leaf has room.
func slots(limit int64, parts []cluster.Part) int64 {
	if limit == 0 {
		limit = math.MaxInt64
	}
	if len(parts) == 0 {
		return limit
	}
	var total int64
	for _, p := range parts {
		total += min(slots(p.MaxTasks, p.Parts), limit-total)
	}
	return total
}

// objectToLeaf returns the rule that one more task on the named part would break.
func (m *machine) objectToLeaf(leaf string) (Rule, string) {
	path := pathTo(leaf, m.spec.Parts)
	if path == nil && (leaf != "" || len(m.spec.Parts) > 0) {
		return NotALeaf, leaf
	}
	for depth, part := range path {
		var below int64
		for _, t := range m.tasks {
			if pathTo(t.leaf, path[depth:depth+1]) != nil {
				below++
			}
		}
		if part.MaxTasks > 0 && below >= part.MaxTasks {
			return PartLimit, part.ID
		}
	}
	return None, ""
}

// pathTo returns the parts that lead to a leaf, itself last, or nil if there is
// no such leaf.
func pathTo(leaf string, parts []cluster.Part) []cluster.Part {
	for _, p := range parts {
		if len(p.Parts) == 0 && p.ID == leaf {
			return []cluster.Part{p}
		}
		if rest := pathTo(leaf, p.Parts); rest != nil {
			return append([]cluster.Part{p}, rest...)
		}
	}
	return nil
}
