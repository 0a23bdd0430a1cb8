package cluster

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// hosts returns a cluster of equal machines in two zones, each with labels of its own.
func hosts(t *testing.T, n int) *Cluster {
	c := New(Options{})
	for i := range n {
		id := fmt.Sprint("m", i)
		labels := map[string]string{"host": id, "serial": fmt.Sprint(i), "zone": fmt.Sprint(i % 2)}
		must(t, c.SetMachine(MachineSpec{ID: id, Capacity: Resources{"cpu": 8}, Labels: labels}))
	}
	return c
}

func groupSizes(c *Cluster) []int {
	c.Refresh()
	var sizes []int
	for _, g := range c.Groups() {
		if g != nil {
			sizes = append(sizes, len(g.Machines))
		}
	}
	slices.Sort(sizes)
	return sizes
}

func TestOnlyWhatIsAskedSplitsMachines(t *testing.T) {
	for name, c := range map[string]struct {
		selector []Requirement
		want     []int
	}{
		"nothing":         {nil, []int{100}},
		"a zone":          {[]Requirement{{"zone", In, []string{"0"}}}, []int{50, 50}},
		"one host":        {[]Requirement{{"host", NotIn, []string{"m7"}}}, []int{1, 99}},
		"having a host":   {[]Requirement{{"host", Exists, nil}}, []int{100}},
		"a serial number": {[]Requirement{{"serial", LessThan, []string{"30"}}}, []int{30, 70}},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := hosts(t, 100)
			groupSizes(cluster)
			must(t, cluster.Submit(1, TaskSpec{Selector: c.selector}))
			if got := groupSizes(cluster); !slices.Equal(got, c.want) {
				t.Errorf("groups of %v, want %v", got, c.want)
			}
		})
	}
}

func TestEqualNeedsShareAClass(t *testing.T) {
	c := hosts(t, 1)
	zone, host := Requirement{"zone", In, []string{"0", "1"}}, Requirement{"host", Exists, nil}
	toleration := Toleration{Key: "spot", Match: AnyValue}
	for id, spec := range []TaskSpec{
		{Request: Resources{"cpu": 1}, Selector: []Requirement{zone, host}, Tolerations: []Toleration{toleration}},
		{
			Request:     Resources{"cpu": 1, "gpu": 0},
			Selector:    []Requirement{host, {"zone", In, []string{"1", "0", "1"}}},
			Tolerations: []Toleration{toleration, toleration},
			Owner:       Owner{"Job", "another"},
			Labels:      map[string]string{"app": "web"},
		},
	} {
		must(t, c.Submit(TaskID(id), spec))
	}
	if n := len(c.Backlog()); n != 1 {
		t.Errorf("%d classes, want 1", n)
	}
}

func TestNothingOutlivesItsUse(t *testing.T) {
	const n = 2000
	c := hosts(t, n)
	for i := range n {
		id := fmt.Sprint("m", i)
		spec := TaskSpec{Request: Resources{"cpu": 1, id: 1}, Selector: []Requirement{{"host", In, []string{id}}}}
		must(t, c.Occupy(TaskID(i), spec, id))
	}
	if got := len(groupSizes(c)); got != n {
		t.Fatalf("%d groups while each host is asked for, want %d", got, n)
	}
	for i := range n {
		must(t, c.Finish(TaskID(i), false))
	}
	if got := len(groupSizes(c)); got > idleTraitsKept+1 {
		t.Errorf("%d groups with nothing asked for, want at most %d", got, idleTraitsKept+1)
	}
	for i := range n {
		must(t, c.RemoveMachine(fmt.Sprint("m", i)))
	}
	left := []int{len(c.classes), len(c.rules), len(c.machines), len(c.groups.byHash), len(c.types.byID), len(c.types.labeled)}
	if slices.Max(left) > 0 || len(c.space.names) != 2 {
		t.Errorf("left over: %v; resources %q", left, c.space.names)
	}
}

func TestHugeForeignTasksLeaveExactRoom(t *testing.T) {
	c := hosts(t, 1)
	for id := range TaskID(3) {
		must(t, c.Occupy(id, TaskSpec{Request: Resources{"cpu": math.MaxInt64}}, "m0"))
	}
	must(t, c.Occupy(3, TaskSpec{Request: Resources{"cpu": 3}}, "m0"))
	for id := range TaskID(3) {
		if free := c.Machine("m0").Free()[1]; free >= 0 {
			t.Errorf("%d free with %d huge tasks left", free, 3-id)
		}
		must(t, c.Finish(id, false))
	}
	if free := c.Machine("m0").Free()[1]; free != 5 {
		t.Errorf("%d free, want 5", free)
	}
}

func TestLoadIsTheHigherOfTheMachinesAndItsTasks(t *testing.T) {
	c := New(Options{})
	must(t, c.SetMachine(MachineSpec{ID: "m", Capacity: Resources{CPU: 100, Memory: 100}}))
	must(t, c.Occupy(1, TaskSpec{}, "m"))
	must(t, c.ObserveMachine("m", MachineSample{CPU: 0.25, Memory: 1}))
	must(t, c.ObserveMachine("m", MachineSample{CPU: 0.25, Memory: 0.5}))
	must(t, c.ObserveTask(1, TaskSample{CPU: 50, Memory: 10}))
	if got := c.Machine("m").Load(); got != (Load{0.5, 0.75}) {
		t.Errorf("load %v", got)
	}
	must(t, c.Finish(1, true))
	if got := c.Machine("m").Load(); got != (Load{0.25, 0.75}) {
		t.Errorf("load %v once the task has gone", got)
	}
}

func TestInvalidSpecsNameTheField(t *testing.T) {
	c := New(Options{})
	bad := Term{{Operator: In}, {Operator: 9}}
	for field, err := range map[string]error{
		"ID":                           c.SetMachine(MachineSpec{}),
		"MaxTasks":                     c.SetMachine(MachineSpec{ID: "m", MaxTasks: -1}),
		"Capacity":                     c.SetMachine(MachineSpec{ID: "m", Capacity: Resources{"": 1}}),
		"Taints[0].Effect":             c.SetMachine(MachineSpec{ID: "m", Taints: []Taint{{Key: "k"}}}),
		"Within[0].ID":                 c.SetMachine(MachineSpec{ID: "m", Within: []Enclosure{{ID: "m"}}}),
		"Parts[0].Parts[1].ID":         c.SetMachine(MachineSpec{ID: "m", Parts: []Part{{ID: "a", Parts: []Part{{ID: "b"}, {ID: "b"}}}}}),
		`Request["cpu"]`:               c.Submit(1, TaskSpec{Request: Resources{"cpu": -1, "gpu": -1}}),
		"Selector[1].Operator":         c.Submit(1, TaskSpec{Selector: bad}),
		"Affinity[0].Term[1].Operator": c.Submit(1, TaskSpec{Affinity: []Term{bad}}),
		"Preferences[0].Weight":        c.Submit(1, TaskSpec{Preferences: []Preference{{Weight: -1}}}),
		"Tolerations[0].Match":         c.Submit(1, TaskSpec{Tolerations: []Toleration{{Match: 9}}}),
	} {
		if invalid, ok := errors.AsType[*InvalidError](err); !ok || invalid.Field != field {
			t.Errorf("got %v, want a fault in %s", err, field)
		}
	}
	if c.MachineCount() > 0 || c.Task(1) != nil {
		t.Error("an invalid spec was recorded")
	}
}
