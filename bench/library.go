package bench

import (
	"context"
	"time"

	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// Library is a [Scheduler] that calls an engine directly. Its clock stands still.
type Library struct{ Engine *scheduler.Engine }

// AddMachine implements [Scheduler].
func (l Library) AddMachine(_ context.Context, machine *cluster.MachineSpec) error {
	return l.Engine.SetMachine(*machine)
}

// Submit implements [Scheduler].
func (l Library) Submit(_ context.Context, id cluster.TaskID, task *workload.Task) error {
	return l.Engine.Submit(id, task.Spec)
}

// Finish implements [Scheduler].
func (l Library) Finish(_ context.Context, id cluster.TaskID) error { return l.Engine.Complete(id) }

// Round implements [Scheduler].
func (l Library) Round(context.Context) (Round, error) {
	start := time.Now()
	result := l.Engine.Round()
	return Round{Deltas: result.Deltas, ByFlow: result.Stats.PlacedByFlow, Elapsed: time.Since(start)}, nil
}
