package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/scheduler"
)

var deltaKinds = map[firmament.SchedulingDelta_ChangeType]scheduler.DeltaKind{
	firmament.SchedulingDelta_PLACE:   scheduler.Place,
	firmament.SchedulingDelta_PREEMPT: scheduler.Preempt,
	firmament.SchedulingDelta_MIGRATE: scheduler.Migrate,
}

// Remote is a [Scheduler] behind Firmament's API. It sends what Poseidon would,
// in Poseidon's units, and refuses a spec that it cannot send in full.
type Remote struct {
	client    *firmament.Client
	machineOf map[string]string // by part
	levels    map[string]bool   // the enclosures that were sent
}

// NewRemote drives the scheduler that the client is connected to.
func NewRemote(client *firmament.Client) *Remote {
	return &Remote{client: client, machineOf: map[string]string{}, levels: map[string]bool{}}
}

// AddMachine calls NodeAdded. Parts need ids that are unique in the cluster.
func (r *Remote) AddMachine(ctx context.Context, machine *cluster.MachineSpec) error {
	tree, err := encodeMachine(machine, r.levels)
	if err != nil {
		return err
	}
	for _, part := range machine.Parts {
		r.machineOf[part.ID] = machine.ID
	}
	return r.client.NodeAdded(ctx, tree)
}

// Submit calls TaskSubmitted.
func (r *Remote) Submit(ctx context.Context, id cluster.TaskID, task *workload.Task) error {
	description, err := encodeTask(id, task)
	if err != nil {
		return err
	}
	return r.client.TaskSubmitted(ctx, description)
}

// Finish calls TaskCompleted and then TaskRemoved, as for a pod that succeeded
// and was deleted.
func (r *Remote) Finish(ctx context.Context, id cluster.TaskID) error {
	if err := r.client.TaskCompleted(ctx, uint64(id)); err != nil {
		return err
	}
	return r.client.TaskRemoved(ctx, uint64(id))
}

// Round calls Schedule until it has every delta of the round, which may be more
// than one reply holds.
func (r *Remote) Round(ctx context.Context) (Round, error) {
	var (
		round  Round
		deltas []*firmament.SchedulingDelta
		due    int
	)
	start := time.Now()
	for more := true; more; {
		reply, err := r.client.Schedule(ctx)
		if err != nil {
			return Round{}, err
		}
		deltas = append(deltas, reply.GetDeltas()...)
		due += int(reply.GetRound().GetPlaced())
		round.ByFlow += int(reply.GetRound().GetPlacedByFlow())
		for _, d := range reply.GetDeltas() {
			if d.GetType() == firmament.SchedulingDelta_PLACE {
				due--
			}
		}
		more = due > 0 && len(reply.GetDeltas()) > 0
	}
	round.Elapsed = time.Since(start)

	for _, d := range deltas {
		p := scheduler.Delta{Kind: deltaKinds[d.GetType()], Task: cluster.TaskID(d.GetTaskId()), Machine: d.GetResourceId()}
		if p.Kind == 0 {
			return Round{}, fmt.Errorf("task %d: unexpected %v delta", d.GetTaskId(), d.GetType())
		}
		if machine, isPart := r.machineOf[p.Machine]; isPart {
			p.Machine, p.Part = machine, p.Machine
		}
		round.Deltas = append(round.Deltas, p)
	}
	return round, nil
}
