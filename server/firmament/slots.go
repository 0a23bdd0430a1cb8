package firmament

import "github.com/sluice-scheduler/sluice/cluster"

// phase is how far a task that the engine holds has come.
type phase uint8

const (
	// waiting tasks are the engine's to place. A slot that is free has no phase.
	waiting phase = iota + 1
	// held tasks are placed, and their deltas are still in the outbox.
	held
	// running tasks were placed in a reply, or by another scheduler.
	running
	// stranded tasks wait for good, because no delta can name them any more.
	stranded
)

// slot is all that a reply needs to know of a task.
type slot struct {
	uid   uint64
	reply uint32 // the reply that placed it, counted from 1
	phase phase
	// isPod says that the task has a namespace, as all of Poseidon's do.
	isPod bool
	// superseded says that uid now means a later task.
	superseded bool
}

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

// finish frees a task's room and its slot.
func (st *state) finish(id cluster.TaskID) {
	must(st.engine.Finish(id))
	st.slots.all[id] = slot{}
	st.slots.free = append(st.slots.free, id)
}

// recall takes back a task's placement if no reply has carried it yet.
func (st *state) recall(id cluster.TaskID) {
	if task := &st.slots.all[id]; task.phase == held {
		must(st.engine.Requeue(id))
		task.phase = waiting
	}
}
