// Package scheduler is the engine: events go in, and each round gives placements
// that a min-cost flow chose and the ledger admitted, with a reason for whatever
// waits.
//
// An [Engine] is a deterministic state machine. It does no I/O, takes no locks and
// reads no clock; its budgets count work. After every round:
//
//   - no machine is over-committed by it and no hard rule is broken;
//   - no waiting task fits anywhere;
//   - if the tasks are of equal size, as many as possible were placed, at the least
//     cost as package costmodel defines it.
package scheduler

import (
	"iter"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// Options configure an [Engine]. The zero value is ready to use.
type Options struct {
	// Model prices placements. It defaults to [costmodel.Balanced].
	Model costmodel.Model
	// OptionalResources bind only on machines whose capacity names them.
	OptionalResources []string
}

// Engine schedules one pool of machines. It copies what it keeps of a spec, and an
// event that returns an error has changed nothing. It is not safe for concurrent use.
type Engine struct {
	cluster *cluster.Cluster
	prices  prices
	sites   siteTable

	// The rest lasts for one round, and is kept only for its memory.
	exact     bool // all its tasks are of one size, so that the flow is exact
	opened    []int32
	demands   []demand // largest first
	market    market
	network   network
	plan      plan
	dealer    dealer
	tentative tentative
	repairer  repairer
	stats     Stats
}

// New returns an engine with no machines and no tasks.
func New(options Options) *Engine {
	model := options.Model
	if model == nil {
		model = costmodel.Balanced{}
	}
	clusterOptions := cluster.Options{OptionalResources: options.OptionalResources}
	if keyer, ok := model.(costmodel.TaskKeyer); ok {
		clusterOptions.TaskKey = keyer.TaskKey
	}
	if keyer, ok := model.(costmodel.MachineKeyer); ok {
		clusterOptions.MachineKey = keyer.MachineKey
	}
	return &Engine{cluster: cluster.New(clusterOptions), prices: prices{model}, network: newNetwork()}
}

// SetMachine adds a machine, updates one, or brings back one that was removed. The
// tasks on it stay counted. It fails only if [cluster.MachineSpec.Validate] does.
func (e *Engine) SetMachine(spec cluster.MachineSpec) error { return e.cluster.SetMachine(spec) }

// RemoveMachine stops a machine from taking new work. It is remembered while it
// holds tasks, so that they still count if it returns.
func (e *Engine) RemoveMachine(id string) error { return e.cluster.RemoveMachine(id) }

// Submit adds a task, which waits for the next round.
func (e *Engine) Submit(id cluster.TaskID, spec cluster.TaskSpec) error {
	return e.cluster.Submit(id, spec)
}

// Update replaces what a task needs. A waiting task keeps its age. A running one
// stays where it is and is charged its new request.
func (e *Engine) Update(id cluster.TaskID, spec cluster.TaskSpec) error {
	return e.cluster.Update(id, spec)
}

// Occupy adds a task that someone else has placed, whether or not it fits.
func (e *Engine) Occupy(id cluster.TaskID, spec cluster.TaskSpec, machine string) error {
	return e.cluster.Occupy(id, spec, machine)
}

// Requeue takes back a placement that was never acted on. The task waits again,
// with the age it had.
func (e *Engine) Requeue(id cluster.TaskID) error { return e.cluster.Requeue(id) }

// Finish forgets a task, waiting or running, and frees its room.
func (e *Engine) Finish(id cluster.TaskID) error {
	if err := e.cluster.Finish(id); err != nil {
		return err
	}
	e.sites.follow(e.cluster) // while its machine is in the cache, and no round waits for that
	return nil
}

// ObserveMachine keeps a sample of a machine's load for the cost model.
func (e *Engine) ObserveMachine(id string, s cluster.MachineSample) error {
	return e.cluster.ObserveMachine(id, s)
}

// ObserveTask keeps a sample of what a task uses for the cost model.
func (e *Engine) ObserveTask(id cluster.TaskID, s cluster.TaskSample) error {
	return e.cluster.ObserveTask(id, s)
}

// Machine returns the machine with that id, or nil.
func (e *Engine) Machine(id string) *cluster.Machine { return e.cluster.Machine(id) }

// Task returns the task with that id, or nil.
func (e *Engine) Task(id cluster.TaskID) *cluster.Task { return e.cluster.Task(id) }

// Waiting yields every waiting task. No event may come while it runs.
func (e *Engine) Waiting() iter.Seq[cluster.TaskID] {
	return func(yield func(cluster.TaskID) bool) {
		for _, class := range e.cluster.Backlog() {
			for t := range class.Waiting() {
				if !yield(t.ID()) {
					return
				}
			}
		}
	}
}
