package bench_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-scheduler/sluice/bench"
	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// onlooker notes what reaches the engine.
type onlooker struct {
	costmodel.Trivial
	lock     sync.Mutex
	profile  cluster.Profile
	machines map[string]string
}

func (o *onlooker) TaskKey(spec *cluster.TaskSpec) string {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.profile = spec.Profile
	return ""
}

func (o *onlooker) MachineKey(m *cluster.Machine) string {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.machines[m.ID()] = fmt.Sprint(len(m.Rack().Machines()), len(m.AppendLimits(nil)), m.Penalties(), m.Capacity(cluster.ReceiveBandwidth))
	return ""
}

func TestWhatModelsReadCrossesTheWire(t *testing.T) {
	in := func(rack string) []cluster.Enclosure {
		return []cluster.Enclosure{{ID: "hall", MaxTasks: 9}, {ID: rack}}
	}
	profile := cluster.Profile{Kind: cluster.Devil, Program: "sort", Inputs: []cluster.Input{{Bytes: 7, Holders: []string{"a", "c"}}}}
	model := &onlooker{machines: map[string]string{}}
	_, err := bench.Loopback(t.Context(), model, &workload.Workload{
		Machines: []cluster.MachineSpec{
			{ID: "a", Within: in("r1"), Penalties: cluster.Penalties{1, 2, 3, 4}},
			{ID: "b", Within: in("r2"), Parts: []cluster.Part{{ID: "pu", Penalties: cluster.Penalties{5, 6, 7, 8}}}},
			{ID: "c", Within: in("r1"), Capacity: cluster.Resources{cluster.ReceiveBandwidth: 100}},
		},
		Tasks: []workload.Task{{Name: "t", Spec: cluster.TaskSpec{Profile: profile}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	profile.Program = `binary "sort"`
	machines := map[string]string{"a": "2 1 [1 2 3 4] 0", "b": "1 1 [5 6 7 8] 0", "c": "2 1 [0 0 0 0] 100"}
	if diff := cmp.Diff(profile, model.profile) + cmp.Diff(machines, model.machines); diff != "" {
		t.Error(diff)
	}
}
