// Package scheduler is the engine: events go in, and each round gives the placements,
// evictions and moves that a min-cost flow chose and the ledger admitted, with a reason
// for whatever waits.
//
// An [Engine] is a deterministic state machine. It does no I/O, takes no locks and
// reads no clock; its budgets count work. After every round:
//
//   - applied in order, its deltas over-commit no machine and break no hard rule;
//   - no waiting task fits anywhere, but in room that is claimed or too far from its inputs;
//   - no lone task waits for the sake of a less urgent one;
//   - gangs have started whole, and were evicted whole or not below their minimum;
//   - no victim could have been spared;
//   - if the tasks are of equal size and have no rules about others, as many as possible
//     were placed, at the least cost as package costmodel defines it, unless the model asks
//     for the fewest machines.
package scheduler

import (
	"cmp"
	"iter"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// Options configure an [Engine]. The zero value is ready to use.
type Options struct {
	// Model prices placements. It defaults to [costmodel.Balanced].
	Model costmodel.Model
	// OptionalResources bind only on machines whose capacity names them.
	OptionalResources []string
	// NoPreemption keeps tasks from being evicted for more urgent ones.
	NoPreemption bool
	// Migrations is the most running tasks that a round may move. Zero moves none.
	Migrations int
	// ReserveAfter is how long the oldest task of a priority waits before room is reserved for
	// it. Zero means five minutes, and a negative time never.
	ReserveAfter time.Duration
}

// Engine schedules one pool of machines. It copies what it keeps of a spec, and an
// event that returns an error has changed nothing. It is not safe for concurrent use.
type Engine struct {
	cluster *cluster.Cluster
	prices  prices
	sites   siteTable
	hosts   []host     // by machine index
	epoch   *time.Time // of the cluster's clock

	preempts   bool
	locator    locator
	mover      mover
	reserver   reserver
	nextDomain int32 // where the search for a group's domain goes on

	// The rest lasts for one round, and is kept only for its memory.
	result     Result
	agenda     agenda
	tried      []*cluster.Class
	pooled     pooledRoom
	puzzleWork int
	camps      camps
	turnsOn    []int32
	displacer  displacer

	exact     bool      // the demands are of one size and have no ties, so that the flow is exact
	cautious  bool      // the wave may not count on its own tasks to raise a spread's minimum
	demands   []demand  // largest first
	shares    []float64 // behind their requests
	gauges    map[*cluster.Tally]*gauge
	market    market
	network   network
	plan      plan
	dealer    dealer
	tentative tentative
	repairer  repairer
}

// New returns an engine with no machines and no tasks.
func New(options Options) *Engine {
	model := options.Model
	if model == nil {
		model = costmodel.Balanced{}
	}
	prices := pricesOf(model)
	clusterOptions := cluster.Options{
		OptionalResources: options.OptionalResources,
		Kinds:             prices.neighbourly != nil,
		Programs:          prices.learner != nil,
		Inputs:            prices.locator != nil,
		Preemption:        !options.NoPreemption,
		Migration:         options.Migrations > 0,
	}
	if keyer, ok := model.(costmodel.TaskKeyer); ok {
		clusterOptions.TaskKey = keyer.TaskKey
	}
	if keyer, ok := model.(costmodel.MachineKeyer); ok {
		clusterOptions.MachineKey = keyer.MachineKey
	}
	return &Engine{
		cluster:  cluster.New(clusterOptions),
		prices:   prices,
		preempts: !options.NoPreemption,
		mover:    mover{budget: max(0, options.Migrations), rebalancer: rebalancer{resting: map[cluster.TaskID]time.Duration{}}},
		reserver: reserver{after: cmp.Or(options.ReserveAfter, defaultReserveAfter), refused: map[*cluster.Class]refusal{}},
		agenda:   agenda{crowds: map[int64]*unit{}, gangs: map[*cluster.Gang]*unit{}, rejoined: map[*cluster.Class]int{}},
		displacer: displacer{
			within:  map[*cluster.Limit][]*cluster.Machine{},
			prey:    map[*cluster.Class]*prey{},
			herds:   map[*cluster.Gang]*herd{},
			barring: map[fileKey]obstacles{},
		},
		locator: locator{
			patient: map[*cluster.Class]time.Duration{},
			elders:  map[*cluster.Class]uint64{},
			tied:    map[*cluster.Class]int{},
		},
		gauges:  map[*cluster.Tally]*gauge{},
		network: newNetwork(),
	}
}

// SetTime gives the time of the events and rounds that follow. The clock never goes back, and
// events before the first call count as at that time.
func (e *Engine) SetTime(now time.Time) {
	if e.epoch == nil {
		e.epoch = new(now)
	}
	e.cluster.SetTime(now.Sub(*e.epoch))
}

// SetMachine adds a machine, updates one, or brings back one that was removed. The
// tasks on it stay counted. It fails only if [cluster.MachineSpec.Validate] does.
func (e *Engine) SetMachine(spec cluster.MachineSpec) error {
	return e.locator.noteMove(e.cluster.SetMachine(spec))
}

// RemoveMachine stops a machine from taking new work. It is remembered while it
// holds tasks, so that they still count if it returns.
func (e *Engine) RemoveMachine(id string) error {
	return e.locator.noteMove(e.cluster.RemoveMachine(id))
}

// Submit adds a task, which waits for the next round.
func (e *Engine) Submit(id cluster.TaskID, spec cluster.TaskSpec) error {
	return e.cluster.Submit(id, spec)
}

// Update replaces what a task needs. A waiting task keeps its age. A running one
// stays where it is and is charged its new request.
func (e *Engine) Update(id cluster.TaskID, spec cluster.TaskSpec) error {
	return e.noticing(id, func() error { return e.cluster.Update(id, spec) })
}

// Occupy adds a task that someone else has placed, whether or not it fits.
func (e *Engine) Occupy(id cluster.TaskID, spec cluster.TaskSpec, machine string) error {
	return e.cluster.Occupy(id, spec, machine)
}

// Requeue takes back a placement that was never acted on. The task waits again,
// with the age it had, even if it has since been evicted or has expired.
func (e *Engine) Requeue(id cluster.TaskID) error {
	return e.noticing(id, func() error { return e.cluster.Requeue(id) })
}

// noticing applies an event that may change who is the oldest of a class.
func (e *Engine) noticing(id cluster.TaskID, event func() error) error {
	t := e.cluster.Task(id)
	if t == nil {
		return cluster.ErrUnknownTask
	}
	class, waited := t.Class(), t.State() == cluster.Waiting
	if err := event(); err != nil {
		return err
	}
	if e.reserver.notice(t); waited && class.WaitingCount() > 0 {
		e.reserver.notice(class.Oldest())
	}
	return nil
}

// Finish forgets a task, whatever its state, and frees its room.
func (e *Engine) Finish(id cluster.TaskID) error { return e.finish(id, false) }

// Complete is [Engine.Finish] for a task that has done its work, which its gang counts and the
// model may learn from.
func (e *Engine) Complete(id cluster.TaskID) error {
	e.learnFrom(id)
	return e.finish(id, true)
}

func (e *Engine) finish(id cluster.TaskID, completed bool) error {
	if err := e.noticing(id, func() error { return e.cluster.Finish(id, completed) }); err != nil {
		return err
	}
	e.sites.follow(e.cluster) // while its machine is in the cache, and no round waits for that
	return nil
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
