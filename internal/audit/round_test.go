package audit_test

import (
	"testing"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/audit"
	"github.com/sluice-scheduler/sluice/scheduler"
)

func TestPreemption(t *testing.T) {
	s := newStage(t, "a", "b")
	s.occupy("a", sized(4, policy{}), 1)
	s.occupy("b", sized(4, policy{Protected: true}), 2)
	s.submit(sized(4, policy{Priority: 1}), 3)
	good := []decision{preempt(1, "a"), place(3, "a")}
	s.try(audit.None, good...)
	s.try(audit.UnknownKind, decision{delta: scheduler.Expire + 1})
	s.try(audit.Resource, place(3, "a"), preempt(1, "a"))
	s.try(audit.NotRunning, preempt(1, "b"))
	s.try(audit.NotRunning, preempt(3, "a"))
	s.try(audit.Protected, preempt(2, "b"), place(3, "b"))
	s.try(audit.NoPreemptor, preempt(1, "a"))

	s.options.NoPreemption = true
	s.try(audit.PreemptionOff, good...)
	s.options.NoPreemption = false

	follower := sized(4, policy{Priority: 1})
	follower.Peers.With = []cluster.PeerTerm{{}}
	s.update(1, member(4, 1, policy{}))
	for _, spec := range []cluster.TaskSpec{
		sized(4, policy{}), sized(4, policy{Priority: 1, NeverPreempts: true}), member(4, 1, policy{Priority: 1}), follower,
	} {
		s.update(3, spec)
		s.try(audit.NoPreemptor, good...)
	}
}

func TestPreemptionNamesTheVictimsLeaf(t *testing.T) {
	c := audit.New()
	c.SetMachine(cluster.MachineSpec{ID: "m", Parts: []cluster.Part{{ID: "a"}, {ID: "b"}}})
	c.Submit(1, cluster.TaskSpec{})
	c.Place(1, "m", "a")
	found := c.Round([]scheduler.Delta{{Kind: scheduler.Preempt, Task: 1, Machine: "m", Part: "b"}}, nil)
	if len(found) != 1 || found[0].Rule != audit.NotRunning {
		t.Errorf("got %v", found)
	}
}

func TestWhatBecomesOfAVictim(t *testing.T) {
	s := newStage(t, "a")
	s.occupy("a", sized(1, policy{}), 1)
	s.occupy("a", sized(1, policy{AtMostOnce: true}), 2)
	s.occupy("a", sized(1, policy{Lingers: true}), 3)
	s.submit(sized(4, policy{Priority: 1}), 4)
	s.try(audit.Resource, preempt(1, "a"), preempt(2, "a"), preempt(3, "a"), place(4, "a"))
	s.play(preempt(1, "a"), preempt(2, "a"), preempt(3, "a"), promised(4, "a"))
	s.wantState(1, cluster.Waiting, "")
	s.wantState(2, cluster.Retired, "")
	s.wantState(3, cluster.Leaving, "a")
	s.pass(time.Second)
	s.try(audit.Gone, place(2, "a"))
	s.try(audit.Gone, preempt(3, "a"))
	s.then(func(c *audit.Checker) { c.Requeue(3) })
	s.try(audit.None, place(4, "a"))
}

func TestNoVictimCanBeSpared(t *testing.T) {
	for _, lingers := range []bool{false, true} {
		s := newStage(t, "a")
		s.occupy("a", sized(1, policy{Lingers: lingers, AtMostOnce: true}), 1)
		s.occupy("a", sized(3, policy{Lingers: lingers, AtMostOnce: true}), 2)
		s.submit(sized(2, policy{Priority: 1}), 3)
		gain := place(3, "a")
		if lingers {
			gain = promised(3, "a")
		}
		s.try(audit.None, preempt(2, "a"), gain)
		s.try(audit.NeedlessVictim, preempt(1, "a"), preempt(2, "a"), gain)
	}

	// Each step's victim was needed then, though the second would have done for both.
	s := newStage(t, "a")
	s.occupy("a", sized(1, policy{}), 1)
	s.occupy("a", sized(3, policy{}), 2)
	s.submit(sized(1, policy{Priority: 2}), 3)
	s.submit(sized(2, policy{Priority: 1}), 4)
	s.try(audit.None, preempt(1, "a"), place(3, "a"), preempt(2, "a"), place(4, "a"), place(1, "a"))
	s.try(audit.NeedlessVictim, preempt(1, "a"), preempt(2, "a"), place(3, "a"), place(4, "a"), place(1, "a"))

	// A gang that goes whole is spared whole.
	s = newStage(t, "a", "b")
	s.occupy("a", sized(4, policy{}), 1)
	s.occupy("b", member(2, 2, policy{AtMostOnce: true}), 2, 3)
	s.submit(sized(4, policy{Priority: 1}), 4)
	s.try(audit.NeedlessVictim, preempt(1, "a"), preempt(2, "b"), preempt(3, "b"), place(4, "a"), place(1, "b"))
	s.update(4, sized(2, policy{Priority: 1}))
	s.try(audit.None, preempt(2, "b"), preempt(3, "b"), place(4, "b"))
}

func TestPriorityHolds(t *testing.T) {
	s := newStage(t, "a")
	s.submit(sized(1, policy{}), 1)
	s.submit(sized(4, policy{Priority: 1}), 2)
	s.try(audit.PassedOver, place(1, "a"))
	s.try(audit.None, place(2, "a"))
	s.update(2, sized(4, policy{}))
	s.try(audit.None, place(1, "a"))

	// A starving task may have had the room reserved as the round began.
	s.finish(2)
	s.pass(time.Hour)
	s.submit(sized(4, policy{Priority: 1, NeverPreempts: true}), 3)
	s.try(audit.None, place(1, "a"))
}

// halves has two half-full machines, and a task that needs a whole one.
func halves(t *testing.T, mover cluster.TaskSpec) *stage {
	s := newStage(t, "a", "b")
	s.options.Migrations = 1
	mover.Request = cpu(2)
	s.occupy("a", mover, 1)
	s.occupy("b", sized(2, policy{}), 2)
	s.submit(sized(4, policy{}), 3)
	return s
}

func TestMoves(t *testing.T) {
	good := []decision{migrate(1, "b"), place(3, "a")}
	s := halves(t, cluster.TaskSpec{})
	s.try(audit.None, good...)
	s.try(audit.SameMachine, migrate(1, "a"))
	s.try(audit.UnknownMachine, migrate(1, "c"))
	s.try(audit.MoveBudget, migrate(1, "b"), migrate(2, "a"))
	s.submit(sized(0, policy{}), 4)
	s.try(audit.Immovable, place(4, "a"), migrate(4, "b"))
	s.update(2, sized(3, policy{}))
	s.try(audit.Resource, good...)
	s.update(4, app("web", peers{With: []cluster.PeerTerm{{}}}))
	s.try(audit.Immovable, good...)

	halves(t, sized(0, policy{Protected: true})).try(audit.Protected, good...)
	for _, fixed := range []cluster.TaskSpec{
		sized(0, policy{AtMostOnce: true}), member(0, 1, policy{}), app("web", peers{With: near("", "db")}), levelled,
	} {
		halves(t, fixed).try(audit.Immovable, good...)
	}

	// A task does not stand in its own way.
	s = newStage(t, "a/x", "b/x")
	s.options.Migrations = 1
	s.occupy("a", app("db", peers{Apart: near("zone", "db")}), 1)
	s.try(audit.None, migrate(1, "b"))
}

func TestMovesForGainAreRare(t *testing.T) {
	s := newStage(t, "a", "b")
	s.options.Migrations = 2
	s.occupy("a", sized(1, policy{Priority: 1}), 1)
	s.play(migrate(1, "b"))
	s.pass(5*time.Minute - 1)
	s.try(audit.MovedAgain, migrate(1, "a"))
	s.submit(sized(4, policy{}), 2)
	s.try(audit.MovedAgain, migrate(1, "a"), place(2, "b"))
	s.update(2, sized(4, policy{Priority: 1}))
	s.try(audit.None, migrate(1, "a"), place(2, "b"))
	s.finish(2)
	s.pass(1)
	s.try(audit.None, migrate(1, "a"))
}

func TestAnIdleRoundIsSilentUnlessMovesWentBefore(t *testing.T) {
	for want, earlier := range map[audit.Rule][]decision{audit.None: {migrate(1, "b")}, audit.NotIdle: nil} {
		s := newStage(t, "a", "b")
		s.options.Migrations = 2
		s.occupy("a", sized(1, policy{}), 1, 2)
		s.play(earlier...)
		s.pass(0)
		s.try(want, migrate(2, "b"))
		s.then((*audit.Checker).Observe)
		s.try(audit.None, migrate(2, "b"))
	}
}

func TestLifetime(t *testing.T) {
	s := newStage(t, "a", "b")
	s.options.Migrations = 1
	s.submit(sized(1, policy{Lifetime: time.Minute}), 1)
	s.pass(time.Hour)
	s.play(place(1, "a"))
	s.pass(time.Minute - 1)
	s.try(audit.NotDue, expire(1, "a"))
	s.play(migrate(1, "b"))
	s.pass(1)
	s.try(audit.Overdue)
	s.try(audit.NotRunning, expire(1, "a"))
	s.play(expire(1, "b"))
	s.wantState(1, cluster.Retired, "")
}

func TestWaitsAddUp(t *testing.T) {
	s := newStage(t, "a")
	s.submit(sized(1, policy{MaxWait: time.Minute, Lingers: true}), 1)
	s.pass(time.Minute - 1)
	s.play(place(1, "a"))
	s.pass(time.Hour)
	s.then(func(c *audit.Checker) { c.Requeue(1) })
	s.try(audit.NotDue, expire(1, ""))
	s.pass(1)
	s.try(audit.Overdue, place(1, "a"))
	s.play(expire(1, ""))
	s.wantState(1, cluster.Retired, "")
}
