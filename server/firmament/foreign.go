package firmament

import (
	"cmp"
	"context"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

// foreignTask is a task that another scheduler placed.
type foreignTask struct {
	id cluster.TaskID
	usage
}

type usage struct {
	machine              string
	cpu, memory, storage int64
}

// foreignNamespace hides other schedulers' tasks, whose labels are unknown, from every affinity
// term. No client can name it, since it is not UTF-8.
const foreignNamespace = "\xff"

// departedKept is how many of the machines that left last are sure to be remembered.
const departedKept = 10_000

// departed has the ids of the machines that left lately, since word of a task can
// come after its machine has gone. It forgets the older half at a time.
type departed struct{ newer, older map[string]bool }

func (d *departed) add(id string) {
	if d.newer == nil || len(d.newer) == departedKept {
		d.newer, d.older = map[string]bool{}, d.newer
	}
	d.newer[id] = true
}

func (d *departed) has(id string) bool { return d.newer[id] || d.older[id] }

// AddTaskInfo charges a machine for another scheduler's task, or ends the charge.
func (s *Service) AddTaskInfo(ctx context.Context, info *pb.TaskInfo) (*pb.TaskInfoResponse, error) {
	name := info.GetTaskName()
	if name == "" {
		return nil, (&fault{"task_name", "is empty"}).status()
	}
	reply := &pb.TaskInfoResponse{}
	switch info.GetType() {
	case pb.TaskInfoType_TASKINFO_ADD:
		use, f := usageOf(info)
		if f != nil {
			return nil, f.status()
		}
		return reply, s.step(ctx, func(st *state) { reply.Type = st.addForeign(name, use) })
	case pb.TaskInfoType_TASKINFO_REMOVE:
		return reply, s.step(ctx, func(st *state) { reply.Type = st.removeForeign(name) })
	default:
		return nil, unknown("type", info.GetType().String(), "a TaskInfoType").status()
	}
}

// usageOf converts millicores and bytes. Poseidon, the one client that sends
// them, describes its nodes in millicores and thousandths of a byte.
func usageOf(info *pb.TaskInfo) (usage, *fault) {
	cpu, badCPU := scaled("cpu_utilization", info.GetCpuUtilization(), micro)
	memory, badMemory := scaled("mem_utilization", info.GetMemUtilization(), milli)
	storage, badStorage := scaled("ephemeral_storage_utilization", info.GetEphemeralStorageUtilization(), milli)
	return usage{info.GetResourceId(), cpu, memory, storage}, cmp.Or(badCPU, badMemory, badStorage)
}

// addForeign refuses a plain repeat. A known name with another machine or size
// replaces the old task, whose removal Poseidon drops while its node is away.
func (st *state) addForeign(name string, use usage) pb.TaskInfoReplyType {
	use.machine = st.machineID(use.machine)
	old, known := st.foreign[name]
	if known && old.usage == use {
		return pb.TaskInfoReplyType_TASKINFO_SUBMIT_FAILED
	}
	if st.engine.Machine(use.machine) == nil && (!st.departed.has(use.machine) || st.nodes[use.machine] != nil) {
		return pb.TaskInfoReplyType_TASKINFO_SUBMIT_FAILED
	}
	id := st.occupy(slot{at: place{machine: use.machine}}, cluster.TaskSpec{
		Request:   cluster.Resources{CPU: use.cpu, Memory: use.memory, EphemeralStorage: use.storage},
		Namespace: foreignNamespace,
		Policy:    cluster.Policy{Protected: true},
	})
	if known {
		st.finish(old.id, false)
	}
	st.foreign[name] = foreignTask{id, use}
	return pb.TaskInfoReplyType_TASKINFO_SUBMITTED_OK
}

func (st *state) removeForeign(name string) pb.TaskInfoReplyType {
	task, known := st.foreign[name]
	if !known {
		return pb.TaskInfoReplyType_TASKINFO_REMOVE_FAILED
	}
	st.finish(task.id, false)
	delete(st.foreign, name)
	return pb.TaskInfoReplyType_TASKINFO_REMOVED_OK
}
