package audit_test

import (
	"testing"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/audit"
)

func TestGangStartsWhole(t *testing.T) {
	s := newStage(t, "a", "b")
	s.submit(member(4, 2, policy{}), 1)
	s.try(audit.PartialStart, place(1, "a"))
	s.play()
	s.submit(member(4, 2, policy{}), 2, 3)
	s.try(audit.GangLeftWaiting)
	s.play(place(1, "a"), place(2, "b"))

	// With enough running, a member is like any task.
	s.update(3, member(0, 2, policy{}))
	s.try(audit.LeftWaiting)
	s.update(3, member(0, 4, policy{}))
	s.try(audit.None)
}

func TestCompletedMembersMakeUpTheNumber(t *testing.T) {
	s := newStage(t, "a")
	spec := member(1, 4, policy{})
	s.occupy("a", spec, 1, 2, 3, 4)
	s.finish(1)
	s.finish(2)
	s.then(func(c *audit.Checker) { c.Complete(3) })
	s.submit(spec, 5)
	s.try(audit.PartialStart, place(5, "a"))
	s.submit(spec, 6)
	s.try(audit.GangLeftWaiting)
	s.try(audit.PartialStart, place(5, "a"))
	s.try(audit.None, place(5, "a"), place(6, "a"))

	// The gang is forgotten with its last member.
	for _, id := range []cluster.TaskID{4, 5, 6} {
		s.finish(id)
	}
	s.submit(spec, 7, 8, 9)
	s.try(audit.None)
}

func TestGangTopology(t *testing.T) {
	s := newStage(t, "a/x", "b/y", "bare", "c/x")
	zoned := member(4, 2, policy{})
	zoned.Gang.Topology = "zone"
	s.submit(zoned, 1)
	s.submit(member(4, 2, policy{}), 2)
	s.try(audit.GangTopology, place(1, "a"), place(2, "b"))
	s.try(audit.GangTopology, place(2, "bare"), place(1, "a"))
	s.try(audit.None, place(1, "a"), place(2, "c"))
	s.try(audit.GangLeftWaiting)
	s.then(func(c *audit.Checker) { c.RemoveMachine("c") })
	s.try(audit.None)
}

func TestAScatteredGangMayGrowInAnyOfItsDomains(t *testing.T) {
	s := newStage(t, "a/x", "b/y", "c/z")
	zoned := member(1, 2, policy{})
	zoned.Gang.Topology = "zone"
	s.occupy("a", zoned, 1)
	s.occupy("b", zoned, 2)
	s.verdicts(zoned, on{"a": audit.None, "b": audit.None, "c": audit.GangTopology})
	s.submit(zoned, 3)
	s.try(audit.None)
}

func TestGangSearchTriesEveryPackingAndOrder(t *testing.T) {
	s := newStage(t, "a", "b")
	s.submit(member(1, 4, policy{}), 1, 2)
	s.submit(member(3, 4, policy{}), 3, 4)
	s.try(audit.GangLeftWaiting)
	s.update(1, member(2, 4, policy{}))
	s.try(audit.None)

	s = newStage(t, "a")
	follower, leader := app("web", peers{With: near("", "db")}), app("db", peers{})
	follower.Gang = cluster.GangSpec{ID: "g", Min: 2}
	leader.Gang = follower.Gang
	s.submit(follower, 1)
	s.submit(leader, 2)
	s.try(audit.GangLeftWaiting)
}

func TestGangIsEvictedWholeOrNotBelowItsMinimum(t *testing.T) {
	s := newStage(t, "a", "b")
	s.occupy("a", member(2, 2, policy{}), 1, 2)
	s.occupy("b", member(3, 2, policy{}), 3)
	s.submit(sized(2, policy{Priority: 1}), 4)
	s.try(audit.None, preempt(1, "a"), place(4, "a"))
	s.update(4, sized(4, policy{Priority: 1}))
	s.try(audit.PartialEviction, preempt(1, "a"), preempt(2, "a"), place(4, "a"))
	s.try(audit.PartialEviction, preempt(1, "a"), preempt(2, "a"), place(4, "a"), place(1, "b"))
	s.try(audit.None, preempt(1, "a"), preempt(2, "a"), preempt(3, "b"), place(4, "a"), place(1, "b"), place(2, "b"))
}

func TestGangDisplacesAsItsWeakestMember(t *testing.T) {
	s := newStage(t, "a")
	s.occupy("a", sized(4, policy{}), 1)
	s.submit(member(2, 2, policy{Priority: 1}), 2, 3)
	round := []decision{preempt(1, "a"), place(2, "a"), place(3, "a")}
	s.try(audit.None, round...)
	for _, weak := range []policy{{}, {Priority: 1, NeverPreempts: true}} {
		s.update(3, member(2, 2, weak))
		s.try(audit.NoPreemptor, round...)
	}
}
