package firmament

import (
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
	var s scaler
	use := usage{
		machine: info.GetResourceId(),
		cpu:     s.scale("cpu_utilization", info.GetCpuUtilization(), milli),
		memory:  s.scale("mem_utilization", info.GetMemUtilization(), milli),
		storage: s.scale("ephemeral_storage_utilization", info.GetEphemeralStorageUtilization(), milli),
	}
	return use, s.fault
}

// addForeign refuses a plain repeat. A known name with another machine or size
// replaces the old task, whose removal Poseidon drops while its node is away.
func (st *state) addForeign(name string, use usage) pb.TaskInfoReplyType {
	use.machine = st.machineID(use.machine)
	old, known := st.foreign[name]
	if st.engine.Machine(use.machine) == nil || known && old.usage == use {
		return pb.TaskInfoReplyType_TASKINFO_SUBMIT_FAILED
	}
	id := st.slots.add(slot{phase: running})
	request := cluster.Resources{CPU: use.cpu, Memory: use.memory, EphemeralStorage: use.storage}
	must(st.engine.Occupy(id, cluster.TaskSpec{Request: request}, use.machine))
	st.outbox.doubt(use.machine)
	if known {
		st.finish(old.id)
	}
	st.foreign[name] = foreignTask{id, use}
	return pb.TaskInfoReplyType_TASKINFO_SUBMITTED_OK
}

func (st *state) removeForeign(name string) pb.TaskInfoReplyType {
	task, known := st.foreign[name]
	if !known {
		return pb.TaskInfoReplyType_TASKINFO_REMOVE_FAILED
	}
	st.finish(task.id)
	delete(st.foreign, name)
	return pb.TaskInfoReplyType_TASKINFO_REMOVED_OK
}
