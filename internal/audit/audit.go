// Package audit checks a scheduler's decisions. A [Checker] is told the same
// events as the scheduler, and then judges each placement, in order, and what a
// round left waiting.
//
// It is meant to be obviously right. It reads the plain specs of package
// cluster and calls none of the engine's code, so that the two cannot share a
// mistake.
package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-scheduler/sluice/cluster"
)

// Checker mirrors a cluster. Tell it only the events that the scheduler
// accepted, and do not modify a spec after handing it over.
type Checker struct {
	optional   []string
	machines   map[string]*machine
	enclosures map[string]*enclosure
	tasks      map[cluster.TaskID]*task
}

type enclosure struct{ limit, tasks int64 }

type task struct {
	spec    cluster.TaskSpec
	machine *machine // nil while it waits
	leaf    string   // "" if it sits on none
}

// New returns a checker of an empty cluster. Optional resources bind only on
// machines whose capacity names them.
func New(optionalResources ...string) *Checker {
	return &Checker{
		optional:   optionalResources,
		machines:   map[string]*machine{},
		enclosures: map[string]*enclosure{},
		tasks:      map[cluster.TaskID]*task{},
	}
}

// SetMachine adds a machine, changes it or brings it back. Its tasks stay.
func (c *Checker) SetMachine(spec cluster.MachineSpec) {
	m := c.machines[spec.ID]
	if m == nil {
		m = &machine{}
		c.machines[spec.ID] = m
	}
	c.countInEnclosures(m, -len(m.tasks))
	m.spec, m.removed, m.free = spec, false, nil
	for _, e := range spec.Within {
		if c.enclosures[e.ID] == nil {
			c.enclosures[e.ID] = &enclosure{}
		}
		c.enclosures[e.ID].limit = e.MaxTasks
	}
	c.countInEnclosures(m, len(m.tasks))
	for _, t := range m.tasks {
		if pathTo(t.leaf, spec.Parts) == nil {
			t.leaf = ""
		}
	}
}

// RemoveMachine closes a machine to new tasks. Those on it still count.
func (c *Checker) RemoveMachine(id string) { c.machines[id].removed = true }

// Submit adds a waiting task.
func (c *Checker) Submit(id cluster.TaskID, spec cluster.TaskSpec) { c.tasks[id] = &task{spec: spec} }

// Update changes what a task needs. A running task stays where it is.
func (c *Checker) Update(id cluster.TaskID, spec cluster.TaskSpec) {
	t := c.tasks[id]
	t.spec = spec
	if t.machine != nil {
		t.machine.free = nil
	}
}

// Occupy adds a task that someone else placed, and that no rule binds.
func (c *Checker) Occupy(id cluster.TaskID, spec cluster.TaskSpec, machineID string) {
	c.Submit(id, spec)
	c.start(c.tasks[id], c.machines[machineID], "")
}

// Requeue makes a task wait again.
func (c *Checker) Requeue(id cluster.TaskID) {
	t := c.tasks[id]
	if m := t.machine; m != nil {
		m.tasks, m.free = slices.DeleteFunc(m.tasks, func(other *task) bool { return other == t }), nil
		c.countInEnclosures(m, -1)
		t.machine, t.leaf = nil, ""
	}
}

// Finish forgets a task, waiting or running.
func (c *Checker) Finish(id cluster.TaskID) {
	c.Requeue(id)
	delete(c.tasks, id)
}

// Place judges a placement, and returns the first rule that it breaks or nil.
// part is a leaf of the machine, or "" for a machine without parts. A waiting
// task put on a known machine runs there even against the rules, as it would in
// a real cluster.
func (c *Checker) Place(id cluster.TaskID, machineID, part string) *Violation {
	t, m := c.tasks[id], c.machines[machineID]
	v := Violation{Task: id, Machine: machineID}
	switch {
	case t == nil:
		v.Rule = UnknownTask
	case t.machine != nil:
		v.Rule = AlreadyPlaced
	case m == nil:
		v.Rule = UnknownMachine
	default:
		if v.Rule, v.Subject = c.objectToMachine(&t.spec, m); v.Rule == None {
			v.Rule, v.Subject = m.objectToLeaf(part)
		}
		c.start(t, m, part)
	}
	if v.Rule == None {
		return nil
	}
	return &v
}

// LeftWaiting returns a violation for each waiting task that fits somewhere, in
// order of id. Call it once a round's placements are all in.
func (c *Checker) LeftWaiting() []Violation {
	waiting := c.Waiting()
	if len(waiting) == 0 {
		return nil
	}
	machines := slices.SortedFunc(maps.Values(c.machines), func(a, b *machine) int { return strings.Compare(a.spec.ID, b.spec.ID) })
	var violations []Violation
	// Equal specs get equal answers, so a job's tasks need one search.
	firstFit := map[string]int{}
	for _, id := range waiting {
		spec := &c.tasks[id].spec
		key := fmt.Sprintf("%#v", *spec)
		at, searched := firstFit[key]
		if !searched {
			at = slices.IndexFunc(machines, func(m *machine) bool {
				rule, _ := c.objectToMachine(spec, m)
				return rule == None
			})
			firstFit[key] = at
		}
		if at >= 0 {
			violations = append(violations, Violation{Rule: LeftWaiting, Task: id, Machine: machines[at].spec.ID})
		}
	}
	return violations
}

// Waiting returns the tasks that are on no machine, in order of id.
func (c *Checker) Waiting() []cluster.TaskID {
	var waiting []cluster.TaskID
	for id, t := range c.tasks {
		if t.machine == nil {
			waiting = append(waiting, id)
		}
	}
	slices.Sort(waiting)
	return waiting
}

func (c *Checker) start(t *task, m *machine, leaf string) {
	t.machine, t.leaf = m, leaf
	m.tasks, m.free = append(m.tasks, t), nil
	c.countInEnclosures(m, 1)
}

func (c *Checker) countInEnclosures(m *machine, tasks int) {
	for _, e := range m.spec.Within {
		c.enclosures[e.ID].tasks += int64(tasks)
	}
}
