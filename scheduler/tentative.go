package scheduler

import (
	"iter"

	"github.com/sluice-scheduler/sluice/cluster"
)

// tentative is what the ledger has admitted in this round. No task is named until
// the round ends, so a swap costs nothing and the oldest of each class go first.
type tentative struct {
	machines []*cluster.Machine // those that have had a holding
	first    []int32            // by machine index: its latest holding plus one, or 0
	holdings []holding
	tasks    int
}

// holding is the tasks of one demand on one machine.
type holding struct {
	demand        int32
	tasks, byFlow int32
	next          int32 // the machine's previous holding plus one, or 0
}

func (t *tentative) reset() {
	for _, m := range t.machines {
		t.first[m.Index()] = 0
	}
	clear(t.machines)
	t.machines, t.holdings, t.tasks = t.machines[:0], t.holdings[:0], 0
}

// on yields a machine's holdings. Some may have no tasks left.
func (t *tentative) on(m *cluster.Machine) iter.Seq[*holding] {
	return func(yield func(*holding) bool) {
		for i := t.first[m.Index()]; i != 0; i = t.holdings[i-1].next {
			if !yield(&t.holdings[i-1]) {
				return
			}
		}
	}
}

// hold asks the ledger for room for one task of a demand, and records it if granted.
func (e *Engine) hold(demand int32, m *cluster.Machine, byFlow bool) bool {
	if !e.cluster.Admit(e.demands[demand].class, m) {
		return false
	}
	t := &e.tentative
	first := &t.first[m.Index()]
	if *first == 0 {
		t.machines = append(t.machines, m)
	}
	if *first == 0 || t.holdings[*first-1].demand != demand {
		t.holdings = append(t.holdings, holding{demand: demand, next: *first})
		*first = int32(len(t.holdings))
	}
	h := &t.holdings[*first-1]
	h.tasks++
	if byFlow {
		h.byFlow++
	}
	t.tasks++
	e.demands[demand].waiting--
	return true
}

// unhold gives back the room of one task of a holding.
func (e *Engine) unhold(h *holding, m *cluster.Machine) {
	d := &e.demands[h.demand]
	e.cluster.Retract(d.class, m)
	h.tasks--
	h.byFlow = min(h.byFlow, h.tasks)
	e.tentative.tasks--
	d.waiting++
}
