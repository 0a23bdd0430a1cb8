package cluster

import (
	"slices"

	"github.com/sluice-scheduler/sluice/internal/grow"
)

// The ledger alone decides whether a task may go to a machine. A round admits tasks by
// class, may take admissions back, and turns each one that stands into a running task with
// [Cluster.Start]. No event may come in between.
//
// An admission has two halves. Hold checks and records all that is indifferent to order.
// Confirm does the same for the ordered ties, so tasks must start in the order in which
// they were confirmed.

// Hold sets aside room for one task of the class on the machine, if its rules, the room
// and the ties that bar allow it, and reports whether it did.
func (c *Cluster) Hold(class *Class, m *Machine) bool {
	if !class.allows(m) || !m.Fits(class.Request) || class.ties != nil && class.barred(m) != nil {
		return false
	}
	for _, e := range m.within {
		if e.Free() == 0 {
			return false
		}
	}
	c.apply(entry{class: class, machine: m, change: 1})
	return true
}

// Retract takes back a hold that is not confirmed.
func (c *Cluster) Retract(class *Class, m *Machine) {
	c.apply(entry{class: class, machine: m, change: -1})
}

// Confirm completes the admission of a hold, if the ordered ties allow it now.
func (c *Cluster) Confirm(class *Class, m *Machine) bool {
	if class.premature(m) != nil {
		return false
	}
	if class.tallies != nil {
		c.apply(entry{class: class, machine: m, change: 1, ordered: true})
	}
	return true
}

// Unconfirm leaves an admission as a hold. That may void those confirmed after it.
func (c *Cluster) Unconfirm(class *Class, m *Machine) {
	if class.tallies != nil {
		c.apply(entry{class: class, machine: m, change: -1, ordered: true})
	}
}

// Lift has the ledger count a task or a claim as gone, though it stays on its machine.
// Before the round ends it must be put back, or else evicted, moved or dropped.
func (c *Cluster) Lift(t *Task) { c.apply(entry{task: t, change: -1}) }

// PutBack undoes [Cluster.Lift], whether or not there is room.
func (c *Cluster) PutBack(t *Task) { c.apply(entry{task: t, change: 1}) }

// Lifted reports whether the ledger counts the task as gone.
func (t *Task) Lifted() bool { return t.lifted }

// LiftedCount returns how many of the machine's occupants are.
func (m *Machine) LiftedCount() int { return int(m.lifted) }

// entry is one change to the ledger: to a task, or else to half an admission.
type entry struct {
	task    *Task
	class   *Class
	machine *Machine
	change  int32
	ordered bool
}

// Mark is the point at which a transaction began.
type Mark int

// Begin opens a transaction. Transactions nest, and each ends in Keep or Undo.
func (c *Cluster) Begin() Mark {
	c.open++
	return Mark(len(c.journal))
}

// Keep ends the innermost transaction, and lets its changes stand.
func (c *Cluster) Keep() {
	if c.open--; c.open == 0 {
		clear(c.journal)
		c.journal = c.journal[:0]
	}
}

// Undo ends the innermost transaction, and takes back its changes.
func (c *Cluster) Undo(mark Mark) {
	for _, e := range slices.Backward(c.journal[mark:]) {
		e.change = -e.change
		c.perform(&e)
	}
	clear(c.journal[mark:])
	c.journal = c.journal[:mark]
	c.open--
}

func (c *Cluster) apply(e entry) {
	if c.open > 0 {
		c.journal = grow.Push(c.journal, e)
	}
	c.perform(&e)
}

func (c *Cluster) perform(e *entry) {
	switch {
	case e.task != nil:
		c.weigh(e.task, e.change)
	case e.ordered:
		c.count(e.class, e.machine, e.change, true, Running)
	default:
		c.charge(e.class, e.machine, e.change, Running)
	}
}

func (class *Class) allows(m *Machine) bool { return class.Placeable() && class.rules.allowMachine(m) }

// weigh counts a task or a claim in or out of everything on and above its machine.
func (c *Cluster) weigh(t *Task, change int32) {
	if t.lifted || change < 0 {
		t.machine.lifted -= change
	}
	t.lifted = change < 0
	c.charge(t.class, t.machine, change, t.state)
	c.count(t.class, t.machine, change, true, t.state)
	c.note(t, change)
}

func (c *Cluster) charge(class *Class, m *Machine, change int32, state State) {
	if change > 0 {
		m.debit(class.Request)
	} else {
		m.credit(class.Request)
	}
	for _, e := range m.within {
		e.used += int64(change)
	}
	if c.options.Kinds {
		m.mix[class.spec.Profile.Kind] += change
	}
	c.count(class, m, change, false, state)
	c.markStale(m)
}

// count changes the class's ordered tallies, or the others.
func (c *Cluster) count(class *Class, m *Machine, change int32, ordered bool, state State) {
	for _, t := range class.tallies {
		if t.ordered == ordered && t.counts(state) {
			if t.filter != nil {
				c.retype(m)
			}
			t.add(m, change)
			c.markStale(m)
		}
	}
}

// note counts what an admission does not, since it is of no task yet.
func (c *Cluster) note(t *Task, change int32) {
	if g := t.Gang(); g != nil {
		g.running += int(change)
	}
	for _, e := range t.machine.within {
		e.byState[t.state] += int64(change)
	}
}
