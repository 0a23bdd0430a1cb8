package audit

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// setAside takes tasks off their machines until restore is called.
func (c *Checker) setAside(tasks ...*task) (restore func()) {
	machines, leaves := make([]*machine, len(tasks)), make([]string, len(tasks))
	for i, t := range tasks {
		machines[i], leaves[i] = t.machine, t.leaf
		c.lift(t)
	}
	return func() {
		for i, t := range slices.Backward(tasks) {
			c.put(t, machines[i], leaves[i])
		}
	}
}

// charge puts a stand-in for each claim on its machine, until release is called.
func (c *Checker) charge(claims []claim) (standIns []*task, release func()) {
	for _, k := range claims {
		standIn := &task{spec: k.owner.spec, id: k.Task, state: k.Kind}
		c.put(standIn, c.machines[k.Machine], "")
		standIns = append(standIns, standIn)
	}
	return standIns, func() { c.setAside(standIns...) }
}

// onceLeft answers a question about a task as things will stand when the leaving tasks
// have gone and the claims are taken up. The task itself is on no machine meanwhile.
func (c *Checker) onceLeft(t *task, claims []claim, question func() bool) bool {
	defer c.setAside(append(c.tasksWhere((*task).leaves), t)...)()
	_, release := c.charge(claims)
	defer release()
	return question()
}

// emptied returns a checker with the same machines and no tasks.
func (c *Checker) emptied() *Checker {
	e := For(c.options)
	e.now, e.news, e.apartKeys = c.now, c.news, slices.Clone(c.apartKeys)
	for id, m := range c.machines {
		e.machines[id] = &machine{spec: m.spec, removed: m.removed, changed: m.changed}
	}
	for id, within := range c.enclosures {
		e.enclosures[id] = &enclosure{limit: within.limit}
	}
	return e
}

// clone returns a copy on which deltas can be tried.
func (c *Checker) clone() *Checker {
	twin := c.emptied()
	for id, original := range c.tasks {
		t := *original
		t.machine, t.gang = nil, nil
		if original.machine != nil {
			twin.put(&t, twin.machines[original.machine.spec.ID], original.leaf)
		}
		twin.tasks[id] = &t
		twin.enrol(&t)
	}
	for id, g := range c.gangs {
		twin.gangs[id].gangFacts = g.gangFacts
	}
	return twin
}

// tryStarting runs a waiting task on a machine until undo is called.
func (c *Checker) tryStarting(t *task, m *machine) (undo func()) {
	c.become(t, cluster.Running, m, "")
	return func() { c.become(t, cluster.Waiting, nil, "") }
}
