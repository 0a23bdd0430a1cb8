package scheduler_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// TestPromisesWithEveryFeatureMixed has the checker review random histories of small,
// crowded clusters whose tasks have peers, gangs and policies.
func TestPromisesWithEveryFeatureMixed(t *testing.T) {
	seen := mustSee(t,
		"placed with peers", "placed apart", "placed spread", "placed on a port", "gang placed", "gang placed in a domain",
		"victim waits", "victim runs again", "victim leaves", "victim retires", "gang member evicted",
		"task moved", "moved task leaves", "lifetime over", "wait over",
		"room promised", "room reserved", "room kept", "gang holds room", "placed beside a claim",
		"member completed", "more urgent task waits",
	)
	checkMore(t, 2)
	forEachModel(t, func(t *rapid.T, newModel func() costmodel.Model) {
		h := newCrowdedHistory(t, newModel)
		h.seen = seen
		actions := h.actions()
		maps.Copy(actions, map[string]func(*rapid.T){
			"add machines":       h.addMachinesIfFew,
			"time":               h.tick,
			"time, round":        func(t *rapid.T) { h.tick(t); h.round(t) },
			"urgent, round":      func(t *rapid.T) { h.submitUrgent(t); h.round(t) },
			"complete":           h.complete,
			"one leaves, round":  func(t *rapid.T) { h.end(t, pickAmong(t, h.in(cluster.Leaving))); h.round(t) },
			"all leave, round":   func(t *rapid.T) { h.endLeaving(t); h.round(t) },
			"thin out":           h.thinOut,
			"replace the moved":  h.replaceMoved,
			"submit, time, idle": func(t *rapid.T) { h.submit(t); h.tick(t); h.idleRound(t) },
		})
		t.Repeat(actions)
		h.idleRound(t)
	})
}

// TestRoundsFallSilent checks that evictions and moves do not feed on each other.
func TestRoundsFallSilent(t *testing.T) {
	seen := mustSee(t, "silent after evictions", "silent after moves", "silent after several rounds")
	checkMore(t, 5)
	forEachModel(t, func(t *rapid.T, newModel func() costmodel.Model) {
		h := newCrowdedHistory(t, newModel)
		for range between(t, 1, 3) {
			for range between(t, 1, 4) {
				oneOf(t, h.submit, h.submitUrgent, h.thinOut)(t)
			}
			h.tick(t)
			var all []scheduler.Delta
			// Even with one move a round, each task has time to move, make way and start again.
			rounds, most := 0, 10+3*len(h.tasks)
			for ; ; rounds++ {
				deltas := h.play(t)
				if !h.endLeaving(t) && len(deltas) == 0 {
					break
				}
				if all = append(all, deltas...); rounds == most {
					t.Fatalf("round %d since the last event still emits %+v", rounds, deltas)
				}
			}
			seen.note("silent after evictions", len(tasksOf(all, scheduler.Preempt)) > 0)
			seen.note("silent after moves", len(tasksOf(all, scheduler.Migrate)) > 0)
			seen.note("silent after several rounds", rounds > 1)
		}
	})
}

// newCrowdedHistory starts with a few machines that already have work.
func newCrowdedHistory(t *rapid.T, newModel func() costmodel.Model) *history {
	h := newHistory(newRig(t, newModel, drawOptions(t)), drawCrowdedWorld(t))
	for range between(t, 1, 3) {
		h.addMachines(t)
	}
	for range between(t, 0, 2*len(h.machines)) {
		h.submit(t)
		h.round(t)
	}
	return h
}

// addMachinesIfFew keeps the cluster contended, and mostly small enough for the checker
// to search it for gangs.
func (h *history) addMachinesIfFew(t *rapid.T) {
	if len(h.machines)-len(h.removed) >= 6 {
		t.Skip("there are machines enough")
	}
	h.addMachines(t)
}

// submitUrgent adds a few tasks that outrank most others.
func (h *history) submitUrgent(t *rapid.T) {
	spec := h.anyTask.Draw(t, "task")
	spec.Policy.Priority = int64(between(t, 1, 4))
	for range between(t, 1, 3) {
		h.submitAs(t, h.freeID(t), spec)
	}
}

// thinOut ends the backlog and some running tasks. That leaves holes for tasks to move to.
func (h *history) thinOut(t *rapid.T) {
	for _, id := range h.ids() {
		if h.is(id, cluster.Waiting) || oneIn(t, 3) {
			h.end(t, id)
		}
	}
}

// tick often lands exactly on a limit, and now and then tries to turn the clock back.
func (h *history) tick(t *rapid.T) {
	h.pass(t, oneOf(t, time.Minute, time.Minute, 5*time.Minute, time.Minute-1, 1, 0, -time.Minute))
}

func (h *history) complete(t *rapid.T) {
	id := h.pickTask(t)
	h.seen.note("member completed", h.tasks[id].spec.Gang.ID != "" && h.is(id, cluster.Running))
	h.succeed(t, id)
}

// replaceMoved does as a pod's controller would.
func (h *history) replaceMoved(t *rapid.T) {
	moved := slices.DeleteFunc(h.ids(), func(id cluster.TaskID) bool { return !h.holds(id, cluster.Kept) })
	spec := h.tasks[pickAmong(t, moved)].spec
	h.submitAs(t, h.freeID(t), spec)
}

func (h *history) noteRound(deltas []scheduler.Delta) {
	note, waiting := h.seen.note, h.checker.Waiting()
	for _, d := range deltas {
		spec := &h.tasks[d.Task].spec
		switch d.Kind {
		case scheduler.Place:
			note("placed with peers", spec.Peers.With != nil)
			note("placed apart", spec.Peers.Apart != nil)
			note("placed spread", spec.Peers.Spread != nil)
			note("placed on a port", spec.Peers.Ports != nil)
			note("gang placed", spec.Gang.Min > 1)
			note("gang placed in a domain", spec.Gang.Min > 1 && spec.Gang.Topology != "")
			note("placed beside a claim", slices.ContainsFunc(h.claims, func(k scheduler.Claim) bool { return k.Machine == d.Machine }))
			note("more urgent task waits", slices.ContainsFunc(waiting, func(id cluster.TaskID) bool {
				return h.tasks[id].spec.Policy.Priority > spec.Policy.Priority
			}))
		case scheduler.Preempt:
			note("victim waits", h.is(d.Task, cluster.Waiting))
			note("victim runs again", h.is(d.Task, cluster.Running))
			note("victim leaves", h.is(d.Task, cluster.Leaving))
			note("victim retires", h.is(d.Task, cluster.Retired))
			note("gang member evicted", spec.Gang.Min > 1)
		case scheduler.Migrate:
			note("task moved", !spec.Policy.Lingers)
			note("moved task leaves", spec.Policy.Lingers)
		case scheduler.Expire:
			note("lifetime over", d.Machine != "")
			note("wait over", d.Machine == "")
		}
	}
	for _, k := range h.claims {
		note("room promised", k.Kind == cluster.Promised)
		note("room reserved", k.Kind == cluster.Reserved)
		note("room kept", k.Kind == cluster.Kept)
		note("gang holds room", h.tasks[k.Task].spec.Gang.Min > 1)
	}
}
