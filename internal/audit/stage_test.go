package audit_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/audit"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// stage records events, so that several rounds can each be tried on the same cluster.
type stage struct {
	t       *testing.T
	options scheduler.Options
	events  []func(*audit.Checker)
	now     time.Time
}

// newStage has machines of 4 CPU. The name "a/x" puts machine a in zone x.
func newStage(t *testing.T, machines ...string) *stage {
	s := &stage{t: t}
	s.pass(0)
	for _, name := range machines {
		id, zone, zoned := strings.Cut(name, "/")
		m := cluster.MachineSpec{ID: id, Capacity: cpu(4), Labels: map[string]string{"host": id}}
		if zoned {
			m.Labels["zone"] = zone
		}
		s.then(func(c *audit.Checker) { c.SetMachine(m) })
	}
	return s
}

func (s *stage) then(event func(*audit.Checker)) { s.events = append(s.events, event) }

func (s *stage) pass(d time.Duration) {
	now := s.now.Add(d)
	s.now = now
	s.then(func(c *audit.Checker) { c.SetTime(now) })
}

func (s *stage) submit(spec cluster.TaskSpec, ids ...cluster.TaskID) {
	for _, id := range ids {
		s.then(func(c *audit.Checker) { c.Submit(id, spec) })
	}
}

func (s *stage) occupy(machine string, spec cluster.TaskSpec, ids ...cluster.TaskID) {
	for _, id := range ids {
		s.then(func(c *audit.Checker) { c.Occupy(id, spec, machine) })
	}
}

func (s *stage) update(id cluster.TaskID, spec cluster.TaskSpec) {
	s.then(func(c *audit.Checker) { c.Update(id, spec) })
}

func (s *stage) finish(id cluster.TaskID) { s.then(func(c *audit.Checker) { c.Finish(id) }) }

func (s *stage) checker() *audit.Checker {
	c := audit.For(s.options)
	for _, event := range s.events {
		event(c)
	}
	return c
}

// decision is a delta or a claim.
type decision struct {
	delta scheduler.DeltaKind
	claim cluster.State
	task  cluster.TaskID
	on    string
}

func deltaOf(kind scheduler.DeltaKind) func(cluster.TaskID, string) decision {
	return func(id cluster.TaskID, on string) decision { return decision{delta: kind, task: id, on: on} }
}

func claimOf(kind cluster.State) func(cluster.TaskID, string) decision {
	return func(id cluster.TaskID, on string) decision { return decision{claim: kind, task: id, on: on} }
}

var (
	place, preempt  = deltaOf(scheduler.Place), deltaOf(scheduler.Preempt)
	migrate, expire = deltaOf(scheduler.Migrate), deltaOf(scheduler.Expire)

	promised, reserved, kept = claimOf(cluster.Promised), claimOf(cluster.Reserved), claimOf(cluster.Kept)
)

func review(c *audit.Checker, round []decision) []audit.Violation {
	var deltas []scheduler.Delta
	var claims []scheduler.Claim
	for _, d := range round {
		if d.delta != 0 {
			deltas = append(deltas, scheduler.Delta{Kind: d.delta, Task: d.task, Machine: d.on})
		} else {
			claims = append(claims, scheduler.Claim{Task: d.task, Machine: d.on, Kind: d.claim})
		}
	}
	return c.Review(deltas, claims)
}

// try wants this to be the first rule that a round breaks. The round is then forgotten.
func (s *stage) try(want audit.Rule, round ...decision) {
	s.t.Helper()
	got, found := audit.None, review(s.checker(), round)
	if found != nil {
		got = found[0].Rule
	}
	if got != want {
		s.t.Errorf("got %v, want %q", found, want)
	}
}

// play wants a round to break no rule, and goes on from it.
func (s *stage) play(round ...decision) {
	s.t.Helper()
	s.try(audit.None, round...)
	s.then(func(c *audit.Checker) { review(c, round) })
}

// verdicts wants a new task to get these verdicts on these machines.
func (s *stage) verdicts(spec cluster.TaskSpec, want map[string]audit.Rule) {
	s.t.Helper()
	const newcomer = 1000
	got := map[string]audit.Rule{}
	c := s.checker()
	for machine := range want {
		c.Submit(newcomer, spec)
		got[machine] = audit.None
		if v := c.Place(newcomer, machine, ""); v != nil {
			got[machine] = v.Rule
		}
		c.Finish(newcomer)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Error(diff)
	}
}

func (s *stage) wantState(id cluster.TaskID, state cluster.State, machine string) {
	s.t.Helper()
	if got, on := s.checker().State(id); got != state || on != machine {
		s.t.Errorf("task %d has state %v on %q, want %v on %q", id, got, on, state, machine)
	}
}

type (
	policy = cluster.Policy
	peers  = cluster.Peers
	on     = map[string]audit.Rule
)

func sized(n int64, p policy) cluster.TaskSpec { return cluster.TaskSpec{Request: cpu(n), Policy: p} }

func app(name string, p peers) cluster.TaskSpec {
	return cluster.TaskSpec{Labels: map[string]string{"app": name}, Peers: p}
}

func among(key string, values ...string) []cluster.Requirement {
	return []cluster.Requirement{{Key: key, Values: values}}
}

func near(key string, apps ...string) []cluster.PeerTerm {
	return []cluster.PeerTerm{{Selector: among("app", apps...), TopologyKey: key}}
}

func member(n int64, least int, p policy) cluster.TaskSpec {
	spec := sized(n, p)
	spec.Gang = cluster.GangSpec{ID: "g", Min: least}
	return spec
}
