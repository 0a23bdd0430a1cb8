package cluster

import (
	"time"
	"unique"
)

// TaskID names a task. The caller chooses it.
type TaskID uint64

// State is where a task stands, or what kind of claim it is.
type State uint8

const (
	// Waiting is a task on no machine.
	Waiting State = iota
	// Running is a task on a machine.
	Running
	// Leaving is a task that was told to stop for good, and holds its room until it has.
	Leaving
	// Retired is a task that holds nothing and will not run again.
	Retired

	// Promised is a claim on room that leaving tasks still hold.
	Promised
	// Reserved is a claim for a task that has waited too long. It lasts until enough ends.
	Reserved
	// Kept is a claim for whatever replaces a task that was moved and is leaving.
	Kept
)

// IsClaim reports whether the state is that of a claim.
func (s State) IsClaim() bool { return s >= Promised }

// Task is a task, or a claim that stands in for one on a machine.
type Task struct {
	id      TaskID
	arrival uint64
	class   *Class
	machine *Machine // nil unless it holds room
	// since is when it started, if it runs. If it waits, it is when it would have been
	// submitted had it done all its waiting at a stretch.
	since, waited time.Duration
	round         uint32 // in which it started
	part          int32
	position      int32 // in its machine's tasks or claims, or in its class's queue
	state         State
	lifted        bool
	met           [Kinds]uint8 // the mix on its machine when it started

	inBadge, inGang, inTimers, inClaims int32

	badge *badge
	owner unique.Handle[Owner]
	use   *usage
}

// ID returns the id that the task was submitted under.
func (t *Task) ID() TaskID { return t.id }

// State returns where the task stands.
func (t *Task) State() State { return t.state }

// Class returns the class that the task now belongs to.
func (t *Task) Class() *Class { return t.class }

// Machine returns where the task holds room, or nil.
func (t *Task) Machine() *Machine { return t.machine }

// Part returns the id of the leaf that a task with a machine is on, or "" if it is on none.
func (t *Task) Part() string { return t.machine.parts[t.part].id }

// Since returns the time from which its run, or all its waiting, is counted.
func (t *Task) Since() time.Duration { return t.since }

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
	t.state = Running
	c.occupy(t, m, 0)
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
	var gang *Gang
	if t.state <= Running {
		gang = c.gangOf(&spec.Gang)
	}
	b := c.badgeOf(&spec)
	class := c.classOf(&spec, c.keyOf(&spec), b, gang)
	t.owner = unique.Make(spec.Owner)
	c.badges.wear(t, b)
	c.moveToClass(t, class)
	c.sweepTallies()
	return nil
}

// Requeue makes a task wait again, with the age it had, whatever its state.
func (c *Cluster) Requeue(id TaskID) error {
	t := c.tasks[id]
	if t == nil {
		return ErrUnknownTask
	}
	if t.state == Waiting {
		return nil
	}
	if t.state == Running {
		c.stop(t, Waiting)
		return nil
	}
	c.stop(t, Retired)
	spec := t.specOf()
	gang := c.gangs[spec.Gang.ID]
	if gang == nil {
		gang = c.gangOf(&spec.Gang)
	}
	class := c.classOf(&spec, t.class.key, t.badge, gang)
	t.state, t.since = Waiting, c.now-t.waited
	c.join(t, class)
	c.enqueue(t)
	return nil
}

// Finish forgets a task, whatever its state, and frees its room. If it ran and has
// completed, its gang counts that.
func (c *Cluster) Finish(id TaskID, completed bool) error {
	t := c.tasks[id]
	if t == nil {
		return ErrUnknownTask
	}
	if g := t.Gang(); g != nil && completed && t.state == Running {
		g.completed++
	}
	c.stop(t, Retired)
	c.badges.wear(t, nil)
	c.leaveClass(t.class)
	delete(c.tasks, id)
	c.sweepTallies()
	return nil
}

func (c *Cluster) addTask(id TaskID, spec *TaskSpec) (*Task, error) {
	if c.tasks[id] != nil {
		return nil, ErrTaskExists
	}
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	c.submitted++
	t := &Task{id: id, arrival: c.submitted, since: c.now, inGang: noGang, owner: unique.Make(spec.Owner)}
	gang, b := c.gangOf(&spec.Gang), c.badgeOf(spec)
	c.join(t, c.classOf(spec, c.keyOf(spec), b, gang))
	c.badges.wear(t, b)
	c.tasks[id] = t
	return t, nil
}

// join puts a task that is neither queued nor on a machine in a class and its gang.
func (c *Cluster) join(t *Task, class *Class) {
	class.members++
	if t.state <= Running {
		c.enlist(t, class.gang)
	}
	if old := t.class; old != nil {
		c.leaveClass(old)
	}
	t.class = class
}

func (c *Cluster) moveToClass(t *Task, class *Class) {
	switch m, part := t.machine, t.part; {
	case class == t.class:
	case m != nil:
		c.release(t)
		c.join(t, class)
		c.occupy(t, m, part)
		if claim := c.kept[t.id]; claim != nil {
			was := *claim
			c.DropClaim(claim)
			c.passOn(&was, class)
		}
	case t.state == Waiting:
		c.requeueAs(t, class)
	default:
		c.join(t, class)
	}
}
