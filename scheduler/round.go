package scheduler

import "github.com/sluice-scheduler/sluice/cluster"

// DeltaKind is what a [Delta] asks for.
type DeltaKind uint8

// Place starts a waiting task.
const Place DeltaKind = 1

// Delta is one decision. The engine has already applied it.
type Delta struct {
	Kind    DeltaKind
	Task    cluster.TaskID
	Machine string
	// Part is the leaf of the machine's topology, or "" if it has none.
	Part string
}

// Blocked is a class of equal tasks that a round tried and left waiting.
type Blocked struct {
	Oldest cluster.TaskID
	Tasks  int
	Reason Reason
}

// Stats count a round's work.
type Stats struct {
	// Placed counts the deltas, and PlacedByFlow those that stand in the group of
	// machines that a flow chose for them. Repair placed the rest.
	Placed, PlacedByFlow int
	// Passes counts the graphs built, and Solves the solves of them, cold or warm.
	Passes, Solves int
}

// Result is what a round decided. It belongs to the caller.
type Result struct {
	Deltas  []Delta
	Blocked []Blocked
	Stats   Stats
}

// Round places whatever can be placed.
func (e *Engine) Round() Result {
	e.stats = Stats{}
	tried := e.selectClasses()
	e.place()
	e.repair()
	return e.emit(tried)
}

// place admits tasks until none that waits fits anywhere.
func (e *Engine) place() {
	for e.anyFits() {
		before := e.tentative.tasks
		// Each pass prices what the ones before it planned.
		for again := true; again; {
			e.build()
			e.solve()
			again = e.accept()
		}
		if e.admit(); e.tentative.tasks == before {
			panic("scheduler: the ledger refuses every task that was found to fit")
		}
	}
}

// emit starts a task for each tentative placement, and notes what still waits.
func (e *Engine) emit(tried []*cluster.Class) Result {
	var result Result
	if n := e.tentative.tasks; n > 0 {
		result.Deltas = make([]Delta, 0, n)
	}
	for _, m := range e.tentative.machines {
		for _, h := range e.tentative.on(m) {
			e.stats.PlacedByFlow += int(h.byFlow)
			for range h.tasks {
				t := e.cluster.Start(e.demands[h.demand].class, m)
				result.Deltas = append(result.Deltas, Delta{Place, t.ID(), m.ID(), t.Part()})
			}
		}
	}
	e.tentative.reset()
	for _, class := range tried {
		if n := class.WaitingCount(); n > 0 {
			class.Stuck = true
			result.Blocked = append(result.Blocked, Blocked{class.Oldest().ID(), n, e.reason(class)})
		}
	}
	e.stats.Placed = len(result.Deltas)
	result.Stats = e.stats
	return result
}
