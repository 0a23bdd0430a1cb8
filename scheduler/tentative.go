package scheduler

import (
	"iter"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/grow"
)

// tentative is what the ledger has admitted and no delta has yet told. No task is named
// until then, so a swap costs nothing and the oldest of each class go first.
type tentative struct {
	machines []*cluster.Machine // those that have had a holding
	first    []int32            // by machine index: its latest holding plus one, or 0
	holdings []holding
	sums

	// The tasks of ordered demands: those that the ledger has confirmed, in that order, and
	// those that it has yet to.
	sequence, pending []placement

	// undo lists the changes since the outermost of the open attempts began.
	undo     []change
	attempts int
}

// sums are over the tentative tasks.
type sums struct {
	tasks          int
	worth, dislike int64
}

// change is a holding as it was before it gained or lost a task.
type change struct {
	index  int32
	before holding
}

// holding is the tasks of one demand on one machine.
type holding struct {
	demand        int32
	tasks, byFlow int32
	next          int32 // the machine's previous holding plus one, or 0
}

// placement is one task of a holding.
type placement struct {
	machine         *cluster.Machine
	demand, holding int32
}

func (t *tentative) reset() {
	for _, m := range t.machines {
		t.first[m.Index()] = 0
	}
	clear(t.machines)
	clear(t.sequence)
	t.machines, t.holdings, t.sequence, t.sums = t.machines[:0], t.holdings[:0], t.sequence[:0], sums{}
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

// hold asks the ledger to admit one task of a demand, and records it if it does.
func (e *Engine) hold(demand int32, m *cluster.Machine) bool {
	d := &e.demands[demand]
	if !e.cluster.Hold(d.class, m) || !e.confirm(d, m) {
		return false
	}
	if p := e.record(demand, m, false); d.ordered {
		e.tentative.sequence = append(e.tentative.sequence, p)
	}
	return true
}

// propose is hold for what a flow chose. An ordered task is left for [Engine.sequence].
func (e *Engine) propose(demand int32, m *cluster.Machine) bool {
	return e.cluster.Hold(e.demands[demand].class, m) && e.adopt(demand, m)
}

// adopt goes on with a proposal that the ledger holds room for.
func (e *Engine) adopt(demand int32, m *cluster.Machine) bool {
	d := &e.demands[demand]
	if !d.ordered && !e.confirm(d, m) {
		return false
	}
	if p := e.record(demand, m, true); d.ordered {
		e.tentative.pending = append(e.tentative.pending, p)
	}
	return true
}

// confirm has the ledger confirm a hold, or else take it back.
func (e *Engine) confirm(d *demand, m *cluster.Machine) bool {
	if e.cluster.Confirm(d.class, m) {
		return true
	}
	e.cluster.Retract(d.class, m)
	return false
}

func (e *Engine) record(demand int32, m *cluster.Machine, byFlow bool) placement {
	t := &e.tentative
	first := &t.first[m.Index()]
	if *first == 0 {
		t.machines = append(t.machines, m)
	}
	if *first == 0 || t.holdings[*first-1].demand != demand {
		t.holdings = grow.Push(t.holdings, holding{demand: demand, next: *first})
		*first = int32(len(t.holdings))
	}
	if h := e.count(m, *first-1, 1); byFlow {
		h.byFlow++
	}
	return placement{m, demand, *first - 1}
}

// unhold gives back the room of one task of a holding. If that is ordered, the sequence is void.
func (e *Engine) unhold(m *cluster.Machine, index int32) {
	class := e.demands[e.count(m, index, -1).demand].class
	e.cluster.Unconfirm(class, m)
	e.cluster.Retract(class, m)
}

func (e *Engine) count(m *cluster.Machine, index, tasks int32) *holding {
	t := &e.tentative
	h := &t.holdings[index]
	if t.attempts > 0 {
		t.undo = grow.Push(t.undo, change{index, *h})
	}
	d := &e.demands[h.demand]
	h.tasks += tasks
	h.byFlow = min(h.byFlow, h.tasks)
	d.waiting -= int64(tasks)
	t.tasks += int(tasks)
	t.worth += int64(tasks) * d.worth
	if !d.rules.Indifferent() {
		t.dislike += int64(tasks) * dislike(d.rules, m.Group().Type)
	}
	return h
}

// abandon gives back all that is held.
func (e *Engine) abandon() {
	for _, m := range e.tentative.machines {
		for index, h := range e.tentative.on(m) {
			for range h.tasks {
				e.unhold(m, index)
			}
		}
	}
	e.tentative.reset()
}

// attempt runs f, and unless that reports success undoes all that it held, gave back and
// lifted. Attempts nest.
func (e *Engine) attempt(f func() bool) bool {
	t := &e.tentative
	mark, changes, sequenced, sums := e.cluster.Begin(), len(t.undo), len(t.sequence), t.sums
	t.attempts++
	ok := f()
	if t.attempts--; ok {
		if e.cluster.Keep(); t.attempts == 0 {
			t.undo = t.undo[:0]
		}
		return true
	}
	e.cluster.Undo(mark)
	for _, c := range slices.Backward(t.undo[changes:]) {
		h := &t.holdings[c.index]
		e.demands[h.demand].waiting += int64(h.tasks - c.before.tasks)
		*h = c.before
	}
	t.undo, t.sequence, t.sums = t.undo[:changes], t.sequence[:sequenced], sums
	return false
}

// trial is an attempt that succeeds if what is placed is then worth more, or as much on
// machines that it likes better.
func (e *Engine) trial(f func()) bool {
	t := &e.tentative
	before := t.sums
	return e.attempt(func() bool {
		f()
		return t.worth > before.worth || t.worth == before.worth && t.dislike < before.dislike
	})
}
