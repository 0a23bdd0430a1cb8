// Package audit checks a scheduler's decisions. A [Checker] is told the same
// events as the scheduler, and then judges what it decided, at one of three depths:
//
//   - [Checker.Place] and [Checker.LeftWaiting] suit a scheduler that only places.
//   - [Checker.Round] judges deltas of every kind, in order, and is as quick.
//   - [Checker.Review] adds the promises about a round as a whole. It searches and
//     replays, so it is for small clusters.
//
// It is meant to be obviously right. It reads plain data (specs, options, deltas and
// claims) and calls none of the engine's code, so that the two cannot share a
// mistake. Where a round's deltas do not show whether a promise was kept, it gives
// the scheduler the benefit of the doubt.
package audit

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// Checker mirrors a cluster. Tell it only the events that the scheduler
// accepted, and do not modify a spec after handing it over.
type Checker struct {
	options    scheduler.Options
	machines   map[string]*machine
	enclosures map[string]*enclosure
	tasks      map[cluster.TaskID]*task
	gangs      map[string]*gang
	arrivals   int
	// apartKeys has the topology key of every Apart term so far.
	apartKeys []string

	epoch *time.Time
	now   time.Duration // since the epoch
	// news is the most that has happened since the last round.
	news       news
	timePassed bool

	// These only remember answers, and can be cleared at any time.
	domains map[string]map[string][]*machine // by label and value
	tallies map[tallyKey]*tally
}

type news uint8

const (
	nothing news = iota
	// routine is what cannot spoil a claim: arrivals, time, samples, a victim's end.
	routine
	upheaval
)

// New returns a checker of an empty cluster under the default options. Optional
// resources bind only on machines whose capacity names them.
func New(optionalResources ...string) *Checker {
	return For(scheduler.Options{OptionalResources: optionalResources})
}

// For returns a checker of an empty cluster, for an engine with these options.
func For(options scheduler.Options) *Checker {
	options.ReserveAfter = cmp.Or(options.ReserveAfter, 5*time.Minute)
	return &Checker{
		options:    options,
		machines:   map[string]*machine{},
		enclosures: map[string]*enclosure{},
		tasks:      map[cluster.TaskID]*task{},
		gangs:      map[string]*gang{},
		domains:    map[string]map[string][]*machine{},
		tallies:    map[tallyKey]*tally{},
	}
}

// SetTime sets the clock, which never goes back. Events before the first call count
// as at its time.
func (c *Checker) SetTime(now time.Time) {
	if c.epoch == nil {
		c.epoch = &now
	}
	if elapsed := now.Sub(*c.epoch); elapsed > c.now {
		c.now, c.news, c.timePassed = elapsed, max(c.news, routine), true
	}
}

// Observe notes that the scheduler got a sample, so that its next round is not idle.
func (c *Checker) Observe() { c.news = max(c.news, routine) }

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
	c.noteMachine(m)
}

// RemoveMachine closes a machine to new tasks. Those on it still count.
func (c *Checker) RemoveMachine(id string) {
	c.machines[id].removed = true
	c.noteMachine(c.machines[id])
}

// Submit adds a waiting task.
func (c *Checker) Submit(id cluster.TaskID, spec cluster.TaskSpec) {
	c.arrivals++
	t := &task{id: id, state: cluster.Waiting, arrival: c.arrivals, since: c.now}
	c.tasks[id] = t
	c.setSpec(t, spec)
	if t.gang == nil {
		c.noteTask(t, routine)
	} else {
		c.noteTask(t, upheaval)
	}
}

// Update changes what a task needs. It keeps its state and its place.
func (c *Checker) Update(id cluster.TaskID, spec cluster.TaskSpec) {
	t := c.tasks[id]
	c.noteTask(t, upheaval) // for the gang that it may leave
	restore := c.setAside(t)
	c.setSpec(t, spec)
	restore()
	c.noteTask(t, upheaval)
	if t.machine != nil {
		t.machine.changed = true
	}
}

// Occupy adds a task that someone else placed, and that no rule binds.
func (c *Checker) Occupy(id cluster.TaskID, spec cluster.TaskSpec, machineID string) {
	c.Submit(id, spec)
	m := c.machines[machineID]
	c.become(c.tasks[id], cluster.Running, m, "")
	m.changed, c.news = true, upheaval
}

// Requeue makes a task wait again, whatever its state.
func (c *Checker) Requeue(id cluster.TaskID) {
	t := c.tasks[id]
	c.become(t, cluster.Waiting, nil, "")
	c.noteTask(t, upheaval)
}

// Finish forgets a task, whatever its state.
func (c *Checker) Finish(id cluster.TaskID) {
	t := c.tasks[id]
	if t.state == cluster.Leaving {
		c.noteTask(t, routine)
	} else {
		c.noteTask(t, upheaval)
	}
	c.become(t, cluster.Retired, nil, "")
	delete(c.tasks, id)
}

// Complete is [Checker.Finish] for a task that succeeded.
func (c *Checker) Complete(id cluster.TaskID) {
	if t := c.tasks[id]; t.gang != nil && t.state == cluster.Running {
		t.gang.completed++
	}
	c.Finish(id)
}

// State returns a known task's state, and the machine whose room it takes or "".
func (c *Checker) State(id cluster.TaskID) (state cluster.State, machineID string) {
	t := c.tasks[id]
	if t.machine == nil {
		return t.state, ""
	}
	return t.state, t.machine.spec.ID
}

// Waiting returns the waiting tasks, in order of id.
func (c *Checker) Waiting() []cluster.TaskID {
	var waiting []cluster.TaskID
	for id, t := range c.tasks {
		if t.state == cluster.Waiting {
			waiting = append(waiting, id)
		}
	}
	slices.Sort(waiting)
	return waiting
}

func (c *Checker) noteMachine(m *machine) {
	m.changed, c.news = true, upheaval
	clear(c.domains)
	clear(c.tallies)
}

func (c *Checker) noteTask(t *task, n news) {
	t.changed, c.news = true, max(c.news, n)
	if t.gang != nil {
		t.gang.changed = true
	}
}
