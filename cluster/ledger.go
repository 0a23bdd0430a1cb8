package cluster

import (
	"math"
	"slices"
)

// The ledger alone decides whether a task may go to a machine. A round admits
// tasks by class, may take admissions back, and at its end turns each one that
// stands into a running task with [Cluster.Start]. No event may come in between.

// Admit sets aside room for one task of the class on the machine, if every hard
// rule allows it, and reports whether it did.
func (c *Cluster) Admit(class *Class, m *Machine) bool {
	if !m.present || !class.Placeable() || !class.Rules().Allow(m.typ.index) {
		return false
	}
	for d, amount := range class.Request {
		if amount > m.free[d] && amount > 0 {
			return false
		}
	}
	for _, e := range m.within {
		if e.Free() == 0 {
			return false
		}
	}
	c.charge(class, m)
	return true
}

// Retract takes back one admission.
func (c *Cluster) Retract(class *Class, m *Machine) {
	m.credit(class.Request)
	for _, e := range m.within {
		e.used--
	}
	c.markStale(m)
}

// Start gives room that was admitted to the class's oldest waiting task, on the
// least busy leaf of the machine.
func (c *Cluster) Start(class *Class, m *Machine) *Task {
	t := class.Oldest()
	c.dequeue(t)
	m.attach(t, m.parts.pick())
	return t
}

func (c *Cluster) charge(class *Class, m *Machine) {
	m.debit(class.Request)
	c.countWithin(m, 1)
	c.markStale(m)
}

// release takes a running task off its machine.
func (c *Cluster) release(t *Task) {
	m := t.machine
	m.detach(t)
	m.credit(t.class.Request)
	c.countWithin(m, -1)
	c.markStale(m)
	c.markOpened(m)
}

func (m *Machine) attach(t *Task, part int32) {
	t.machine, t.part, t.position = m, part, int32(len(m.tasks))
	m.tasks = append(m.tasks, t)
	m.parts.count(part, 1)
}

func (m *Machine) detach(t *Task) {
	dropAt(&m.tasks, int(t.position)).position = t.position
	m.parts.count(t.part, -1)
	t.machine, t.part = nil, 0
}

// debit stops at the smallest integer: tasks that others placed may ask for any amount.
func (m *Machine) debit(request Vector) {
	for d, amount := range request {
		if m.capacity[d] != unbound {
			m.free[d] = max(m.free[d], math.MinInt64+amount) - amount
		}
	}
}

func (m *Machine) credit(request Vector) {
	for d, amount := range request {
		if m.free[d] == math.MinInt64 && amount > 0 {
			m.recount() // the true figure was lost to the floor
			return
		}
		if m.capacity[d] != unbound {
			m.free[d] += amount
		}
	}
}

// setCapacity keeps the capacity and the free room side by side, as they are read together.
func (m *Machine) setCapacity(capacity Vector) {
	n, both := len(capacity), slices.Concat(capacity, capacity)
	m.capacity, m.free = both[:n:n], both[n:]
}

// recount works out the free room afresh from the capacity and the running tasks.
func (m *Machine) recount() {
	copy(m.free, m.capacity)
	for d, amount := range m.capacity {
		if amount == unbound {
			m.free[d] = math.MaxInt64
		}
	}
	for _, t := range m.tasks {
		m.debit(t.class.Request)
	}
}
