package audit

import (
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// Place judges a placement, and returns the first rule that it breaks or nil.
// part is a leaf of the machine, or "" for a machine without parts. A waiting
// task put on a known machine runs there even against the rules, as it would in
// a real cluster.
func (c *Checker) Place(id cluster.TaskID, machineID, part string) *Violation {
	d := scheduler.Delta{Kind: scheduler.Place, Task: id, Machine: machineID, Part: part}
	rule, subject := c.objectToNames(d), ""
	if rule == None {
		rule, subject = c.objectToDelta(d)
		c.apply(d)
	}
	if rule == None {
		return nil
	}
	return &Violation{rule, id, machineID, subject}
}

// objectToNames returns the rule, if any, that keeps a delta from being applied at all.
func (c *Checker) objectToNames(d scheduler.Delta) Rule {
	t, m := c.tasks[d.Task], c.machines[d.Machine]
	givesUp := d.Kind == scheduler.Expire && d.Machine == ""
	switch {
	case d.Kind < scheduler.Place || d.Kind > scheduler.Expire:
		return UnknownKind
	case t == nil:
		return UnknownTask
	case t.leaves() || t.state == cluster.Retired:
		return Gone
	case d.Kind == scheduler.Place || givesUp:
		if !t.waits() {
			return AlreadyPlaced
		}
	case t.waits() || d.Kind != scheduler.Migrate && m != t.machine:
		return NotRunning
	}
	if m == nil && !givesUp {
		return UnknownMachine
	}
	return None
}

// objectToDelta returns the first rule that a delta breaks, whatever comes after it.
func (c *Checker) objectToDelta(d scheduler.Delta) (Rule, string) {
	t, m := c.tasks[d.Task], c.machines[d.Machine]
	switch d.Kind {
	case scheduler.Place:
		return c.objectToStart(t, m, d.Part)
	case scheduler.Preempt:
		switch {
		case t.leaf != "" && t.leaf != d.Part:
			return NotRunning, d.Part
		case c.options.NoPreemption:
			return PreemptionOff, ""
		case t.spec.Policy.Protected:
			return Protected, ""
		}
	case scheduler.Migrate:
		switch {
		case t.spec.Policy.Protected:
			return Protected, ""
		case !c.movable(t):
			return Immovable, ""
		case m == t.machine:
			return SameMachine, ""
		}
		defer c.setAside(t)()
		return c.objectToStart(t, m, d.Part)
	case scheduler.Expire:
		if !c.due(t) {
			return NotDue, ""
		}
	}
	return None, ""
}

func (c *Checker) objectToStart(t *task, m *machine, leaf string) (Rule, string) {
	if rule, subject := c.objectToMachine(t, m); rule != None {
		return rule, subject
	}
	return m.objectToLeaf(leaf)
}

func (c *Checker) movable(t *task) bool {
	if t.spec.Policy.AtMostOnce || t.gang != nil || t.dependent() {
		return false
	}
	for _, other := range c.tasks {
		if (other.waits() || other.state == cluster.Running) && other.dependsOn(t) {
			return false
		}
	}
	return true
}

func (c *Checker) apply(d scheduler.Delta) {
	t, m := c.tasks[d.Task], c.machines[d.Machine]
	switch {
	case d.Kind == scheduler.Place:
		c.become(t, cluster.Running, m, d.Part)
	case d.Kind == scheduler.Migrate && t.spec.Policy.Lingers:
		c.become(t, cluster.Leaving, t.machine, t.leaf)
		t.movedTo = d.Machine
	case d.Kind == scheduler.Migrate:
		c.lift(t)
		c.put(t, m, d.Part)
	case t.waits():
		c.become(t, cluster.Retired, nil, "")
	case d.Kind == scheduler.Preempt && !t.spec.Policy.AtMostOnce:
		c.stop(t, cluster.Waiting)
	default:
		c.stop(t, cluster.Retired)
	}
}
