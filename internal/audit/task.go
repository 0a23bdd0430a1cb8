package audit

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// task is a real task, or a stand-in that takes the room of a claim. A stand-in's
// state is the kind of its claim.
type task struct {
	spec    cluster.TaskSpec
	id      cluster.TaskID
	arrival int
	state   cluster.State
	machine *machine // nil unless it takes room
	leaf    string   // "" if it sits on none
	gang    *gang    // nil unless it is a member that waits or runs

	since  time.Duration // when it entered its state
	waited time.Duration // before that
	// settledUntil is the earliest time for its next move that makes room for nobody.
	settledUntil time.Duration
	// movedTo is where a leaving task was sent, if it was moved.
	movedTo string

	claim      scheduler.Claim // as of the last round; it names no machine if there is none
	changed    bool            // by an event since the last round
	spreadsKey string
}

func (c *Checker) setSpec(t *task, spec cluster.TaskSpec) {
	t.spec, t.spreadsKey = spec, spreadsKey(&spec)
	for _, term := range spec.Peers.Apart {
		if !slices.Contains(c.apartKeys, term.TopologyKey) {
			c.apartKeys = append(c.apartKeys, term.TopologyKey)
		}
	}
	if c.enrol(t); t.gang != nil {
		t.gang.min, t.gang.topology = spec.Gang.Min, cmp.Or(spec.Gang.Topology, t.gang.topology)
	}
}

// become gives a task a new state, on a machine or on none.
func (c *Checker) become(t *task, state cluster.State, m *machine, leaf string) {
	c.lift(t)
	t.waited = c.waitingTime(t)
	t.state, t.since, t.settledUntil, t.movedTo = state, c.now, 0, ""
	c.put(t, m, leaf)
	c.enrol(t)
}

// stop ends a task's run. Unless it lingers, its next state is the one given.
func (c *Checker) stop(t *task, next cluster.State) {
	if t.spec.Policy.Lingers {
		c.become(t, cluster.Leaving, t.machine, t.leaf)
	} else {
		c.become(t, next, nil, "")
	}
}

func (c *Checker) waitingTime(t *task) time.Duration {
	if t.state == cluster.Waiting {
		return t.waited + c.now - t.since
	}
	return t.waited
}

// due reports whether a task has reached its lifetime or its limit on waiting.
func (c *Checker) due(t *task) bool {
	p := t.spec.Policy
	return t.state == cluster.Running && p.Lifetime > 0 && c.now-t.since >= p.Lifetime ||
		t.state == cluster.Waiting && p.MaxWait > 0 && c.waitingTime(t) >= p.MaxWait
}

// tasksWhere returns the tasks that pass a test, in order of id.
func (c *Checker) tasksWhere(test func(*task) bool) []*task {
	var tasks []*task
	for _, t := range c.tasks {
		if test(t) {
			tasks = append(tasks, t)
		}
	}
	slices.SortFunc(tasks, byID)
	return tasks
}

func byID(a, b *task) int { return cmp.Compare(a.id, b.id) }

func (t *task) waits() bool  { return t.state == cluster.Waiting }
func (t *task) leaves() bool { return t.state == cluster.Leaving }

// filter returns the elements that pass a test, in a new slice.
func filter[E any](all []E, test func(E) bool) []E {
	return slices.DeleteFunc(slices.Clone(all), func(e E) bool { return !test(e) })
}
