package firmament

import (
	"google.golang.org/protobuf/proto"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

// footprint is what a running task means to others: its request, its labels and its rules about
// peers. The engine takes only whole specs, so it is needed to change a task's policy unasked.
// It is kept encoded, which is small and gives the collector nothing to trace.
type footprint []byte

func footprintOf(task *pb.TaskDescriptor) (footprint, *fault) {
	encoded, err := proto.Marshal(&pb.TaskDescriptor{
		ResourceRequest: task.GetResourceRequest(), Namespace: task.GetNamespace(), Labels: task.GetLabels(), Affinity: task.GetAffinity(),
	})
	if err != nil {
		return nil, &fault{"task_descriptor", err.Error()}
	}
	return encoded, nil
}

func (f footprint) spec() cluster.TaskSpec {
	task := &pb.TaskDescriptor{}
	must(proto.Unmarshal(f, task))
	spec, _ := taskSpecOf(&pb.TaskDescription{TaskDescriptor: task}) // it was sound when it came
	return spec
}

// shield keeps any PREEMPT or MIGRATE from naming a task.
func shield(policy *cluster.Policy) { policy.Protected, policy.Lifetime = true, 0 }

// protect shields a claim's only task, if the client takes it to be running, because its uid is
// about to mean another.
func (st *state) protect(c *claim, h *holder) {
	task, known := st.slots.all[h.id], st.engine.Task(h.id)
	if task.stop == 0 && (task.start != 0 || known.State() != cluster.Running) {
		return
	}
	spec := c.footprint.spec()
	spec.Gang, spec.Policy = h.gangSpec(), *known.Class().Policy()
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
