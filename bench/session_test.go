package bench_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice-scheduler/sluice/bench"
	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// audited returns the report of a run that must have no violation.
func audited(t *testing.T, w *workload.Workload) *bench.Report {
	t.Helper()
	report, err := bench.Loopback(t.Context(), nil, w)
	if err != nil {
		t.Fatal(err)
	}
	if report.Violations > 0 {
		t.Errorf("%d violations: %q", report.Violations, report.Findings)
	}
	return report
}

func TestRunsRepeatExactly(t *testing.T) {
	w := &workload.NewSynthetic(100, 1).Workload
	first, second := audited(t, w), audited(t, w)
	if diff := cmp.Diff(first, second, cmpopts.IgnoreFields(bench.Report{}, "Seconds")); diff != "" {
		t.Error(diff)
	}
	if first.Tasks != 1200 || first.Placed == 0 || first.FlowShare == 0 {
		t.Errorf("got %+v", first)
	}
}

func tasksOf(n int, spec cluster.TaskSpec) []workload.Task {
	tasks := make([]workload.Task, n)
	for i := range tasks {
		tasks[i] = workload.Task{Name: fmt.Sprint("task-", i), Job: "job", Spec: spec}
	}
	return tasks
}

func TestRoundSpansReplies(t *testing.T) {
	// With an id this long, the deltas take more than 8 MiB.
	w := &workload.Workload{
		Machines: []cluster.MachineSpec{{ID: strings.Repeat("m", 1000), MaxTasks: 9000}},
		Tasks:    tasksOf(9001, cluster.TaskSpec{}),
	}
	if report := audited(t, w); report.Placed != 9000 || report.FlowShare > 100 {
		t.Errorf("got %+v, want 9000 placed", report)
	}
}

func TestWhatCannotBeSentIsRefused(t *testing.T) {
	for want, spec := range map[string]cluster.TaskSpec{
		"exact only up to":      {Request: cluster.Resources{workload.CPU: 1<<24 + 1}},
		"carries at most":       {Request: cluster.Resources{workload.Memory: 1 << 34}},
		"is negative":           {Request: cluster.Resources{workload.Memory: -1}},
		"other than a selector": {Tolerations: []cluster.Toleration{{}}},
	} {
		_, err := bench.Loopback(t.Context(), nil, &workload.Workload{Tasks: tasksOf(1, spec)})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "task-0") {
			t.Errorf("got %v, want an error on task-0 with %q", err, want)
		}
	}
	tainted := cluster.MachineSpec{ID: "m", Taints: []cluster.Taint{{Key: "k", Effect: cluster.NoSchedule}}}
	if _, err := bench.Loopback(t.Context(), nil, &workload.Workload{Machines: []cluster.MachineSpec{tainted}}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v for a taint", err)
	}
}

// scripted is a scheduler that answers with a fixed round, right or wrong.
type scripted bench.Round

func (scripted) AddMachine(context.Context, *cluster.MachineSpec) error       { return nil }
func (scripted) Submit(context.Context, cluster.TaskID, *workload.Task) error { return nil }
func (scripted) Finish(context.Context, cluster.TaskID) error                 { return nil }
func (s scripted) Round(context.Context) (bench.Round, error)                 { return bench.Round(s), nil }

func TestReportShowsAFaultyScheduler(t *testing.T) {
	one := cluster.Resources{workload.CPU: 1}
	w := &workload.Workload{
		Machines: []cluster.MachineSpec{{ID: "a", Capacity: one}, {ID: "b", Capacity: one}},
		Tasks:    tasksOf(3, cluster.TaskSpec{Request: one}),
	}
	faulty := scripted{
		Deltas: []scheduler.Delta{{Kind: scheduler.Place, Task: 0, Machine: "a"}, {Kind: scheduler.Place, Task: 1, Machine: "a"}},
		ByFlow: 1, Elapsed: time.Second,
	}
	report, err := bench.Burst(t.Context(), faulty, w)
	if err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	if err := report.WriteTable(&table); err != nil {
		t.Fatal(err)
	}
	const want = `machines    2
tasks       3
placed      1
volume      50.00% (cpu 50.0%)
flow share  50.0%
seconds     1.000
violations  2
  task 1, machine "a": a resource is over-committed ("cpu")
  task 2, machine "b": the task fits there but was left waiting
`
	if diff := cmp.Diff(want, table.String()); diff != "" {
		t.Error(diff)
	}
}
