package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// mover is a round's allowance of moves.
type mover struct {
	budget, left int
	failures     int
	// postponed are the classes that were denied moves for lack of allowance.
	postponed []*cluster.Class
	rebalancer
}

// mostMoveFailures bounds the plans that a round makes in vain, and movePatience those for one task.
const (
	mostMoveFailures = 64
	movePatience     = 8
)

func (e *Engine) beginMoves() {
	v := &e.mover
	for _, class := range v.postponed {
		if class.WaitingCount() > 0 {
			e.cluster.Wake(class)
		}
	}
	clear(v.postponed)
	v.left, v.failures, v.postponed = v.budget, 0, v.postponed[:0]
}

// movable reports whether a class's tasks may change machines. One that an ordered rule binds or
// counts could break that rule by leaving.
func movable(class *cluster.Class) bool {
	policy := class.Policy()
	return !policy.Protected && !policy.AtMostOnce && class.Gang() == nil && class.Placeable() && !class.Entangled()
}

// findRefuges reports whether a class's tasks have free room to go to.
func (e *Engine) findRefuges(class *cluster.Class, p *prey) bool {
	for s := range e.displacer.anywhere.roomFor(class) {
		if class.Objection(s.lead) != nil {
			continue
		}
		if p.refuge != nil || s.machines > 1 {
			p.refuge = nil
			return true
		}
		p.refuge = s.lead
	}
	return p.refuge != nil
}

// moveFor makes room for one task of a unit, or for a gang, by moves alone.
func (e *Engine) moveFor(u *unit) bool {
	v := &e.mover
	defer func() {
		if v.left < v.budget {
			v.postponed = append(v.postponed, u.classes...)
		}
	}()
	avoid := map[*cluster.Machine]bool{}
	for tries := 0; tries < movePatience && v.left > 0 && v.failures < mostMoveFailures; tries++ {
		var moves map[*cluster.Task]*cluster.Machine
		known := len(avoid)
		e.beginPlan(u, moving, avoid)
		found := e.makePlan(u.need(), func() bool {
			moves = e.rehouse()
			return !slices.ContainsFunc(slices.Clone(e.displacer.lifted), func(t *cluster.Task) bool {
				stuck := t.State() == cluster.Running && moves[t] == nil
				if stuck {
					avoid[t.Machine()] = true
				}
				return stuck
			})
		})
		if found {
			e.carryOut(moves)
		}
		if e.endPlan(); found {
			return true
		}
		if v.failures++; len(avoid) == known {
			break
		}
	}
	return false
}

// rehouse finds other machines for as many of a plan's victims as it can. They still count where
// they are, so that each move is sound whatever has happened before it.
func (e *Engine) rehouse() map[*cluster.Task]*cluster.Machine {
	x := &e.displacer
	movers := map[*cluster.Class][]*cluster.Task{}
	planned, left := len(e.demands), e.mover.left
	var classes []*cluster.Class
	for _, t := range x.lifted {
		if class := t.Class(); left > 0 && t.State() == cluster.Running && movable(class) && !e.cluster.Fresh(t) {
			if left--; movers[class] == nil {
				classes = append(classes, class)
			}
			movers[class] = append(movers[class], t)
		}
	}
	if classes == nil {
		return nil
	}
	for _, t := range x.lifted {
		e.cluster.PutBack(t)
	}
	waiting := make([]int64, planned)
	for i := range waiting {
		waiting[i], e.demands[i].waiting = e.demands[i].waiting, 0
	}
	for _, class := range classes {
		e.addDemand(class, int64(len(movers[class])))
	}
	e.bind()
	e.place()
	for i := range waiting {
		e.demands[i].waiting = waiting[i]
	}

	moves := map[*cluster.Task]*cluster.Machine{}
	for _, m := range e.tentative.machines {
		for index, h := range e.tentative.on(m) {
			for class, n := e.demands[h.demand].class, h.tasks; n > 0 && int(h.demand) >= planned; n-- {
				moves[movers[class][0]], movers[class] = m, movers[class][1:]
				e.count(m, index, -1) // the room is now the move's
			}
		}
	}
	return moves
}

// move gives a task room that the ledger has admitted for it.
func (e *Engine) move(t *cluster.Task, m *cluster.Machine) {
	e.result.Deltas = append(e.result.Deltas, Delta{Migrate, t.ID(), m.ID(), e.cluster.Move(t, m, e.burden(e.modelTask(t.Class()), m))})
	e.result.Stats.Migrated++
	e.mover.left--
}
