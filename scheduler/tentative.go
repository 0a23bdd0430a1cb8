package scheduler

import (
	"iter"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// tentative is what the ledger has admitted in this round. No task is named until
// the round ends, so a swap costs nothing and the oldest of each class go first.
type tentative struct {
	machines []*cluster.Machine // those that have had a holding
	first    []int32            // by machine index: its latest holding plus one, or 0
	holdings []holding
	tasks    int
	// The sums over those tasks:
	worth, dislike int64

	// undo lists the changes since a trial began, or is nil if none is open.
	undo []change
}

// change is a holding as it was before it gained or lost a task.
type change struct {
	machine *cluster.Machine
	index   int32
	before  holding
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
	t.machines, t.holdings, t.tasks, t.worth, t.dislike = t.machines[:0], t.holdings[:0], 0, 0, 0
}

// on yields a machine's holdings and their indices. Some may have no tasks left.
func (t *tentative) on(m *cluster.Machine) iter.Seq2[int32, holding] {
	return func(yield func(int32, holding) bool) {
		for i := t.first[m.Index()]; i != 0; i = t.holdings[i-1].next {
			if !yield(i-1, t.holdings[i-1]) {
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
	if h := e.count(m, *first-1, 1); byFlow {
		h.byFlow++
	}
	return true
}

// unhold gives back the room of one task of a holding.
func (e *Engine) unhold(m *cluster.Machine, index int32) {
	h := e.count(m, index, -1)
	h.byFlow = min(h.byFlow, h.tasks)
	e.cluster.Retract(e.demands[h.demand].class, m)
}

func (e *Engine) count(m *cluster.Machine, index, tasks int32) *holding {
	t := &e.tentative
	h := &t.holdings[index]
	if t.undo != nil {
		t.undo = append(t.undo, change{m, index, *h})
	}
	d := &e.demands[h.demand]
	h.tasks += tasks
	d.waiting -= int64(tasks)
	t.tasks += int(tasks)
	t.worth += int64(tasks) * d.worth
	if !d.rules.Indifferent() {
		t.dislike += int64(tasks) * dislike(d.rules, m.Group().Type)
	}
	return h
}

// trial runs f, and undoes all that it held and gave back unless what is placed is now
// worth more, or as much on machines that it likes better. It reports whether it is.
func (e *Engine) trial(f func()) bool {
	t := &e.tentative
	worth, dislike := t.worth, t.dislike
	t.undo = []change{}
	f()
	undo := t.undo
	t.undo = nil
	if t.worth > worth || t.worth == worth && t.dislike < dislike {
		return true
	}
	for _, c := range slices.Backward(undo) {
		if t.holdings[c.index].tasks > c.before.tasks {
			e.unhold(c.machine, c.index)
		} else if e.count(c.machine, c.index, 1); !e.cluster.Admit(e.demands[c.before.demand].class, c.machine) {
			panic("scheduler: the ledger refuses a task that it held before")
		}
		t.holdings[c.index] = c.before
	}
	return false
}
