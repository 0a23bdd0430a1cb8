package firmament_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/server"
)

// pupil is the default model, but remembers what it is taught.
type pupil struct {
	costmodel.Balanced
	lock    sync.Mutex
	lessons []string
}

func (*pupil) MachineKey(m *cluster.Machine) string { return m.ID() }

func (p *pupil) Learn(run *costmodel.Run) {
	p.lock.Lock()
	defer p.lock.Unlock()
	what := run.Duration.String()
	if run.Duration == 0 {
		what = fmt.Sprint(run.Counters)
	}
	p.lessons = append(p.lessons, fmt.Sprintf("%s on %s %s", run.Program, run.MachineKey, what))
}

func (p *pupil) recite() string {
	p.lock.Lock()
	defer p.lock.Unlock()
	all := strings.Join(p.lessons, "; ")
	p.lessons = nil
	return all
}

func modelOf(t *testing.T, name string) costmodel.Model {
	t.Helper()
	if name == "pupil" {
		return &pupil{}
	}
	model, err := costmodel.New(name)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestCoCoKeepsRabbitsFromDevils(t *testing.T) {
	const machines, slots = 10, 4
	for limit, impose := range map[string]func(*pb.ResourceTopologyNodeDescriptor){
		"max_pods": func(m *pb.ResourceTopologyNodeDescriptor) { m.ResourceDesc.MaxPods = slots },
		"cpu":      func(m *pb.ResourceTopologyNodeDescriptor) { m.ResourceDesc.AvailableResources.CpuCores -= 64 - slots },
		"PUs": func(m *pb.ResourceTopologyNodeDescriptor) {
			for pu := range slots {
				m.Children = append(m.Children, &pb.ResourceTopologyNodeDescriptor{
					ResourceDesc: &pb.ResourceDescriptor{Uuid: fmt.Sprint(m.GetResourceDesc().GetUuid(), "/", pu), TaskCapacity: 1},
				})
			}
		},
	} {
		for _, step := range []float32{0, 0.05} {
			for order, isDevil := range map[string]func(uint64) bool{
				"in turn":       func(uid uint64) bool { return uid%2 == 1 },
				"rabbits first": func(uid uint64) bool { return uid >= machines*slots/2 },
			} {
				t.Run(fmt.Sprintf("%s/machines differ by %v/%s", limit, step, order), func(t *testing.T) {
					c := start(t, server.Config{Model: costmodel.CoCo{}})
					for i := range machines {
						m := machine(fmt.Sprint("m", i), 64+step*float32(i))
						impose(m)
						c.ok(c.NodeAdded(t.Context(), m))
					}
					for uid := range uint64(machines * slots) {
						animal := task(uid, "animal", 1)
						if animal.TaskDescriptor.TaskType = pb.TaskDescriptor_RABBIT; isDevil(uid) {
							animal.TaskDescriptor.TaskType = pb.TaskDescriptor_DEVIL
						}
						c.ok(c.TaskSubmitted(t.Context(), animal))
					}
					expectUnmixed(t, c.schedule().GetDeltas(), machines*slots, isDevil)
				})
			}
		}
	}
}

func expectUnmixed(t *testing.T, deltas []*pb.SchedulingDelta, want int, isDevil func(uint64) bool) {
	t.Helper()
	if len(deltas) != want {
		t.Errorf("%d tasks were placed, want %d", len(deltas), want)
	}
	devils, rabbits := map[string]int{}, map[string]int{}
	for _, d := range deltas {
		if id, _, _ := strings.Cut(d.GetResourceId(), "/"); isDevil(d.GetTaskId()) {
			devils[id]++
		} else {
			rabbits[id]++
		}
	}
	for id := range devils {
		if rabbits[id] > 0 {
			t.Fatalf("they share %s\n devils: %v\nrabbits: %v", id, devils, rabbits)
		}
	}
}
