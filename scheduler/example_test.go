package scheduler_test

import (
	"fmt"
	"log"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/scheduler"
)

func check(errs ...error) {
	for _, err := range errs {
		if err != nil {
			log.Fatal(err)
		}
	}
}

// The first task could go anywhere, and leaves the second the one machine it can use.
func Example() {
	size := cluster.Resources{"cpu": 32}
	needsSSD := []cluster.Requirement{{Key: "disk", Operator: cluster.In, Values: []string{"ssd"}}}

	engine := scheduler.New(scheduler.Options{})
	check(
		engine.SetMachine(cluster.MachineSpec{ID: "fast", Capacity: size, Labels: map[string]string{"disk": "ssd"}}),
		engine.SetMachine(cluster.MachineSpec{ID: "plain", Capacity: size}),
		engine.Submit(1, cluster.TaskSpec{Request: size}),
		engine.Submit(2, cluster.TaskSpec{Request: size, Selector: needsSSD}),
		engine.Submit(3, cluster.TaskSpec{Request: cluster.Resources{"gpu": 1}}),
	)

	result := engine.Round()
	for _, delta := range result.Deltas {
		fmt.Println("task", delta.Task, "runs on", delta.Machine)
	}
	for _, blocked := range result.Blocked {
		fmt.Println("task", blocked.Oldest, "waits:", blocked.Reason)
	}
	// Unordered output:
	// task 1 runs on plain
	// task 2 runs on fast
	// task 3 waits: no machine has as much "gpu" as it asks for
}

// coolest sends tasks to the machines that report little CPU in use.
type coolest struct{ costmodel.Balanced }

func (coolest) MachineKey(m *cluster.Machine) string {
	if m.Load().CPU > 0.8 {
		return "hot"
	}
	return ""
}

func (c coolest) Place(t *costmodel.Task, m *costmodel.Machine) costmodel.Cost {
	if m.Key == "hot" {
		return 2 * costmodel.Unit
	}
	return c.Balanced.Place(t, m)
}

// A model of your own says what it tells apart, and prices it.
func Example_ownModel() {
	engine := scheduler.New(scheduler.Options{Model: coolest{}})
	check(
		engine.SetMachine(cluster.MachineSpec{ID: "a", Capacity: cluster.Resources{"cpu": 8}}),
		engine.SetMachine(cluster.MachineSpec{ID: "b", Capacity: cluster.Resources{"cpu": 8}}),
		engine.ObserveMachine("a", cluster.MachineSample{CPU: 0.95}),
		engine.Submit(1, cluster.TaskSpec{Request: cluster.Resources{"cpu": 1}}),
		engine.Submit(2, cluster.TaskSpec{Request: cluster.Resources{"cpu": 1}}),
	)
	for _, delta := range engine.Round().Deltas {
		fmt.Println("task", delta.Task, "runs on", delta.Machine)
	}
	// Output:
	// task 1 runs on b
	// task 2 runs on b
}
