package firmament

import (
	"cmp"

	"github.com/sluice-scheduler/sluice/cluster"
)

// slot is all that a reply needs to know of a task.
type slot struct {
	uid uint64
	// at is the place that its latest delta named.
	at    place
	reply uint32 // the reply that placed it, counted from 1
	// start is its first PLACE in the outbox, and stop a PREEMPT or MIGRATE before that.
	start, stop ticket
	// isPod says that the task has a namespace, as all of Poseidon's do.
	isPod  bool
	inGang bool
	// stranded says that it waits for good: no delta can name it, or it has waited too long.
	stranded bool
	// superseded says that uid now means a later task.
	superseded bool
}

// place is a machine and one of its leaves, if it has any.
type place struct{ machine, part string }

func (p place) resource() string { return cmp.Or(p.part, p.machine) }

// slots gives out the engine's task ids, which cannot be the client's since those
// collide. An id is an index, so that a large reply takes no map lookups.
type slots struct {
	all  []slot
	free []cluster.TaskID
}

func (s *slots) add(task slot) cluster.TaskID {
	if last := len(s.free) - 1; last >= 0 {
		id := s.free[last]
		s.free, s.all[id] = s.free[:last], task
		return id
	}
	s.all = append(s.all, task)
	return cluster.TaskID(len(s.all) - 1)
}

// finish frees a task's room and its slot, and drops its deltas.
func (st *state) finish(id cluster.TaskID, completed bool) {
	if completed {
		must(st.engine.Complete(id))
	} else {
		must(st.engine.Finish(id))
	}
	task := &st.slots.all[id]
	st.outbox.dropStart(id, task)
	st.outbox.drop(&task.stop)
	st.outbox.stirred = true
	*task = slot{}
	st.slots.free = append(st.slots.free, id)
}

// occupy adds a task that runs where its slot says, even on a machine that has left.
func (st *state) occupy(task slot, spec cluster.TaskSpec) cluster.TaskID {
	machine := task.at.machine
	if st.engine.Machine(machine) == nil {
		// The engine forgets a machine that leaves empty, so it leaves again with the task.
		must(st.engine.SetMachine(cluster.MachineSpec{ID: machine}))
		defer func() { must(st.engine.RemoveMachine(machine)) }()
	}
	id := st.slots.add(task)
	must(st.engine.Occupy(id, spec, machine))
	st.outbox.doubt(machine)
	return id
}

// Why a task is stranded.
const (
	sharedReason  = "it has a task id that another task shares"
	overdueReason = "it has waited as long as its sluice/max-wait allows"
)

// strand keeps a task that holds no room from ever being placed. It stays with the engine, so
// that it waits with a reason like any other.
func (st *state) strand(id cluster.TaskID, reason string) {
	must(st.engine.Update(id, cluster.TaskSpec{Unsupported: reason}))
	must(st.engine.Requeue(id))
	st.slots.all[id].stranded = true
}
