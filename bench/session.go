// Package bench runs workloads against a scheduler, and reports how much it
// placed and how fast. The independent checker audits every round, and the time
// that takes is never counted as the scheduler's.
package bench

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"time"

	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/audit"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// Scheduler is what a [Session] drives.
type Scheduler interface {
	AddMachine(ctx context.Context, machine *cluster.MachineSpec) error
	Submit(ctx context.Context, id cluster.TaskID, task *workload.Task) error
	Finish(ctx context.Context, id cluster.TaskID) error
	// Round returns once all of a round's deltas are in.
	Round(ctx context.Context) (Round, error)
}

// Round is what one round decided.
type Round struct {
	Deltas []scheduler.Delta
	// ByFlow is how many of the placements stand where a flow put them.
	ByFlow int
	// Elapsed is how long the caller waited for the scheduler.
	Elapsed time.Duration
}

// Session gives a workload's events to a scheduler and to the checker, one at a
// time so that a run repeats exactly. A task's id is its index in the workload.
type Session struct {
	scheduler Scheduler
	workload  *workload.Workload
	checker   *audit.Checker

	running           map[int]string // the machine of each task
	submitted, placed int
	decided, byFlow   int // by the scheduler's account, violations included
	elapsed           time.Duration
	violations        []audit.Violation
}

// Start adds the workload's machines to an empty scheduler. The workload may
// gain tasks while the session lasts.
func Start(ctx context.Context, target Scheduler, w *workload.Workload) (*Session, error) {
	s := &Session{scheduler: target, workload: w, checker: audit.New(), running: map[int]string{}}
	for m := range w.Machines {
		if err := target.AddMachine(ctx, &w.Machines[m]); err != nil {
			return nil, fmt.Errorf("machine %q: %w", w.Machines[m].ID, err)
		}
		s.checker.SetMachine(w.Machines[m])
	}
	return s, nil
}

// Submit makes tasks wait for the next round.
func (s *Session) Submit(ctx context.Context, tasks []int) error {
	for _, t := range tasks {
		task := &s.workload.Tasks[t]
		if err := s.scheduler.Submit(ctx, cluster.TaskID(t), task); err != nil {
			return fmt.Errorf("task %q: %w", task.Name, err)
		}
		s.checker.Submit(cluster.TaskID(t), task.Spec)
		s.submitted++
	}
	return nil
}

// Finish ends tasks, running or waiting.
func (s *Session) Finish(ctx context.Context, tasks []int) error {
	for _, t := range tasks {
		if err := s.scheduler.Finish(ctx, cluster.TaskID(t)); err != nil {
			return fmt.Errorf("end task %q: %w", s.workload.Tasks[t].Name, err)
		}
		s.checker.Finish(cluster.TaskID(t))
		delete(s.running, t)
	}
	return nil
}

// Round runs a round and audits it. Violations go in the report; they are not errors.
func (s *Session) Round(ctx context.Context) (Round, error) {
	round, err := s.scheduler.Round(ctx)
	if err != nil {
		return Round{}, fmt.Errorf("schedule: %w", err)
	}
	violations := s.checker.Round(round.Deltas, nil)
	refused := map[cluster.TaskID]bool{}
	for _, v := range violations {
		refused[v.Task] = true
	}
	for _, d := range round.Deltas {
		if _, ran := s.running[int(d.Task)]; ran {
			delete(s.running, int(d.Task))
			s.placed--
		}
		if d.Kind == scheduler.Place {
			s.decided++
		}
		if (d.Kind == scheduler.Place || d.Kind == scheduler.Migrate) && !refused[d.Task] {
			s.running[int(d.Task)] = d.Machine
			s.placed++
		}
	}
	s.violations = append(s.violations, violations...)
	s.violations = append(s.violations, s.checker.LeftWaiting()...)
	s.byFlow += round.ByFlow
	s.elapsed += round.Elapsed
	return round, nil
}

// Running yields each running task with its machine, in no fixed order.
func (s *Session) Running() iter.Seq2[int, string] { return maps.All(s.running) }

// Burst submits a whole workload to an empty scheduler and runs one round.
func Burst(ctx context.Context, target Scheduler, w *workload.Workload) (*Report, error) {
	s, err := Start(ctx, target, w)
	if err != nil {
		return nil, err
	}
	if err := s.Submit(ctx, w.All()); err != nil {
		return nil, err
	}
	if _, err := s.Round(ctx); err != nil {
		return nil, err
	}
	return s.Report(), nil
}
