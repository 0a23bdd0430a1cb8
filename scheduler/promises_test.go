package scheduler_test

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/internal/audit"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// TestPromisesOverRandomEvents checks, at every round, that placements are safe,
// that nothing that fits waits, and that the same events give the same deltas.
func TestPromisesOverRandomEvents(t *testing.T) {
	forEachModel(t, func(t *rapid.T, newModel func() costmodel.Model) {
		h := newHistory(t, newModel)
		h.addMachines(t)
		t.Repeat(map[string]func(*rapid.T){
			"add machines":    h.addMachines,
			"change machine":  h.changeMachine,
			"relabel machine": h.relabelMachine,
			"remove machine":  h.removeMachine,
			"return machine":  h.returnMachine,
			"submit":          h.submit,
			"update":          h.update,
			"occupy":          h.occupy,
			"requeue":         h.requeue,
			"finish":          h.finish,
			"observe":         h.observe,
			"bad event":       h.badEvent,
			"round":           h.round,
			"submit, round":   func(t *rapid.T) { h.submit(t); h.round(t) },
			"idle round":      h.idleRound,
		})
		h.idleRound(t)
	})
}

func forEachModel(t *testing.T, property func(t *rapid.T, newModel func() costmodel.Model)) {
	for _, name := range costmodel.Names() {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			property(t, func() costmodel.Model {
				model, err := costmodel.New(name)
				if err != nil {
					t.Fatal(err)
				}
				return model
			})
		}))
	}
}

// history feeds the same events to two engines and the checker.
type history struct {
	engines [2]*scheduler.Engine
	checker *audit.Checker

	anyMachine *rapid.Generator[cluster.MachineSpec]
	anyTask    *rapid.Generator[cluster.TaskSpec]

	machines []cluster.MachineSpec // every one so far, as last set
	removed  map[string]bool
	tasks    map[cluster.TaskID]*liveTask
	arrivals int
}

type liveTask struct {
	spec    cluster.TaskSpec
	arrival int
	machine string // "" while it waits
}

func newHistory(t *rapid.T, newModel func() costmodel.Model) *history {
	h := &history{
		checker:    audit.New(optionalResource),
		anyMachine: repeating(t, anyMachine),
		anyTask:    repeating(t, anyTask),
		removed:    map[string]bool{},
		tasks:      map[cluster.TaskID]*liveTask{},
	}
	for i := range h.engines {
		h.engines[i] = scheduler.New(scheduler.Options{Model: newModel(), OptionalResources: []string{optionalResource}})
	}
	return h
}

// send gives an event to both engines, and reports whether they accepted it.
func (h *history) send(t *rapid.T, want error, event func(*scheduler.Engine) error) bool {
	t.Helper()
	for _, e := range h.engines {
		if err := event(e); !errors.Is(err, want) {
			t.Fatalf("got error %v, want %v", err, want)
		}
	}
	return want == nil
}

func (h *history) round(t *rapid.T) {
	result := h.engines[0].Round()
	t.Logf("event: Round() = %+v", result.Deltas)
	if twin := h.engines[1].Round(); !reflect.DeepEqual(result, twin) {
		t.Fatalf("the same events gave\n%+v and\n%+v", result, twin)
	}
	for _, d := range result.Deltas {
		if v := h.checker.Place(d.Task, d.Machine, d.Part); v != nil {
			t.Fatal(v)
		}
		h.tasks[d.Task].machine = d.Machine
	}
	if violations := h.checker.LeftWaiting(); violations != nil {
		t.Fatal(violations[0])
	}
	if s := result.Stats; s.Placed != len(result.Deltas) || s.PlacedByFlow > s.Placed {
		t.Fatalf("%+v for %d deltas", s, len(result.Deltas))
	}

	waiting := slices.Collect(h.engines[0].Waiting())
	if twin := slices.Collect(h.engines[1].Waiting()); !slices.Equal(waiting, twin) {
		t.Fatalf("the same events left waiting %v and %v", waiting, twin)
	}
	if want := h.checker.Waiting(); !slices.Equal(slices.Sorted(slices.Values(waiting)), want) {
		t.Fatalf("waiting: %v, want %v", waiting, want)
	}
	for _, id := range waiting {
		if reason, ok := h.engines[0].Why(id); !ok || reason.Cause == scheduler.Untried {
			t.Fatalf("task %d waits without a reason", id)
		}
		for _, d := range result.Deltas {
			if left, placed := h.tasks[id], h.tasks[d.Task]; left.arrival < placed.arrival && reflect.DeepEqual(left.spec, placed.spec) {
				t.Fatalf("task %d went before task %d, which is equal and older", d.Task, id)
			}
		}
	}
}

func (h *history) idleRound(t *rapid.T) {
	h.round(t)
	for _, e := range h.engines {
		if deltas := e.Round().Deltas; len(deltas) > 0 {
			t.Fatalf("an idle round emitted %+v", deltas)
		}
	}
}

func (h *history) setMachine(t *rapid.T, at int, spec cluster.MachineSpec) {
	t.Logf("event: SetMachine(%+v)", spec)
	h.send(t, nil, func(e *scheduler.Engine) error { return e.SetMachine(spec) })
	h.checker.SetMachine(spec)
	h.machines[at] = spec
	delete(h.removed, spec.ID)
}

func (h *history) pickMachine(t *rapid.T) (int, cluster.MachineSpec) {
	at := between(t, 0, len(h.machines)-1)
	return at, h.machines[at]
}

// machineError is what an event on the machine should return: one that was
// removed is remembered only while it holds tasks.
func (h *history) machineError(id string) error {
	for _, task := range h.tasks {
		if task.machine == id {
			return nil
		}
	}
	if h.removed[id] {
		return cluster.ErrUnknownMachine
	}
	return nil
}

// several is mostly a few, and now and then many.
func several(t *rapid.T, few, many int) int {
	if oneIn(t, 8) {
		return between(t, 1, many)
	}
	return between(t, 1, few)
}

func (h *history) addMachines(t *rapid.T) {
	for range several(t, 2, 24) {
		at := len(h.machines)
		h.machines = append(h.machines, cluster.MachineSpec{})
		h.setMachine(t, at, named(h.anyMachine.Draw(t, "machine"), fmt.Sprint("m", at)))
	}
}

func (h *history) changeMachine(t *rapid.T) {
	at, old := h.pickMachine(t)
	h.setMachine(t, at, named(rapid.OneOf(h.anyMachine, anyMachine).Draw(t, "machine"), old.ID))
}

func (h *history) relabelMachine(t *rapid.T) {
	at, m := h.pickMachine(t)
	traits := anyTraits.Draw(t, "traits")
	m.Labels, m.Taints, m.Avoids = traits.Labels, traits.Taints, traits.Avoids
	h.setMachine(t, at, m)
}

func (h *history) removeMachine(t *rapid.T) {
	_, m := h.pickMachine(t)
	t.Logf("event: RemoveMachine(%s)", m.ID)
	if h.send(t, h.machineError(m.ID), func(e *scheduler.Engine) error { return e.RemoveMachine(m.ID) }) {
		h.checker.RemoveMachine(m.ID)
		h.removed[m.ID] = true
	}
}

func (h *history) returnMachine(t *rapid.T) {
	at := slices.IndexFunc(h.machines, func(m cluster.MachineSpec) bool { return h.removed[m.ID] })
	if at < 0 {
		t.Skip("no machine is away")
	}
	h.setMachine(t, at, h.machines[at])
}

// freeID is often an id that an ended task had, so ids say nothing of age.
func (h *history) freeID(t *rapid.T) cluster.TaskID {
	id := cluster.TaskID(between(t, 0, 50))
	for h.tasks[id] != nil {
		id-- // past zero, to the largest ids
	}
	return id
}

func (h *history) pickTask(t *rapid.T) cluster.TaskID {
	if len(h.tasks) == 0 {
		t.Skip("no task is live")
	}
	return slices.Sorted(maps.Keys(h.tasks))[between(t, 0, len(h.tasks)-1)]
}

func (h *history) arrive(id cluster.TaskID, spec cluster.TaskSpec, machine string) {
	h.arrivals++
	h.tasks[id] = &liveTask{spec: spec, arrival: h.arrivals, machine: machine}
}

func (h *history) submit(t *rapid.T) {
	for range several(t, 2, 12) {
		spec := h.anyTask.Draw(t, "task")
		for range several(t, 4, 30) {
			id := h.freeID(t)
			t.Logf("event: Submit(%d, %+v)", id, spec)
			h.send(t, nil, func(e *scheduler.Engine) error { return e.Submit(id, spec) })
			h.checker.Submit(id, spec)
			h.arrive(id, spec, "")
		}
	}
}

func (h *history) update(t *rapid.T) {
	id, spec := h.pickTask(t), h.anyTask.Draw(t, "task")
	t.Logf("event: Update(%d, %+v)", id, spec)
	h.send(t, nil, func(e *scheduler.Engine) error { return e.Update(id, spec) })
	h.checker.Update(id, spec)
	h.tasks[id].spec = spec
}

func (h *history) occupy(t *rapid.T) {
	id, spec := h.freeID(t), h.anyTask.Draw(t, "task")
	_, m := h.pickMachine(t)
	t.Logf("event: Occupy(%d, %+v, %s)", id, spec, m.ID)
	if h.send(t, h.machineError(m.ID), func(e *scheduler.Engine) error { return e.Occupy(id, spec, m.ID) }) {
		h.checker.Occupy(id, spec, m.ID)
		h.arrive(id, spec, m.ID)
	}
}

func (h *history) requeue(t *rapid.T) {
	id := h.pickTask(t)
	t.Logf("event: Requeue(%d)", id)
	h.send(t, nil, func(e *scheduler.Engine) error { return e.Requeue(id) })
	h.checker.Requeue(id)
	h.tasks[id].machine = ""
}

func (h *history) finish(t *rapid.T) {
	for range max(1, min(several(t, 4, 60), len(h.tasks))) {
		id := h.pickTask(t)
		t.Logf("event: Finish(%d)", id)
		h.send(t, nil, func(e *scheduler.Engine) error { return e.Finish(id) })
		h.checker.Finish(id)
		delete(h.tasks, id)
	}
}

func (h *history) observe(t *rapid.T) {
	id := h.pickTask(t)
	_, m := h.pickMachine(t)
	load := between(t, 0, 10)
	t.Logf("event: ObserveTask(%d), ObserveMachine(%s), load %d", id, m.ID, load)
	h.send(t, nil, func(e *scheduler.Engine) error { return e.ObserveTask(id, cluster.TaskSample{CPU: int64(load)}) })
	h.send(t, h.machineError(m.ID), func(e *scheduler.Engine) error {
		return e.ObserveMachine(m.ID, cluster.MachineSample{CPU: float64(load) / 10})
	})
}

// badEvent goes to one engine only. Its twin and the checker then show whether
// the refusal changed anything.
func (h *history) badEvent(t *rapid.T) {
	live, free, spec := h.pickTask(t), h.freeID(t), h.anyTask.Draw(t, "task")
	_, m := h.pickMachine(t)
	m.Capacity = cluster.Resources{"cpu": 100, "gpu": -1}
	negative := cluster.TaskSpec{Request: m.Capacity}
	t.Logf("event: refused calls on tasks %d and %d and machine %s", live, free, m.ID)
	e := h.engines[0]
	for i, err := range []error{
		e.SetMachine(m), e.RemoveMachine("nowhere"), e.ObserveMachine("nowhere", cluster.MachineSample{}),
		e.Submit(live, spec), e.Submit(free, negative), e.Update(free, spec), e.Update(live, negative),
		e.Occupy(live, spec, m.ID), e.Occupy(free, negative, m.ID), e.Occupy(free, spec, "nowhere"),
		e.Requeue(free), e.Finish(free), e.ObserveTask(free, cluster.TaskSample{}),
	} {
		if err == nil {
			t.Fatalf("bad event %d was accepted", i)
		}
	}
}
