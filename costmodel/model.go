// Package costmodel says what a placement costs. A [Model] only prices: it sees
// no graph and enforces no rule, so no model can make the scheduler over-commit a
// machine or break a constraint.
//
// When tasks are of equal size, a round places as many as it can. Unless the model asks for the
// [Fewest] machines, it takes the way to do so that has the least sum of
//
//   - [Model.Place] and [Dislike] for each task and its machine,
//   - [Model.Load] for the first, second, third... new task on each machine, and
//   - [Model.Wait] for each task left waiting, which grows by up to a quarter as it waits.
//
// When they differ it is a close estimate, in which the cost of waiting comes first.
//
// Prices must depend only on their arguments and on what a [Learner] was told: the scheduler keeps
// some for later rounds. Further interfaces, all optional, let a model see and decide more.
package costmodel

import "github.com/sluice-scheduler/sluice/cluster"

// Cost is a price. The scheduler holds what a model returns between 0 and [MaxCost],
// or for waiting [MaxWait].
type Cost int64

const (
	// Unit is the cost of a thoroughly poor match, such as a full machine where an
	// empty one would do. Soft constraints are priced in it.
	Unit Cost = 10_000
	// MaxCost is the highest price of a placement.
	MaxCost = 100 * Unit
	// MaxWait is the highest price of waiting. It leaves room for the volume of a task
	// that takes all of a resource which one machine in a million has.
	MaxWait = 10_000_000 * Unit
)

// Units converts a multiple of [Unit] to a cost.
func Units(x float64) Cost {
	if x >= float64(MaxWait/Unit) {
		return MaxWait
	}
	return Cost(x*float64(Unit) + 0.5)
}

// Model prices the arcs of a round's flow graph. It must not keep or change its
// arguments.
type Model interface {
	// Place is the cost that is particular to this task on this machine.
	Place(t *Task, m *Machine) Cost
	// Load is the cost of a machine's k-th new task, counting from 1, when all of
	// them are like typical. It must not fall as k rises.
	Load(m *Machine, typical *Task, k int) Cost
	// Wait is what is lost if the task waits. It decides who goes when room is short.
	// Times the time that a task has run, it is the work that evicting it loses.
	Wait(t *Task) Cost
}

// Shares has an amount of each resource that tasks ask for, as a share of the
// average machine. That is how every resource counts alike, whatever its name or unit.
type Shares []float64

// Volume returns the mean share.
func (s Shares) Volume() float64 {
	sum := 0.0
	for _, share := range s {
		sum += share
	}
	return sum / float64(max(1, len(s)))
}

// Task is what a model sees of a class of equal tasks.
type Task struct {
	Request Shares
	// Resources names the elements of every [Shares].
	Resources []string
	// Key is from [TaskKeyer], Kind is there for a [Neighbourly] model and Program for a [Learner].
	// The typical task of a mix has zero values.
	Key     string
	Kind    cluster.Kind
	Program string
}

// Machine is what a model sees of a group of equal machines: the average member,
// with the round's tentative placements counted. A resource that does not bind
// on it has no capacity.
type Machine struct {
	Capacity, Free Shares
	Tasks          float64
	// Idle is [cluster.Group.Idle], while the round has given it no task.
	Idle bool
	// Key is from [MachineKeyer], and Mix is there for a [Neighbourly] model.
	Key string
	Mix Mix
}

// Mix counts tasks by [cluster.Kind].
type Mix [cluster.Kinds]float64

// Dislike prices soft constraints, for every model. As in kube-scheduler they
// outweigh load, and an avoided owner outweighs a taint, which outweighs a
// missed preference.
func Dislike(d cluster.Dislike) Cost {
	cost := Units(4*d.Missed) + 6*Unit*Cost(d.Taints)
	if d.Avoided {
		cost += 12 * Unit
	}
	return min(cost, MaxCost)
}
