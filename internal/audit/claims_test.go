package audit_test

import (
	"testing"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/audit"
)

func TestPromisedRoom(t *testing.T) {
	s := newStage(t, "a")
	s.occupy("a", sized(1, policy{Lingers: true}), 1, 2)
	s.submit(sized(3, policy{Priority: 2}), 3)
	s.try(audit.BadClaim, promised(3, "a"))
	s.try(audit.BadClaim, preempt(1, "a"), promised(3, "a"), promised(2, "a"))
	s.try(audit.BadClaim, preempt(1, "a"), promised(3, "a"), promised(3, "a"))
	s.play(preempt(1, "a"), promised(3, "a"))

	s.submit(sized(2, policy{Priority: 2}), 4)
	s.try(audit.None, promised(3, "a"))
	s.try(audit.ClaimTaken, place(4, "a"), promised(3, "a"))
	s.try(audit.FutileClaim, preempt(2, "a"), promised(3, "a"), promised(4, "a"))
	s.update(4, sized(2, policy{Priority: 3, NeverPreempts: true}))
	s.try(audit.ClaimTaken, place(4, "a"), promised(3, "a"))
	s.update(4, sized(2, policy{Priority: 3}))
	s.try(audit.None, place(4, "a"), promised(3, "a"))

	// Its own claim is no excuse for leaving a task waiting.
	s.finish(4)
	s.finish(2)
	s.try(audit.LeftWaiting, promised(3, "a"))
}

func TestNothingMoreIsEvictedForAPromisedTask(t *testing.T) {
	s := newStage(t, "a", "b")
	s.occupy("a", sized(4, policy{Lingers: true}), 1)
	s.occupy("b", sized(4, policy{Lingers: true}), 2)
	s.submit(sized(4, policy{Priority: 1}), 3)
	s.play(preempt(1, "a"), promised(3, "a"))
	s.pass(time.Second)
	found := review(s.checker(), []decision{preempt(2, "b"), promised(3, "a")})
	if len(found) != 2 || found[0].Rule != audit.NeedlessVictim || found[1].Rule != audit.EvictedAgain {
		t.Errorf("got %v", found)
	}
}

func TestKeptRoom(t *testing.T) {
	mover := sized(2, policy{Lingers: true})
	s := halves(t, mover)
	s.try(audit.Resource, migrate(1, "b"), place(3, "a"))
	s.try(audit.BadClaim, migrate(1, "b"), kept(1, "a"))
	s.play(migrate(1, "b"), kept(1, "b"), promised(3, "a"))
	s.wantState(1, cluster.Leaving, "a")

	s.submit(sized(1, policy{}), 4)
	s.try(audit.ClaimTaken, place(4, "b"), kept(1, "b"), promised(3, "a"))
	s.update(4, mover)
	s.try(audit.LeftWaiting, kept(1, "b"), promised(3, "a"))
	s.try(audit.None, place(4, "b"), kept(1, "b"), promised(3, "a"))
}

func TestAClaimRepelsButDoesNotAttract(t *testing.T) {
	s := newStage(t, "a/x", "b/x")
	s.occupy("a", sized(1, policy{}), 1)
	s.occupy("b", sized(1, policy{}), 2)
	starving := app("db", peers{})
	starving.Request = cpu(4)
	s.submit(starving, 3)
	s.pass(time.Hour)
	s.play(reserved(3, "a"))
	s.submit(app("web", peers{With: near("zone", "db")}), 4)
	s.submit(app("web", peers{Apart: near("zone", "db")}), 5)
	s.try(audit.None, reserved(3, "a"))
	s.try(audit.ClaimTaken, place(5, "b"), reserved(3, "a"))
}

func TestReservations(t *testing.T) {
	s := newStage(t, "a", "b")
	s.occupy("a", sized(1, policy{}), 1)
	s.occupy("b", sized(1, policy{}), 2)
	s.submit(sized(5, policy{}), 3)
	s.submit(sized(4, policy{}), 4, 5)
	s.pass(5*time.Minute - 1)
	s.try(audit.None)
	s.try(audit.NotStarving, reserved(4, "a"))
	s.pass(1)
	s.try(audit.None, reserved(4, "a"))
	s.try(audit.Starving)
	s.try(audit.FutileClaim, reserved(3, "a"))
	s.try(audit.ReservedOutOfTurn, reserved(5, "a"))
	s.try(audit.ReservedOutOfTurn, reserved(4, "a"), reserved(5, "b"))

	s.options.ReserveAfter = -1
	s.try(audit.None)
	s.try(audit.NotStarving, reserved(4, "a"))
	s.options.ReserveAfter = 0

	s.then(func(c *audit.Checker) { c.RemoveMachine("a") })
	s.try(audit.FutileClaim, reserved(4, "a"))
}

func TestEqualsWaitForTheOldestToStarve(t *testing.T) {
	s := newStage(t, "a")
	s.occupy("a", sized(1, policy{}), 1)
	s.occupy("a", sized(4, policy{}), 2)
	s.submit(sized(4, policy{}), 3)
	s.pass(time.Hour)
	s.try(audit.Starving)
	s.then(func(c *audit.Checker) { c.Requeue(2) })
	s.try(audit.None)
	s.try(audit.None, reserved(2, "a"))
	s.try(audit.None, reserved(3, "a"))
}

func TestAGangsReservationHoldsEnoughOfIt(t *testing.T) {
	s := newStage(t, "a", "b")
	s.occupy("a", sized(1, policy{}), 1)
	s.submit(member(4, 2, policy{}), 2, 3)
	s.pass(time.Hour)
	s.try(audit.None, reserved(2, "a"), reserved(3, "b"))
	s.try(audit.FutileClaim, reserved(2, "a"))
	s.try(audit.FutileClaim, reserved(2, "a"), reserved(3, "a"))
}

func TestAtMostEightPrioritiesReserve(t *testing.T) {
	s := newStage(t, "a")
	s.occupy("a", sized(1, policy{Protected: true}), 100)
	var claims []decision
	for id := range cluster.TaskID(9) {
		s.submit(sized(4, policy{Priority: int64(id)}), id)
		claims = append(claims, reserved(id, "a"))
	}
	s.pass(time.Hour)
	s.try(audit.ReservedOutOfTurn, claims...)
	s.play(claims[1:]...)

	// They overdraw the machine, and yet one of them may start when it empties.
	s.finish(100)
	s.try(audit.None, append(claims[1:8:8], place(8, "a"))...)
}
