package scheduler_test

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/internal/audit"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// TestOnePreemptorTakesTheBestVictims compares the engine's victims with every set of
// victims on one machine that would have done.
func TestOnePreemptorTakesTheBestVictims(t *testing.T) {
	seen := mustSee(t, "fits as it is", "cannot start", "evicts", "waits for its victims",
		"priority decides", "number decides", "work decides")
	checkMore(t, 10)
	forEachModel(t, func(t *rapid.T, newModel func() costmodel.Model) {
		s := drawSiege(t, newRig(t, newModel, scheduler.Options{ReserveAfter: -1}))
		options := s.options()
		id := s.add(t, s.preemptor, "")
		var chosen victims
		for _, victim := range tasksOf(s.play(t), scheduler.Preempt) {
			chosen = append(chosen, s.residents[victim])
		}
		seen.note("waits for its victims", s.holds(id, cluster.Promised))
		if s.endLeaving(t) && len(tasksOf(s.play(t), scheduler.Preempt)) > 0 {
			t.Fatal("the first victims were not enough")
		}
		seen.note("cannot start", len(options) == 0)
		if len(options) == 0 {
			return
		}
		if !s.is(id, cluster.Running) {
			t.Fatalf("the task waits, and evicting %+v would let it start", options[0])
		}
		seen.note("fits as it is", len(chosen) == 0)
		seen.note("evicts", len(chosen) > 0)
		for _, option := range options {
			if why := option.beats(chosen, s.equalSizes); why != "" {
				t.Fatalf("the victims are %+v, and %+v are better: %s", chosen, option, why)
			}
			why := chosen.beats(option, s.equalSizes)
			seen.note(why, why != "")
		}
	})
}

// siege is a nearly full cluster, and a task that has yet to arrive.
type siege struct {
	*rig
	machines   []cluster.MachineSpec
	residents  []resident // by task id
	preemptor  cluster.TaskSpec
	equalSizes bool // of the residents
}

type resident struct {
	machine  string
	priority int64
	ran      time.Duration
}

func drawSiege(t *rapid.T, r *rig) *siege {
	s := &siege{rig: r, equalSizes: oneIn(t, 2)}
	size := func(most int) cluster.Resources {
		if s.equalSizes {
			n := int64(between(t, 1, most/2))
			return cluster.Resources{"cpu": 2 * n, "memory": n}
		}
		return cluster.Resources{"cpu": int64(between(t, 1, most)), "memory": int64(between(t, 0, most))}
	}
	var spots []string
	for i := range between(t, 1, 4) {
		m := named(crowdedTraits.Draw(t, "traits"), fmt.Sprint("m", i))
		m.Taints = slices.DeleteFunc(slices.Clone(m.Taints), func(t cluster.Taint) bool { return t.Effect == cluster.PreferNoSchedule })
		slots := between(t, 1, 5)
		m.Capacity = cluster.Resources{"cpu": int64(2 * slots), "memory": int64(2 * slots)}
		s.putMachine(t, m)
		s.machines, spots = append(s.machines, m), append(spots, slices.Repeat([]string{m.ID}, max(0, slots-oneOf(t, 0, 0, 1, 2)))...)
	}
	lingers := oneIn(t, 3)
	s.pass(t, 0)
	for _, machine := range rapid.Permutation(spots).Draw(t, "order") {
		spec := cluster.TaskSpec{Request: size(3), Labels: map[string]string{"app": drawApp(t)}}
		spec.Policy = cluster.Policy{Priority: int64(between(t, 0, 3)), Protected: oneIn(t, 8), Lingers: lingers && !oneIn(t, 4)}
		spec.Policy.NeverPreempts = true // so that every victim is the preemptor's
		s.add(t, spec, machine)
		s.residents = append(s.residents, resident{machine: machine, priority: spec.Policy.Priority})
		d := time.Duration(between(t, 1, 30)) * time.Minute
		s.pass(t, d)
		for i := range s.residents {
			s.residents[i].ran += d
		}
	}
	s.preemptor = cluster.TaskSpec{Request: size(6), Policy: cluster.Policy{Priority: int64(between(t, 2, 4))}}
	if !s.equalSizes && oneIn(t, 3) {
		s.preemptor.Peers.Apart = []cluster.PeerTerm{{Selector: drawAppSelector(t), TopologyKey: drawTopologyKey(t)}}
	}
	return s
}

// options returns each set of victims on one machine that lets the preemptor start
// there, and from which none can be spared.
func (s *siege) options() []victims {
	trial := audit.New()
	for _, m := range s.machines {
		trial.SetMachine(m)
	}
	for id, r := range s.residents {
		trial.Occupy(cluster.TaskID(id), s.tasks[cluster.TaskID(id)].spec, r.machine)
	}
	var options []victims
	for _, m := range s.machines {
		candidates := slices.DeleteFunc(s.ids(), func(id cluster.TaskID) bool {
			p := s.tasks[id].spec.Policy
			return s.residents[id].machine != m.ID || p.Protected || p.Priority >= s.preemptor.Policy.Priority
		})
		var enough []uint // sets of candidates; a set comes after its subsets
		for set := range uint(1) << len(candidates) {
			if slices.ContainsFunc(enough, func(smaller uint) bool { return set&smaller == smaller }) {
				continue
			}
			var ids []cluster.TaskID
			var option victims
			for rest := set; rest != 0; rest &= rest - 1 {
				id := candidates[bits.TrailingZeros(rest)]
				ids, option = append(ids, id), append(option, s.residents[id])
			}
			if s.startsWithout(trial, ids, m.ID) {
				enough, options = append(enough, set), append(options, option)
			}
		}
	}
	// On one machine, lesser priorities go first whatever work they lose.
	all := slices.Clone(options)
	return slices.DeleteFunc(options, func(v victims) bool {
		return len(v) > 0 && slices.ContainsFunc(all, func(w victims) bool {
			return len(w) > 0 && w[0].machine == v[0].machine && slices.Compare(w.priorities(), v.priorities()) < 0
		})
	})
}

func (s *siege) startsWithout(trial *audit.Checker, ids []cluster.TaskID, machine string) bool {
	for _, id := range ids {
		trial.Finish(id)
		defer trial.Occupy(id, s.tasks[id].spec, machine)
	}
	id := cluster.TaskID(len(s.residents))
	trial.Submit(id, s.preemptor)
	defer trial.Finish(id)
	return trial.Place(id, machine, "") == nil
}

type victims []resident

// priorities are in descending order.
func (v victims) priorities() []int64 {
	var priorities []int64
	for _, r := range v {
		priorities = append(priorities, r.priority)
	}
	slices.SortFunc(priorities, func(a, b int64) int { return cmp.Compare(b, a) })
	return priorities
}

func (v victims) work() (lost time.Duration) {
	for _, r := range v {
		lost += r.ran + time.Minute // to start again
	}
	return lost
}

// beats says why these victims are clearly the better choice, or returns "". With the
// same top priority, it does not weigh number or work against the lesser priorities.
func (v victims) beats(other victims, equalSizes bool) string {
	mine, theirs := v.priorities(), other.priorities()
	switch {
	case len(theirs) == 0:
		return ""
	case len(mine) == 0 || mine[0] < theirs[0]:
		return "priority decides"
	case !equalSizes || len(mine) > len(theirs):
		return ""
	}
	for i := range mine {
		if mine[i] > theirs[i] {
			return ""
		}
	}
	switch {
	case v.work() >= other.work():
		return ""
	case len(mine) < len(theirs):
		return "number decides"
	}
	return "work decides"
}

// TestAsManyPreemptorsStartAsCan gives equal tasks with different selectors a choice of
// free slots and victims, and compares the number that start with a maximum matching.
func TestAsManyPreemptorsStartAsCan(t *testing.T) {
	seen := mustSee(t, "several evict", "not all can start", "first fit starts fewer")
	checkMore(t, 5)
	forEachModel(t, func(t *rapid.T, newModel func() costmodel.Model) {
		const urgent = 2
		r := newRig(t, newModel, scheduler.Options{})
		unit, lingers := cluster.Resources{"cpu": 1}, oneIn(t, 3)
		var hosts, slots []string // slots has the machine of each that is free or can be freed
		for i := range between(t, 2, 6) {
			host, size := fmt.Sprint("m", i), between(t, 1, 2)
			r.putMachine(t, named(cluster.MachineSpec{Capacity: cluster.Resources{"cpu": int64(size)}}, host))
			hosts = append(hosts, host)
			for range size {
				p := cluster.Policy{Priority: oneOf[int64](t, 0, 0, 1, 1, urgent), NeverPreempts: true, Protected: oneIn(t, 8), Lingers: lingers}
				free := oneIn(t, 5)
				if !free {
					r.add(t, cluster.TaskSpec{Request: unit, Policy: p}, host)
				}
				if free || !p.Protected && p.Priority < urgent {
					slots = append(slots, host)
				}
			}
		}
		var preemptors []cluster.TaskID
		var wants [][]string
		for range between(t, 2, 7) {
			allowed := rapid.Permutation(hosts).Draw(t, "hosts")[:between(t, 1, min(3, len(hosts)))]
			spec := cluster.TaskSpec{Request: unit, Selector: []cluster.Requirement{{Key: "host", Values: allowed}}, Policy: cluster.Policy{Priority: urgent}}
			preemptors, wants = append(preemptors, r.add(t, spec, "")), append(wants, allowed)
		}
		evictions := len(tasksOf(r.play(t), scheduler.Preempt))
		if r.endLeaving(t) {
			r.play(t)
		}
		started := len(slices.DeleteFunc(preemptors, func(id cluster.TaskID) bool { return !r.is(id, cluster.Running) }))
		most := matching(wants, slots, true)
		if started != most {
			t.Fatalf("%d started, and %d could", started, most)
		}
		seen.note("several evict", evictions > 1)
		seen.note("not all can start", most < len(wants))
		seen.note("first fit starts fewer", matching(wants, slots, false) < most)
	})
}

// matching returns how many tasks get a slot on a machine that they want. If a task may
// shift others to make room (Kuhn's method) it is the most possible.
func matching(wants [][]string, slots []string, shift bool) (matched int) {
	holders := map[int]int{}
	var seat func(task int, tried map[int]bool) bool
	seat = func(task int, tried map[int]bool) bool {
		for slot, machine := range slots {
			if tried[slot] || !slices.Contains(wants[task], machine) {
				continue
			}
			tried[slot] = true
			if holder, taken := holders[slot]; !taken || shift && seat(holder, tried) {
				holders[slot] = task
				return true
			}
		}
		return false
	}
	for task := range wants {
		if seat(task, map[int]bool{}) {
			matched++
		}
	}
	return matched
}
