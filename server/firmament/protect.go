package firmament

import "github.com/sluice-scheduler/sluice/cluster"

// shield keeps any PREEMPT or MIGRATE from naming a task.
func shield(policy *cluster.Policy) { policy.Protected, policy.Lifetime = true, 0 }

// protect shields a claim's only task, if the client takes it to be running, because its uid is
// about to mean another.
func (st *state) protect(h *holder) {
	task, known := st.slots.all[h.id], st.engine.Task(h.id)
	if task.stop == 0 && (task.start != 0 || known.State() != cluster.Running) {
		return
	}
	spec := known.Spec()
	shield(&spec.Policy)
	if task.stop == 0 {
		must(st.engine.Update(h.id, spec))
		return
	}
	// It can no longer be told to stop, so it takes its room back. Unless it lingered, that room
	// was given away, on its machine and in its rack.
	task.start, task.stop = 0, 0
	stopped := h.id
	h.id = st.occupy(task, spec)
	st.finish(stopped, false)
	st.outbox.allChanged = st.outbox.allChanged || !task.isPod
}
