package costmodel

import (
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
)

// TaskKeyer is a [Model] that tells tasks apart by more than their needs.
type TaskKeyer interface {
	// TaskKey gives [Task.Key]. Tasks with different keys are priced separately.
	TaskKey(spec *cluster.TaskSpec) string
}

// MachineKeyer is a [Model] that tells machines apart by more than their room.
type MachineKeyer interface {
	// MachineKey gives [Machine.Key]. It is asked again after each change to the
	// machine and each sample. The fewer the keys, the smaller the graph.
	MachineKey(m *cluster.Machine) string
}

// Neighbourly is a [Model] in which tasks on one machine affect each other. [Model.Place] prices
// those that are there already. The scheduler uses Clash for the rest: to keep apart tasks that
// arrive together, and to choose a task's place within its machine.
type Neighbourly interface {
	// Clash is what a task and one neighbour of some kind cost each other.
	Clash(t *Task, neighbour cluster.Kind) Cost
}

// PenaltyPoint is what a point of a part's [cluster.Penalties] costs a [Neighbourly] model.
const PenaltyPoint = Unit / 500

// Learner is a [Model] that learns from the tasks that complete.
type Learner interface {
	Learn(run *Run)
}

// Run is what was seen of a task that has a program.
type Run struct {
	Program string
	// MachineKey is from [MachineKeyer].
	MachineKey string
	// Neighbours is the mean of the mix beside it, for a [Neighbourly] model.
	Neighbours Mix
	// Duration is from its placement to its completion. It is zero if the run comes with
	// Counters, which are told apart from it, as they may come before or after.
	Duration time.Duration
	Counters cluster.Counters
}

// Locator is a [Model] that prices a task's [cluster.Input]. The scheduler gives each task arcs to
// the machines and the racks that hold most of it.
type Locator interface {
	// Fetch is the cost of reading so many bytes from the rest of the rack and from beyond it.
	// It may be as much as [MaxWait].
	Fetch(fromRack, fromBeyond float64) Cost
	// Patience is how long a task waits rather than fetch for so much more than it would on
	// its best machine. It must not fall as the excess rises.
	Patience(excess Cost) time.Duration
}

// Withholder is a [Model] that keeps tasks from room which is measured to be in use.
type Withholder interface {
	// Withhold returns how much of the machine's capacity no task may have, until its next sample.
	Withhold(m *cluster.Machine, sample cluster.MachineSample) cluster.Resources
}

// Filler is a [Model] with its own way to share tasks among equal machines.
type Filler interface {
	Fill() Fill
}

// Fill is a way to share tasks among equal machines.
type Fill uint8

const (
	// ByLoad evens out the use of each resource. It is the default.
	ByLoad Fill = iota
	// ByCount evens out the number of tasks.
	ByCount
	// Fewest fills one machine after another, and has a bin packer choose which unused ones to open.
	// As many equal tasks are placed as can be, but few machines go before the least sum of prices.
	Fewest
)

// Renter is a [Model] that fills the [Fewest] machines and knows what they cost.
type Renter interface {
	// Rent returns the finite price of having the machine in use, and false if it is not known.
	Rent(m *Machine) (float64, bool)
}

// Mover is a [Model] with a price of its own for moving a task. Others pay [MovePrice].
type Mover interface {
	// Move is what must be gained for a task that has run so long to change machines.
	Move(t *Task, ran time.Duration) Cost
}

// MovePrice is more than evening out load gains, and less than a missed preference costs.
const MovePrice = 2 * Unit
