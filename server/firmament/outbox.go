package firmament

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// outbox is the deltas of one round that no reply has carried yet.
//
// The engine has applied them and the client has not, so no round runs until they are gone.
// Events meanwhile can only take load out of them: a PLACE is dropped and its task waits again,
// or a MIGRATE becomes a PREEMPT. What is left therefore still fits, in the same order.
type outbox struct {
	deltas []scheduler.Delta
	next   int // the first that is held
	// later has the deltas that follow a task's held PLACE, which few tasks have.
	later map[cluster.TaskID][]ticket
	// linked says that some of them are best kept in one reply.
	linked bool
	// begun has the gangs of which a reply has placed only a part.
	begun map[*cluster.Gang]bool

	// changed has the machines that may no longer suit their deltas, unless allChanged.
	changed    map[string]bool
	allChanged bool
	// stirred says that a machine, or what is on one, has changed or gone.
	stirred bool
}

// dropped is the kind of a delta that will not be sent.
const dropped scheduler.DeltaKind = 0

// ticket is the position of a delta in the outbox, counted from 1. Zero is none.
type ticket int32

func (o *outbox) isEmpty() bool { return o.next == len(o.deltas) }

func (o *outbox) held() []scheduler.Delta { return o.deltas[o.next:] }

// advance passes so many deltas, and then any that were dropped.
func (o *outbox) advance(count int) {
	for o.next += count; !o.isEmpty() && o.deltas[o.next].Kind == dropped; {
		o.next++
	}
	if o.isEmpty() {
		*o = outbox{} // a burst's array is large
	}
}

func (o *outbox) drop(t *ticket) {
	if *t != 0 {
		o.deltas[*t-1].Kind, *t = dropped, 0
	}
}

// dropStart drops a task's PLACE and whatever follows from it.
func (o *outbox) dropStart(id cluster.TaskID, task *slot) {
	o.drop(&task.start)
	for _, t := range o.later[id] {
		o.drop(&t)
	}
	delete(o.later, id)
}

// started notes that a reply has carried a task's PLACE.
func (o *outbox) started(id cluster.TaskID, task *slot) {
	task.start = 0
	if later := o.later[id]; len(later) > 0 {
		if task.stop, later = later[0], later[1:]; len(later) > 0 {
			task.start, later = later[0], later[1:]
		}
		o.later[id] = later
	}
}

// doubt has the deltas that go to a machine decided afresh.
func (o *outbox) doubt(machine string) {
	if !o.isEmpty() {
		o.changed[machine], o.stirred = true, true
	}
}

// ground turns a task's MIGRATE into a PREEMPT, which frees the same room and takes none.
func (st *state) ground(task *slot) {
	d := &st.outbox.deltas[task.stop-1]
	d.Kind, d.Machine, d.Part = scheduler.Preempt, task.at.machine, task.at.part
}

// recall takes back a task's placement if no reply has carried it yet.
func (st *state) recall(id cluster.TaskID) {
	if task := &st.slots.all[id]; task.start != 0 {
		st.outbox.dropStart(id, task)
		st.outbox.stirred = true
		must(st.engine.Requeue(id))
	}
}

// recheck takes back the placements and moves that events may have overtaken.
func (st *state) recheck() {
	o := &st.outbox
	if !o.stirred {
		return
	}
	for _, d := range o.held() {
		if d.Kind != scheduler.Place && d.Kind != scheduler.Migrate || !o.allChanged && !o.changed[d.Machine] && !st.leansOnOthers(d.Task) {
			continue
		}
		if task := &st.slots.all[d.Task]; d.Kind == scheduler.Place {
			st.recall(d.Task)
		} else if st.ground(task); !task.isPod {
			must(st.engine.Requeue(d.Task))
		}
	}
	clear(o.changed)
	o.allChanged, o.stirred = false, false
	o.advance(0)
}

// leansOnOthers reports whether what happens to other tasks can make a task's placement wrong.
// A gang starts with its first PLACE, and is then better finished than left in part.
func (st *state) leansOnOthers(id cluster.TaskID) bool {
	task := st.engine.Task(id)
	if gang := task.Gang(); gang != nil {
		return !st.outbox.begun[gang]
	}
	return slices.ContainsFunc(task.Class().Ties(), func(tie cluster.Tie) bool { return tie.Kind.Bars() || tie.Kind.Ordered() })
}
