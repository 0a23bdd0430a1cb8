package scheduler_test

import (
	"errors"
	"flag"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/internal/audit"
	"github.com/sluice-scheduler/sluice/scheduler"
)

func forEachModel(t *testing.T, property func(t *rapid.T, newModel func() costmodel.Model)) {
	for _, name := range costmodel.Names() {
		t.Run(name, func(t *testing.T) {
			if name != costmodel.Default {
				scaleChecks(t, 1, 3) // most of the engine is the same for all
			}
			rapid.Check(t, func(t *rapid.T) {
				property(t, func() costmodel.Model {
					model, err := costmodel.New(name)
					if err != nil {
						t.Fatal(err)
					}
					return model
				})
			})
		})
	}
}

// checkMore multiplies the number of runs for one test, whose runs are short.
func checkMore(t *testing.T, factor int) { scaleChecks(t, factor, 1) }

func scaleChecks(t *testing.T, times, over int) {
	checks := flag.Lookup("rapid.checks").Value
	usual, err := strconv.Atoi(checks.String())
	check(err, checks.Set(strconv.Itoa(max(1, usual*times/over))))
	t.Cleanup(func() { check(checks.Set(strconv.Itoa(usual))) })
}

// sightings count how often a property met the cases that it is about.
type sightings map[string]int

// mustSee returns counts that fail the test if, at its end, one of the cases never came up.
func mustSee(t *testing.T, cases ...string) sightings {
	seen := sightings{}
	t.Cleanup(func() {
		if t.Failed() {
			return
		}
		t.Log(seen)
		for _, name := range cases {
			if seen[name] == 0 {
				t.Errorf("no run met the case %q", name)
			}
		}
	})
	return seen
}

func (s sightings) note(name string, happened bool) {
	if happened {
		s[name]++
	}
}

// rig feeds the same events to two engines and the checker, and reviews every round.
type rig struct {
	engines       [2]*scheduler.Engine
	checker       *audit.Checker
	now           time.Time
	readsProfiles bool

	tasks    map[cluster.TaskID]*liveTask
	arrivals int
	claims   []scheduler.Claim // as of the last round
}

type liveTask struct {
	spec    cluster.TaskSpec
	arrival int
}

func newRig(t *rapid.T, newModel func() costmodel.Model, options scheduler.Options) *rig {
	t.Logf("event: New(%+v)", options)
	options.Model = newModel()
	r := &rig{checker: audit.For(options), now: time.Unix(1e9, 0), tasks: map[cluster.TaskID]*liveTask{}}
	switch options.Model.(type) {
	case costmodel.Neighbourly, costmodel.Learner, costmodel.Locator:
		r.readsProfiles = true
	}
	for i := range r.engines {
		options.Model = newModel()
		r.engines[i] = scheduler.New(options)
	}
	return r
}

// send gives an event to both engines, and reports whether they accepted it.
func (r *rig) send(t *rapid.T, want error, event func(*scheduler.Engine) error) bool {
	t.Helper()
	for _, e := range r.engines {
		if err := event(e); !errors.Is(err, want) {
			t.Fatalf("got error %v, want %v", err, want)
		}
	}
	return want == nil
}

// pass lets time pass. A time in the past must change nothing.
func (r *rig) pass(t *rapid.T, d time.Duration) {
	t.Logf("event: SetTime(%v later)", d)
	now := r.now.Add(d)
	for _, e := range r.engines {
		e.SetTime(now)
	}
	if r.checker.SetTime(now); d > 0 {
		r.now = now
	}
}

func (r *rig) putMachine(t *rapid.T, spec cluster.MachineSpec) {
	t.Logf("event: SetMachine(%+v)", spec)
	r.send(t, nil, func(e *scheduler.Engine) error { return e.SetMachine(spec) })
	r.checker.SetMachine(spec)
}

func (r *rig) submitAs(t *rapid.T, id cluster.TaskID, spec cluster.TaskSpec) {
	t.Logf("event: Submit(%d, %+v)", id, spec)
	r.send(t, nil, func(e *scheduler.Engine) error { return e.Submit(id, spec) })
	r.checker.Submit(id, spec)
	r.arrive(id, spec)
}

func (r *rig) occupyAs(t *rapid.T, want error, id cluster.TaskID, spec cluster.TaskSpec, machine string) {
	t.Logf("event: Occupy(%d, %+v, %s)", id, spec, machine)
	if r.send(t, want, func(e *scheduler.Engine) error { return e.Occupy(id, spec, machine) }) {
		r.checker.Occupy(id, spec, machine)
		r.arrive(id, spec)
	}
}

func (r *rig) arrive(id cluster.TaskID, spec cluster.TaskSpec) {
	r.arrivals++
	r.tasks[id] = &liveTask{spec, r.arrivals}
}

// add submits a task under the next id, or runs it on the machine if one is named.
func (r *rig) add(t *rapid.T, spec cluster.TaskSpec, machine string) cluster.TaskID {
	id := cluster.TaskID(r.arrivals)
	if machine == "" {
		r.submitAs(t, id, spec)
	} else {
		r.occupyAs(t, nil, id, spec, machine)
	}
	return id
}

func (r *rig) end(t *rapid.T, id cluster.TaskID) {
	t.Logf("event: Finish(%d)", id)
	r.send(t, nil, func(e *scheduler.Engine) error { return e.Finish(id) })
	r.checker.Finish(id)
	delete(r.tasks, id)
}

func (r *rig) succeed(t *rapid.T, id cluster.TaskID) {
	t.Logf("event: Complete(%d)", id)
	r.send(t, nil, func(e *scheduler.Engine) error { return e.Complete(id) })
	r.checker.Complete(id)
	delete(r.tasks, id)
}

// endLeaving ends every leaving task, and reports whether there was one.
func (r *rig) endLeaving(t *rapid.T) bool {
	leaving := r.in(cluster.Leaving)
	for _, id := range leaving {
		r.end(t, id)
	}
	return len(leaving) > 0
}

func (r *rig) ids() []cluster.TaskID { return slices.Sorted(maps.Keys(r.tasks)) }

func (r *rig) is(id cluster.TaskID, state cluster.State) bool {
	got, _ := r.checker.State(id)
	return got == state
}

// in returns the tasks that are in a state, in order of id.
func (r *rig) in(state cluster.State) []cluster.TaskID {
	return slices.DeleteFunc(r.ids(), func(id cluster.TaskID) bool { return !r.is(id, state) })
}

// holds reports whether the last round left the task a claim of one of these kinds.
func (r *rig) holds(id cluster.TaskID, kinds ...cluster.State) bool {
	return slices.ContainsFunc(r.claims, func(k scheduler.Claim) bool { return k.Task == id && slices.Contains(kinds, k.Kind) })
}

// play runs a round, and checks all that holds of every round.
func (r *rig) play(t *rapid.T) []scheduler.Delta {
	result, claims := r.engines[0].Round(), slices.Clone(r.engines[0].Claims())
	t.Logf("event: Round() = %+v, claims %+v", result.Deltas, claims)
	if twin := r.engines[1].Round(); !reflect.DeepEqual(result, twin) || !slices.Equal(claims, r.engines[1].Claims()) {
		t.Fatalf("the same events gave\n%+v %+v and\n%+v %+v", result, claims, twin, r.engines[1].Claims())
	}
	if violations := r.checker.Review(result.Deltas, claims); violations != nil {
		t.Fatal(violations[0])
	}
	count := func(kind scheduler.DeltaKind) int { return len(tasksOf(result.Deltas, kind)) }
	if s := result.Stats; s.Placed != count(scheduler.Place) || s.PlacedByFlow > s.Placed ||
		s.Preempted != count(scheduler.Preempt) || s.Migrated != count(scheduler.Migrate) {
		t.Fatalf("%+v for %+v", s, result.Deltas)
	}
	// A claim is on room in one place, which a younger task's may be ready before.
	placed := slices.DeleteFunc(tasksOf(result.Deltas, scheduler.Place), func(id cluster.TaskID) bool {
		return r.holds(id, cluster.Promised, cluster.Reserved)
	})
	r.claims = claims
	r.checkStates(t)
	r.checkOldestFirst(t, placed, tasksOf(result.Deltas, scheduler.Preempt))
	return result.Deltas
}

func tasksOf(deltas []scheduler.Delta, kind scheduler.DeltaKind) []cluster.TaskID {
	var ids []cluster.TaskID
	for _, d := range deltas {
		if d.Kind == kind {
			ids = append(ids, d.Task)
		}
	}
	return ids
}

func (r *rig) checkStates(t *rapid.T) {
	waiting := slices.Collect(r.engines[0].Waiting())
	if twin := slices.Collect(r.engines[1].Waiting()); !slices.Equal(waiting, twin) {
		t.Fatalf("the same events left waiting %v and %v", waiting, twin)
	}
	if want := r.checker.Waiting(); !slices.Equal(slices.Sorted(slices.Values(waiting)), want) {
		t.Fatalf("waiting: %v, want %v", waiting, want)
	}
	for _, id := range r.ids() {
		want, _ := r.checker.State(id)
		if got := r.engines[0].Task(id).State(); got != want {
			t.Fatalf("task %d has state %v, want %v", id, got, want)
		}
		if reason, ok := r.engines[0].Why(id); ok != (want == cluster.Waiting) || ok && reason.Cause == scheduler.Untried {
			t.Fatalf("task %d has state %v, and Why gives %q, %v", id, want, reason, ok)
		}
	}
}

// checkOldestFirst leaves out gangs, the tasks that began to wait part way through the
// round, and those that have been promised room.
func (r *rig) checkOldestFirst(t *rapid.T, placed, evicted []cluster.TaskID) {
	for _, id := range r.checker.Waiting() {
		left := r.tasks[id]
		if left.spec.Gang.ID != "" || slices.Contains(evicted, id) || r.holds(id, cluster.Promised) {
			continue
		}
		for _, other := range placed {
			if went := r.tasks[other]; left.arrival < went.arrival && reflect.DeepEqual(left.spec, went.spec) {
				t.Fatalf("task %d went before task %d, which is equal and older", other, id)
			}
		}
	}
}
