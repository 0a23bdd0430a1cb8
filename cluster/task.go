package cluster

import "unique"

// TaskID names a task. The caller chooses it.
type TaskID uint64

// Task is a task that waits or runs.
type Task struct {
	id       TaskID
	arrival  uint64
	class    *Class
	machine  *Machine // nil while it waits
	part     int32
	position int32 // in its machine's tasks, or in its class's queue
	owner    unique.Handle[Owner]
	samples  []TaskSample
}

// ID returns the id that the task was submitted under.
func (t *Task) ID() TaskID { return t.id }

// Class returns the class that the task now belongs to.
func (t *Task) Class() *Class { return t.class }

// Machine returns where the task runs, or nil while it waits.
func (t *Task) Machine() *Machine { return t.machine }

// Part returns the id of the leaf that a running task is on, or "" if it is on none.
func (t *Task) Part() string { return t.machine.parts[t.part].id }

// Task returns the task with that id, or nil.
func (c *Cluster) Task(id TaskID) *Task { return c.tasks[id] }

// Submit adds a waiting task.
func (c *Cluster) Submit(id TaskID, spec TaskSpec) error {
	t, err := c.addTask(id, &spec)
	if err != nil {
		return err
	}
	c.enqueue(t)
	return nil
}

// Occupy adds a task that someone else has placed. It is counted whether or not
// it fits, and even on a machine that was removed and is still remembered.
func (c *Cluster) Occupy(id TaskID, spec TaskSpec, machine string) error {
	m := c.machines[machine]
	if m == nil {
		return ErrUnknownMachine
	}
	t, err := c.addTask(id, &spec)
	if err != nil {
		return err
	}
	m.attach(t, 0)
	c.charge(t.class, m)
	return nil
}

// Update replaces what a task needs. A waiting task keeps its age. A running one
// stays where it is and is charged its new request, whether or not that fits.
func (c *Cluster) Update(id TaskID, spec TaskSpec) error {
	t := c.tasks[id]
	if t == nil {
		return ErrUnknownTask
	}
	if err := spec.Validate(); err != nil {
		return err
	}
	t.owner = unique.Make(spec.Owner)
	c.moveToClass(t, c.classOf(&spec, c.keyOf(&spec)))
	return nil
}

// Requeue makes a running task wait again, with the age it had.
func (c *Cluster) Requeue(id TaskID) error {
	t := c.tasks[id]
	if t == nil {
		return ErrUnknownTask
	}
	if t.machine != nil {
		c.vacate(t)
		c.enqueue(t)
		c.classifyByOwner(t)
	}
	return nil
}

// Finish forgets a task, waiting or running, and frees its room.
func (c *Cluster) Finish(id TaskID) error {
	t := c.tasks[id]
	if t == nil {
		return ErrUnknownTask
	}
	if t.machine != nil {
		c.vacate(t)
	} else {
		c.dequeue(t)
	}
	c.leaveClass(t.class)
	delete(c.tasks, id)
	return nil
}

// ObserveTask records a sample of what the task uses.
func (c *Cluster) ObserveTask(id TaskID, s TaskSample) error {
	t := c.tasks[id]
	if t == nil {
		return ErrUnknownTask
	}
	t.samples = keepLatest(t.samples, s, TaskSamplesKept)
	if t.machine != nil {
		c.markStale(t.machine) // its key may depend on the samples
	}
	return nil
}

// vacate takes a running task off its machine for good.
func (c *Cluster) vacate(t *Task) {
	m := t.machine
	c.release(t)
	c.forgetIfGone(m)
}

func (c *Cluster) addTask(id TaskID, spec *TaskSpec) (*Task, error) {
	if c.tasks[id] != nil {
		return nil, ErrTaskExists
	}
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	c.submitted++
	t := &Task{id: id, arrival: c.submitted, class: c.classOf(spec, c.keyOf(spec)), owner: unique.Make(spec.Owner)}
	t.class.members++
	c.tasks[id] = t
	return t, nil
}

func (c *Cluster) moveToClass(t *Task, class *Class) {
	old := t.class
	if class == old {
		return
	}
	class.members++
	if m, part := t.machine, t.part; m != nil {
		c.release(t)
		t.class = class
		m.attach(t, part)
		c.charge(class, m)
	} else {
		c.dequeue(t)
		t.class = class
		c.enqueue(t)
	}
	c.leaveClass(old)
}
