package scheduler

import (
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// DeltaKind is what a [Delta] asks for.
type DeltaKind uint8

const (
	// Place starts a waiting task on Machine.
	Place DeltaKind = iota + 1
	// Preempt stops a task on Machine, to make room. Its [cluster.Policy] says whether it
	// waits again, is gone, or lingers.
	Preempt
	// Migrate moves a running task to Machine. One that lingers is only stopped, and the
	// room on Machine is kept for its replacement until it has gone.
	Migrate
	// Expire ends a task for good: on Machine if it is past its lifetime, and otherwise
	// because it has waited as long as it may.
	Expire
)

// Delta is one decision. The engine has already applied it, and the caller must apply
// deltas in order.
type Delta struct {
	Kind    DeltaKind
	Task    cluster.TaskID
	Machine string
	// Part is the leaf of the machine's topology, or "" if it has none.
	Part string
}

// Blocked is a class of equal tasks that a round tried and left waiting.
type Blocked struct {
	Oldest cluster.TaskID
	Tasks  int
	Reason Reason
}

// Stats count a round's work.
type Stats struct {
	// Placed counts the Place deltas, and PlacedByFlow those that stand in the group of
	// machines that a flow chose for them. Repair placed the rest.
	Placed, PlacedByFlow int
	Preempted, Migrated  int
	// Passes counts the graphs built, and Solves the solves of them, cold or warm.
	Passes, Solves int
}

// Result is what a round decided. It belongs to the caller.
type Result struct {
	Deltas  []Delta
	Blocked []Blocked
	Stats   Stats
	// Cut has what [Engine.RunOf] would have said of each task that was evicted or expired.
	Cut []CutRun
}

// CutRun is a run that a round ended.
type CutRun struct {
	Task cluster.TaskID
	Run  costmodel.Run
}

// Claim is room on a machine that is held for a task.
type Claim struct {
	// Task waits, or for [cluster.Kept] is the one that is to be replaced.
	Task    cluster.TaskID
	Machine string
	// Kind is [cluster.Promised], [cluster.Reserved] or [cluster.Kept].
	Kind cluster.State
}

// Claims returns all the room that is held. Among equal tasks, the oldest have it.
func (e *Engine) Claims() []Claim {
	var claims []Claim
	for _, class := range e.cluster.Claimants() {
		waiting := class.ByAge()
		for _, c := range class.Claims() {
			task := c
			if c.State() != cluster.Kept {
				task, waiting = waiting[0], waiting[1:]
			}
			claims = append(claims, Claim{task.ID(), c.Machine().ID(), c.State()})
		}
	}
	return claims
}
