package audit_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/audit"
)

func Example() {
	checker := audit.New()
	checker.SetMachine(cluster.MachineSpec{ID: "m", Capacity: cluster.Resources{"cpu": 4}})
	for id := range cluster.TaskID(2) {
		checker.Submit(id, cluster.TaskSpec{Request: cluster.Resources{"cpu": 3}})
		fmt.Println(checker.Place(id, "m", ""))
	}
	// Output:
	// <nil>
	// task 1, machine "m": a resource is over-committed ("cpu")
}

// scene is a checker whose tasks are numbered from 1 as they come.
type scene struct {
	*audit.Checker
	t    *testing.T
	last cluster.TaskID
}

func newScene(t *testing.T, machines ...cluster.MachineSpec) *scene {
	s := &scene{Checker: audit.New("bandwidth"), t: t}
	for _, m := range machines {
		s.SetMachine(m)
	}
	return s
}

// expect places a new task and wants this verdict. A task that breaks a rule is
// taken away again.
func (s *scene) expect(want audit.Rule, request cluster.Resources, machine, part string) {
	s.t.Helper()
	s.last++
	s.Submit(s.last, cluster.TaskSpec{Request: request})
	s.expectOf(want, s.last, machine, part)
	if want != audit.None {
		s.Finish(s.last)
	}
}

func (s *scene) expectOf(want audit.Rule, id cluster.TaskID, machine, part string) {
	s.t.Helper()
	got := audit.None
	if v := s.Place(id, machine, part); v != nil {
		got = v.Rule
	}
	if got != want {
		s.t.Errorf("got %q, want %q", got, want)
	}
}

func cpu(n int64) cluster.Resources { return cluster.Resources{"cpu": n} }

func TestIdentities(t *testing.T) {
	s := newScene(t, cluster.MachineSpec{ID: "m"})
	s.expectOf(audit.UnknownTask, 1, "m", "")
	s.expect(audit.None, nil, "m", "")
	s.expectOf(audit.AlreadyPlaced, 1, "m", "")
	s.Requeue(1)
	s.expectOf(audit.None, 1, "m", "")
	s.Finish(1)
	s.expectOf(audit.UnknownTask, 1, "m", "")
	s.expect(audit.UnknownMachine, nil, "other", "")
}

func TestResources(t *testing.T) {
	m := cluster.MachineSpec{ID: "m", Capacity: cluster.Resources{"cpu": 4, "disk": 1}}
	s := newScene(t, m)
	s.expect(audit.None, cpu(3), "m", "")
	s.expect(audit.Resource, cpu(2), "m", "")
	s.expect(audit.Resource, cluster.Resources{"gpu": 1}, "m", "")
	s.Update(1, cluster.TaskSpec{Request: cpu(2)})
	s.expect(audit.None, cpu(2), "m", "")

	s.RemoveMachine("m")
	s.expect(audit.RemovedMachine, nil, "m", "")
	s.SetMachine(m)
	s.expect(audit.Resource, cpu(1), "m", "")
	s.Finish(1)
	s.expect(audit.None, cpu(1), "m", "")

	s.Occupy(100, cluster.TaskSpec{Request: cpu(math.MaxInt64)}, "m")
	s.Occupy(101, cluster.TaskSpec{Request: cpu(math.MaxInt64)}, "m")
	s.expect(audit.Resource, cpu(1), "m", "")
	s.expect(audit.None, cluster.Resources{"cpu": 0, "disk": 1}, "m", "")
}

func TestOptionalResourceBindsWhereStated(t *testing.T) {
	s := newScene(t, cluster.MachineSpec{ID: "m"})
	s.expect(audit.None, cluster.Resources{"bandwidth": 5}, "m", "")
	s.SetMachine(cluster.MachineSpec{ID: "m", Capacity: cluster.Resources{"bandwidth": 6}})
	s.expect(audit.Resource, cluster.Resources{"bandwidth": 2}, "m", "")
	s.expect(audit.None, cluster.Resources{"bandwidth": 1}, "m", "")
}

func TestMachineLimitCountsForeignTasks(t *testing.T) {
	s := newScene(t,
		cluster.MachineSpec{ID: "stated", MaxTasks: 2},
		cluster.MachineSpec{ID: "implied", Parts: []cluster.Part{{ID: "a", MaxTasks: 1}, {ID: "b", MaxTasks: 1}}})
	s.Occupy(100, cluster.TaskSpec{}, "stated")
	s.expect(audit.None, nil, "stated", "")
	s.expect(audit.MachineLimit, nil, "stated", "")
	s.Occupy(101, cluster.TaskSpec{}, "implied")
	s.expect(audit.None, nil, "implied", "a")
	s.expect(audit.MachineLimit, nil, "implied", "b")
}

func TestParts(t *testing.T) {
	m := cluster.MachineSpec{ID: "m", Parts: []cluster.Part{
		{ID: "socket", MaxTasks: 2, Parts: []cluster.Part{{ID: "a", MaxTasks: 1}, {ID: "b"}}},
		{ID: "c"},
	}}
	s := newScene(t, m, cluster.MachineSpec{ID: "plain"})
	for _, part := range []string{"", "socket", "d"} {
		s.expect(audit.NotALeaf, nil, "m", part)
	}
	s.expect(audit.NotALeaf, nil, "plain", "a")
	s.expect(audit.None, nil, "m", "a")
	s.expect(audit.PartLimit, nil, "m", "a")
	s.expect(audit.None, nil, "m", "b")
	s.expect(audit.PartLimit, nil, "m", "b")
	s.SetMachine(m)
	s.expect(audit.PartLimit, nil, "m", "a")

	// Tasks do not return to a leaf that vanished and came back.
	s.SetMachine(cluster.MachineSpec{ID: "m"})
	s.SetMachine(m)
	s.expect(audit.None, nil, "m", "a")
}

func TestEnclosures(t *testing.T) {
	inRack := func(id string, limit int64) cluster.MachineSpec {
		return cluster.MachineSpec{ID: id, Within: []cluster.Enclosure{{ID: "hall"}, {ID: "rack", MaxTasks: limit}}}
	}
	s := newScene(t, inRack("a", 5), inRack("b", 1))
	s.expect(audit.None, nil, "a", "")
	s.expect(audit.EnclosureLimit, nil, "a", "")
	s.RemoveMachine("a")
	s.expect(audit.EnclosureLimit, nil, "b", "")
	s.SetMachine(cluster.MachineSpec{ID: "a"})
	s.expect(audit.None, nil, "b", "")
}

func TestLeftWaiting(t *testing.T) {
	s := newScene(t, cluster.MachineSpec{ID: "small", Capacity: cpu(1)}, cluster.MachineSpec{ID: "large", Capacity: cpu(2)})
	s.Submit(1, cluster.TaskSpec{Request: cpu(2)})
	s.Submit(2, cluster.TaskSpec{Request: cpu(2)})
	s.Submit(3, cluster.TaskSpec{Request: cpu(2), Unsupported: "ports"})
	want := []audit.Violation{{Rule: audit.LeftWaiting, Task: 1, Machine: "large"}, {Rule: audit.LeftWaiting, Task: 2, Machine: "large"}}
	if diff := cmp.Diff(want, s.LeftWaiting()); diff != "" {
		t.Error(diff)
	}
	s.expectOf(audit.None, 2, "large", "")
	if got := s.LeftWaiting(); got != nil {
		t.Errorf("nothing fits, but got %v", got)
	}
}

func TestConstraints(t *testing.T) {
	is := func(key string, op cluster.Operator, values ...string) cluster.Term {
		return cluster.Term{{Key: key, Operator: op, Values: values}}
	}
	labelled := cluster.MachineSpec{ID: "m", Labels: map[string]string{"zone": "a", "cores": "10"}}
	for i, c := range []struct {
		holds, fails cluster.Term
	}{
		{is("zone", cluster.In, "b", "a"), is("zone", cluster.In, "b")},
		{is("zone", cluster.NotIn, "b"), is("zone", cluster.NotIn, "b", "a")},
		{is("rack", cluster.NotIn, ""), is("rack", cluster.In, "")},
		{is("zone", cluster.Exists), is("rack", cluster.Exists)},
		{is("rack", cluster.DoesNotExist), is("zone", cluster.DoesNotExist)},
		{is("cores", cluster.GreaterThan, "9"), is("cores", cluster.GreaterThan, "10")},
		{is("cores", cluster.LessThan, "100"), is("cores", cluster.LessThan, "10")},
		{is("cores", cluster.GreaterThan, "-1"), is("cores", cluster.GreaterThan, "1", "2")},
		{is("cores", cluster.LessThan, "11"), is("zone", cluster.LessThan, "11")},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			judge(t, labelled, cluster.TaskSpec{Selector: c.holds}, audit.None)
			judge(t, labelled, cluster.TaskSpec{Selector: append(c.holds, c.fails...)}, audit.Selector)
			judge(t, labelled, cluster.TaskSpec{Affinity: []cluster.Term{c.fails, c.holds}}, audit.None)
			judge(t, labelled, cluster.TaskSpec{Affinity: []cluster.Term{c.fails, {}}}, audit.Affinity)
		})
	}
	judge(t, labelled, cluster.TaskSpec{Unsupported: "ports"}, audit.Unsupported)
}

func TestTaints(t *testing.T) {
	tainted := func(effect cluster.Effect) cluster.MachineSpec {
		return cluster.MachineSpec{ID: "m", Taints: []cluster.Taint{{Key: "k", Value: "5", Effect: effect}}}
	}
	judge(t, tainted(cluster.NoSchedule), cluster.TaskSpec{}, audit.Taint)
	judge(t, tainted(cluster.NoExecute), cluster.TaskSpec{}, audit.Taint)
	judge(t, tainted(cluster.PreferNoSchedule), cluster.TaskSpec{}, audit.None)
	for toleration, want := range map[cluster.Toleration]audit.Rule{
		{Key: "k", Value: "5"}: audit.None,
		{Key: "k", Value: "6"}: audit.Taint,
		{Key: "j", Value: "5"}: audit.Taint,
		{Value: "5"}:           audit.None,
		{Value: "6"}:           audit.Taint,
		{Match: cluster.AnyValue, Effect: cluster.NoSchedule}: audit.None,
		{Match: cluster.AnyValue, Effect: cluster.NoExecute}:  audit.Taint,
		{Match: cluster.GreaterValue, Value: "4"}:             audit.None,
		{Match: cluster.GreaterValue, Value: "5"}:             audit.Taint,
		{Match: cluster.LesserValue, Value: "10"}:             audit.None,
		{Match: cluster.LesserValue, Value: "x"}:              audit.Taint,
	} {
		judge(t, tainted(cluster.NoSchedule), cluster.TaskSpec{Tolerations: []cluster.Toleration{toleration}}, want)
	}
}

func judge(t *testing.T, machine cluster.MachineSpec, task cluster.TaskSpec, want audit.Rule) {
	t.Helper()
	s := newScene(t, machine)
	s.Submit(1, task)
	if fits := len(s.LeftWaiting()) > 0; fits != (want == audit.None) || fits != audit.Eligible(&task, &machine) {
		t.Errorf("%+v: fits is %v, against the verdict %q", task, fits, want)
	}
	s.expectOf(want, 1, machine.ID, "")
}
