package scheduler

import "github.com/sluice-scheduler/sluice/cluster"

// A flow and its repair can miss the one way in which a gang of unequal or entangled members
// fits. The last resort is to search for it, depth first, through the ledger.

// The search's budgets, in admissions tried.
const (
	puzzleWorkPerGang  = 1 << 14
	puzzleWorkPerRound = 1 << 20
)

type puzzle struct {
	machines []*cluster.Machine
	ordered  bool // otherwise each set of placements is tried in one order only
	work     int
}

// puzzle reports whether it found room for as many of a gang as must start.
func (e *Engine) puzzle(u *unit) bool {
	e.tentative.reset()
	if e.demandAll(u, (*cluster.Class).WaitingCount); e.exact || e.puzzleWork >= puzzleWorkPerRound {
		return false
	}
	e.sites.refresh(e.cluster)
	p, need := &puzzle{}, u.need()
	listed, search := map[*site]bool{}, e.sites.searchAll()
	for i := range e.demands {
		p.ordered = p.ordered || e.demands[i].ordered
		for s := range search.roomFor(e.demands[i].class) {
			if !listed[s] {
				listed[s], p.machines = true, append(p.machines, s.group.Machines[:min(need, len(s.group.Machines))]...)
			}
		}
	}
	found := e.solvePuzzle(p, need, 0)
	if e.puzzleWork += p.work + len(listed); found {
		e.place() // any members beyond those
	}
	return found
}

// solvePuzzle holds so many more tasks. It counts pairs of a demand and a machine from the given one.
func (e *Engine) solvePuzzle(p *puzzle, need, from int) bool {
	if need == 0 {
		return true
	}
	if p.ordered {
		from = 0
	}
	left := int64(0) // tasks of the demands that are still to come
	for i := from / max(1, len(p.machines)); i < len(e.demands); i++ {
		left += e.demands[i].waiting
	}
	for pair := from; pair < len(e.demands)*len(p.machines) && left >= int64(need) && p.work < puzzleWorkPerGang; pair++ {
		demand, at := int32(pair/len(p.machines)), pair%len(p.machines)
		waiting := e.demands[demand].waiting
		if waiting > 0 {
			if p.work++; e.attempt(func() bool { return e.hold(demand, p.machines[at]) && e.solvePuzzle(p, need-1, pair) }) {
				return true
			}
		}
		if at == len(p.machines)-1 && !p.ordered {
			left -= waiting
		}
	}
	return false
}
