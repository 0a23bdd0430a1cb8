package scheduler

import (
	"cmp"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// Round decides whatever can be decided.
func (e *Engine) Round() Result {
	e.begin()
	e.expire()
	e.nominate()
	for e.work(); e.dropStalled() || e.reserve() || e.cluster.Stirring() || e.rebalance(); {
		e.work()
	}
	return e.emit()
}

// work goes through the agenda, the most urgent first. What one step decides may wake others.
func (e *Engine) work() {
	for e.takeAwake(); len(e.agenda.units) > 0; e.takeAwake() {
		if batch := e.selectBatch(); len(batch) > 0 {
			e.solveBatch(batch)
		} else {
			e.solveAlone(e.agenda.pop(1)[0])
		}
		e.expire() // a victim may have no time left to wait
	}
}

// place admits tasks until none that waits fits anywhere.
func (e *Engine) place() {
	e.placeNear()
	e.pack()
	e.waves()
}

func (e *Engine) waves() {
	for e.cautious = false; e.anyFits(); {
		before := e.tentative.tasks
		e.wave()
		stalled := e.tentative.tasks == before
		if stalled && e.cautious {
			panic("scheduler: the ledger refuses every task that was found to fit")
		}
		e.cautious = stalled
	}
}

// wave plans the supply and takes that to the ledger.
func (e *Engine) wave() {
	e.setLevels()
	// Each pass prices what the ones before it planned.
	for again := true; again; {
		e.build()
		e.solve()
		again = e.accept()
	}
	e.admit()
}

func (e *Engine) begin() {
	e.cluster.BeginRound()
	e.result, e.agenda.width, e.pooled.known = Result{}, wholeAgenda, false
	e.puzzleWork, e.displacer.plansInRound = 0, 0
	e.reserver.attempts = 0
	e.beginMoves()
	e.wakePatient()
	e.sites.refresh(e.cluster)
	e.cluster.WakeForOpenings()
	if n := len(e.cluster.Machines()); n > len(e.tentative.first) {
		e.tentative.first = make([]int32, n+n/4)
	}
}

// expire ends the tasks that are past a limit of their own.
func (e *Engine) expire() {
	for t := e.cluster.Overdue(); t != nil; t = e.cluster.Overdue() {
		e.tell(Expire, t)
		e.cluster.Retire(t)
	}
}

// tell adds a delta that names where the task now is.
func (e *Engine) tell(kind DeltaKind, t *cluster.Task) {
	d := Delta{Kind: kind, Task: t.ID()}
	if m := t.Machine(); m != nil {
		d.Machine, d.Part = m.ID(), t.Part()
	}
	e.result.Deltas = append(e.result.Deltas, d)
	if e.prices.learner == nil || kind != Preempt && kind != Expire {
		return
	}
	if run, ok := e.RunOf(t.ID()); ok {
		e.result.Cut = append(e.result.Cut, CutRun{t.ID(), run})
	}
}

// commit starts a task for each tentative placement, machine by machine. The deltas of those whose
// order matters come first, in the order that the ledger confirmed.
func (e *Engine) commit() {
	t, r := &e.tentative, &e.result
	first := len(r.Deltas)
	r.Deltas = slices.Grow(r.Deltas, t.tasks)[:first+len(t.sequence)]
	r.Stats.Placed += t.tasks
	// Each ordered holding's turns in the sequence, as a list.
	var turn, next []int32
	if len(t.sequence) > 0 {
		turn, next = make([]int32, len(t.holdings)), make([]int32, len(t.sequence))
	}
	for at, p := range t.sequence {
		next[at], turn[p.holding] = turn[p.holding], int32(at)
	}
	for _, m := range t.machines {
		for _, h := range t.on(m) {
			r.Stats.PlacedByFlow += int(h.byFlow)
			e.pooled.take(e.demands[h.demand].task.Request, h.tasks)
		}
		e.turnsOn = e.turns(e.turnsOn[:0], m)
		for _, i := range e.turnsOn {
			d := &e.demands[t.holdings[i].demand]
			task := e.cluster.Start(d.class, m, e.burden(&d.task, m))
			if delta := (Delta{Place, task.ID(), m.ID(), task.Part()}); d.ordered {
				r.Deltas[first+int(turn[i])], turn[i] = delta, next[turn[i]]
			} else {
				r.Deltas = append(r.Deltas, delta)
			}
		}
	}
	t.reset()
}

// emit notes what was tried and still waits, and hands over the result.
func (e *Engine) emit() Result {
	slices.SortFunc(e.tried, func(a, b *cluster.Class) int { return cmp.Compare(a.Serial(), b.Serial()) })
	for _, class := range slices.Compact(e.tried) {
		if n := class.WaitingCount(); n > 0 {
			e.result.Blocked = append(e.result.Blocked, Blocked{class.Oldest().ID(), n, e.reason(class)})
		}
	}
	clear(e.tried)
	clear(e.agenda.rejoined)
	e.tried = e.tried[:0]
	e.resetDemands()
	result := e.result
	e.result = Result{}
	return result
}
