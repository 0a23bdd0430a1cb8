package scheduler_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// TestNothingStarves puts large tasks and gangs behind an endless stream of small tasks,
// and behind an older one that can never start.
func TestNothingStarves(t *testing.T) {
	seen := mustSee(t, "task needed a reservation", "gang needed a reservation", "two priorities reserved")
	checkMore(t, 2)
	forEachModel(t, func(t *rapid.T, newModel func() costmodel.Model) {
		reserveAfter := oneOf(t, time.Minute, 2*time.Minute, 0)
		s := newStream(t, newRig(t, newModel, scheduler.Options{ReserveAfter: reserveAfter, NoPreemption: oneIn(t, 2)}))
		hopeless := s.addAll(t, s.drawHopeless(t))
		s.minute(t)

		// A small task that is older goes first, and so may each large one.
		turns := len(s.in(cluster.Waiting)) + 2
		large := s.addAll(t, s.drawLarge(t, "first", 0))
		if oneIn(t, 3) {
			large = append(large, s.addAll(t, s.drawLarge(t, "second", int64(between(t, 0, 1))))...)
		}
		deadline := s.now.Add(cmp.Or(reserveAfter, 5*time.Minute) + time.Duration(turns)*(longestRun+1)*time.Minute)
		for len(large) > 0 {
			if s.now.After(deadline) {
				t.Fatalf("tasks %v starve", large)
			}
			s.minute(t)
			large = slices.DeleteFunc(large, func(id cluster.TaskID) bool { return s.is(id, cluster.Running) })
			priorities := map[int64]bool{}
			for _, k := range s.claims {
				if slices.Contains(hopeless, k.Task) {
					t.Fatalf("task %d can never start, and holds room on %s", k.Task, k.Machine)
				}
				spec := s.tasks[k.Task].spec
				priorities[spec.Policy.Priority] = true
				seen.note("task needed a reservation", slices.Contains(large, k.Task) && spec.Gang.ID == "")
				seen.note("gang needed a reservation", spec.Gang.ID != "")
			}
			seen.note("two priorities reserved", len(priorities) > 1)
		}
	})
}

const (
	streamCPU  = 4 // of each machine
	longestRun = 4 // minutes
)

// stream keeps a cluster busy with small tasks. The checker sees to it that they use all
// the room that is not claimed.
type stream struct {
	*rig
	machines int
	ends     map[cluster.TaskID]time.Time
	small    []cluster.TaskID // that wait
}

// newStream puts machines two to a zone.
func newStream(t *rapid.T, r *rig) *stream {
	s := &stream{rig: r, machines: between(t, 1, 4), ends: map[cluster.TaskID]time.Time{}}
	for i := range s.machines {
		m := cluster.MachineSpec{Capacity: cluster.Resources{"cpu": streamCPU}, Labels: map[string]string{"zone": fmt.Sprint(i / 2)}}
		s.putMachine(t, named(m, fmt.Sprint("m", i)))
	}
	s.minute(t)
	return s
}

// minute ends the tasks whose time is up, tops up the small ones, and runs a round.
func (s *stream) minute(t *rapid.T) {
	s.pass(t, time.Minute)
	for _, id := range s.in(cluster.Running) {
		if !s.now.Before(s.ends[id]) {
			s.succeed(t, id)
		}
	}
	for len(s.small) < s.machines*streamCPU {
		s.small = append(s.small, s.add(t, cluster.TaskSpec{Request: cluster.Resources{"cpu": 1}, Labels: map[string]string{"app": "small"}}, ""))
	}
	// Runs differ in length, so that a machine seldom empties by chance.
	for _, id := range tasksOf(s.play(t), scheduler.Place) {
		s.ends[id] = s.now.Add(time.Duration(between(t, 2, longestRun)) * time.Minute)
	}
	s.small = slices.DeleteFunc(s.small, func(id cluster.TaskID) bool { return !s.is(id, cluster.Waiting) })
}

func (s *stream) addAll(t *rapid.T, specs []cluster.TaskSpec) []cluster.TaskID {
	var ids []cluster.TaskID
	for _, spec := range specs {
		ids = append(ids, s.add(t, spec, ""))
	}
	return ids
}

// gangOf returns a gang with a member of each size, or a lone task if there is one size.
func gangOf(gang cluster.GangSpec, sizes ...int64) []cluster.TaskSpec {
	var specs []cluster.TaskSpec
	for _, cpu := range sizes {
		specs = append(specs, cluster.TaskSpec{Request: cluster.Resources{"cpu": cpu}})
	}
	if gang.Min = max(gang.Min, len(sizes)); gang.Min > 1 {
		for i := range specs {
			specs[i].Gang = gang
		}
	}
	return specs
}

// drawLarge returns a task or a gang that fits the emptied cluster and evicts nobody.
func (s *stream) drawLarge(t *rapid.T, name string, priority int64) []cluster.TaskSpec {
	gang := cluster.GangSpec{ID: name}
	machines := between(t, 1, min(2, s.machines))
	if oneIn(t, 3) {
		gang.Topology = "zone"
	}
	var sizes []int64
	for range machines {
		sizes = append(sizes, oneOf(t, []int64{4}, []int64{3}, []int64{1, 3}, []int64{2, 2})...)
	}
	specs := gangOf(gang, sizes...)
	var apart []cluster.PeerTerm
	if oneIn(t, 4) {
		apart = []cluster.PeerTerm{{Selector: []cluster.Requirement{{Key: "app", Values: []string{"small"}}}, TopologyKey: oneOf(t, "host", "zone")}}
	}
	for i := range specs {
		specs[i].Peers.Apart, specs[i].Policy = apart, cluster.Policy{Priority: priority, NeverPreempts: priority > 0}
	}
	return specs
}

// drawHopeless returns a task or a gang that would not start on the emptied cluster.
func (s *stream) drawHopeless(t *rapid.T) []cluster.TaskSpec {
	gang := cluster.GangSpec{ID: "hopeless"}
	lonely := gangOf(gang, 1)
	lonely[0].Peers.With = []cluster.PeerTerm{{Selector: []cluster.Requirement{{Key: "app", Values: []string{"absent"}}}}}
	return oneOf(t,
		gangOf(gang, streamCPU+1),
		gangOf(gang, slices.Repeat([]int64{streamCPU - 1}, s.machines+1)...),
		gangOf(cluster.GangSpec{ID: gang.ID, Min: 3}, 1, 1),
		gangOf(cluster.GangSpec{ID: gang.ID, Topology: "zone"}, streamCPU, streamCPU, streamCPU),
		lonely,
	)
}
