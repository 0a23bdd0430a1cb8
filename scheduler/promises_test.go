package scheduler_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// TestPromisesOverRandomEvents checks, at every round, that placements are safe,
// that nothing that fits waits, and that the same events give the same deltas.
// Its machines and requests vary widely, and its tasks know nothing of each other.
func TestPromisesOverRandomEvents(t *testing.T) {
	forEachModel(t, func(t *rapid.T, newModel func() costmodel.Model) {
		h := newHistory(newRig(t, newModel, scheduler.Options{OptionalResources: []string{optionalResource}}), world{
			usualMachine: repeating(t, anyMachine), anyMachine: anyMachine, anyTraits: anyTraits,
			anyTask: repeating(t, anyTask), scale: 6,
		})
		h.addMachines(t)
		t.Repeat(h.actions())
		h.idleRound(t)
	})
}

// world is what a history draws its events from.
type world struct {
	usualMachine, anyMachine, anyTraits *rapid.Generator[cluster.MachineSpec]
	anyTask                             *rapid.Generator[cluster.TaskSpec]
	// scale multiplies the size of the occasional large batch of events.
	scale int
}

// history plays random events on a rig.
type history struct {
	*rig
	world
	machines []cluster.MachineSpec // every one so far, as last set
	removed  map[string]bool
	seen     sightings
}

func newHistory(r *rig, w world) *history {
	if r.readsProfiles {
		w.anyTask, w.anyMachine = withProfiles(w.anyTask), withPenalties(w.anyMachine)
	}
	return &history{rig: r, world: w, removed: map[string]bool{}, seen: sightings{}}
}

func (h *history) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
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
	}
}

func (h *history) round(t *rapid.T) { h.noteRound(h.play(t)) }

// idleRound runs a round straight after another. The checker wants it silent.
func (h *history) idleRound(t *rapid.T) {
	h.round(t)
	h.round(t)
}

func (h *history) setMachine(t *rapid.T, at int, spec cluster.MachineSpec) {
	h.putMachine(t, spec)
	h.machines[at] = spec
	delete(h.removed, spec.ID)
}

func (h *history) pickMachine(t *rapid.T) (int, cluster.MachineSpec) {
	at := between(t, 0, len(h.machines)-1)
	return at, h.machines[at]
}

// pickForEvent returns a machine, and the error that an event on it should give: one
// that was removed is remembered only while it holds tasks. Whether a claim alone
// keeps it in memory is the engine's business.
func (h *history) pickForEvent(t *rapid.T) (id string, want error) {
	_, m := h.pickMachine(t)
	holdsTask := slices.ContainsFunc(h.ids(), func(task cluster.TaskID) bool {
		_, on := h.checker.State(task)
		return on == m.ID
	})
	if !h.removed[m.ID] || holdsTask {
		return m.ID, nil
	}
	if slices.ContainsFunc(h.claims, func(k scheduler.Claim) bool { return k.Machine == m.ID }) {
		t.Skip("only a claim is left on the machine")
	}
	return m.ID, cluster.ErrUnknownMachine
}

// several is mostly a few, and now and then many.
func several(t *rapid.T, few, many int) int {
	if oneIn(t, 8) {
		return between(t, 1, many)
	}
	return between(t, 1, few)
}

func (h *history) addMachines(t *rapid.T) {
	for range several(t, 2, 4*h.scale) {
		at := len(h.machines)
		h.machines = append(h.machines, cluster.MachineSpec{})
		h.setMachine(t, at, named(h.usualMachine.Draw(t, "machine"), fmt.Sprint("m", at)))
	}
}

func (h *history) changeMachine(t *rapid.T) {
	at, old := h.pickMachine(t)
	h.setMachine(t, at, named(rapid.OneOf(h.usualMachine, h.anyMachine).Draw(t, "machine"), old.ID))
}

func (h *history) relabelMachine(t *rapid.T) {
	at, m := h.pickMachine(t)
	traits := h.anyTraits.Draw(t, "traits")
	m.Labels, m.Taints, m.Avoids = traits.Labels, traits.Taints, traits.Avoids
	h.setMachine(t, at, m)
}

func (h *history) removeMachine(t *rapid.T) {
	id, want := h.pickForEvent(t)
	t.Logf("event: RemoveMachine(%s)", id)
	if h.send(t, want, func(e *scheduler.Engine) error { return e.RemoveMachine(id) }) {
		h.checker.RemoveMachine(id)
		h.removed[id] = true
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

func (h *history) pickTask(t *rapid.T) cluster.TaskID { return pickAmong(t, h.ids()) }

func pickAmong(t *rapid.T, ids []cluster.TaskID) cluster.TaskID {
	if len(ids) == 0 {
		t.Skip("there is no such task")
	}
	return oneOf(t, ids...)
}

func (h *history) submit(t *rapid.T) {
	for range several(t, 2, 2*h.scale) {
		spec := h.anyTask.Draw(t, "task")
		for range several(t, 4, 5*h.scale) {
			h.submitAs(t, h.freeID(t), spec)
		}
	}
}

func (h *history) update(t *rapid.T) { h.updateTo(t, h.pickTask(t), h.anyTask.Draw(t, "task")) }

func (h *history) updateTo(t *rapid.T, id cluster.TaskID, spec cluster.TaskSpec) {
	t.Logf("event: Update(%d, %+v)", id, spec)
	h.send(t, nil, func(e *scheduler.Engine) error { return e.Update(id, spec) })
	h.checker.Update(id, spec)
	h.tasks[id].spec = spec
}

func (h *history) occupy(t *rapid.T) {
	machine, want := h.pickForEvent(t)
	h.occupyAs(t, want, h.freeID(t), h.anyTask.Draw(t, "task"), machine)
}

func (h *history) requeue(t *rapid.T) {
	id := h.pickTask(t)
	spec := h.tasks[id].spec
	rejoins := spec.Gang.ID != "" && (h.is(id, cluster.Leaving) || h.is(id, cluster.Retired))
	t.Logf("event: Requeue(%d)", id)
	h.send(t, nil, func(e *scheduler.Engine) error { return e.Requeue(id) })
	h.checker.Requeue(id)
	if rejoins {
		h.updateTo(t, id, spec) // so that its Min stands, whether or not rejoining counts as a submission
	}
}

func (h *history) finish(t *rapid.T) {
	for range max(1, min(several(t, 4, 10*h.scale), len(h.tasks))) {
		h.end(t, h.pickTask(t))
	}
}

func (h *history) observe(t *rapid.T) {
	id := h.pickTask(t)
	machine, want := h.pickForEvent(t)
	load := between(t, 0, 10)
	t.Logf("event: ObserveTask(%d), ObserveMachine(%s), load %d", id, machine, load)
	h.send(t, nil, func(e *scheduler.Engine) error { return e.ObserveTask(id, cluster.TaskSample{CPU: int64(load)}) })
	h.send(t, want, func(e *scheduler.Engine) error {
		return e.ObserveMachine(machine, cluster.MachineSample{CPU: float64(load) / 10})
	})
	h.checker.Observe()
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
		e.Requeue(free), e.Finish(free), e.Complete(free), e.ObserveTask(free, cluster.TaskSample{}),
	} {
		if err == nil {
			t.Fatalf("bad event %d was accepted", i)
		}
	}
}
