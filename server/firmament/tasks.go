package firmament

import (
	"context"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

// TaskSubmitted adds a task. A known uid under another name is a new task.
func (s *Service) TaskSubmitted(ctx context.Context, description *pb.TaskDescription) (*pb.TaskSubmittedResponse, error) {
	code, err := s.applyTask(ctx, description, (*state).submit)
	return &pb.TaskSubmittedResponse{Type: code}, err
}

// TaskUpdated replaces what a task needs, and passes on its final report. It ignores
// the task's state, which Poseidon gives as CREATED even for a running pod.
func (s *Service) TaskUpdated(ctx context.Context, description *pb.TaskDescription) (*pb.TaskUpdatedResponse, error) {
	code, err := s.applyTask(ctx, description, (*state).update)
	return &pb.TaskUpdatedResponse{Type: code}, err
}

// TaskCompleted ends a task, placed or not. Its uid stays known until TaskRemoved.
func (s *Service) TaskCompleted(ctx context.Context, id *pb.TaskUID) (*pb.TaskCompletedResponse, error) {
	code, err := s.applyClaim(ctx, id.GetTaskUid(), pb.TaskReplyType_TASK_COMPLETED_OK, (*state).complete)
	return &pb.TaskCompletedResponse{Type: code}, err
}

// TaskFailed acts as TaskCompleted does, but the task's gang does not count it as done.
func (s *Service) TaskFailed(ctx context.Context, id *pb.TaskUID) (*pb.TaskFailedResponse, error) {
	code, err := s.applyClaim(ctx, id.GetTaskUid(), pb.TaskReplyType_TASK_FAILED_OK, (*state).end)
	return &pb.TaskFailedResponse{Type: code}, err
}

// TaskRemoved forgets a task, whatever its state.
//
// If the client may still be handling the task's delta, the removal itself waits
// and not just its reply. Poseidon forgets the uid when the reply comes, even if
// it has given the uid to another pod meanwhile, and we must see the same order.
func (s *Service) TaskRemoved(ctx context.Context, id *pb.TaskUID) (*pb.TaskRemovedResponse, error) {
	uid := id.GetTaskUid()
	for {
		var inFlight *flight
		code, err := s.applyClaim(ctx, uid, pb.TaskReplyType_TASK_REMOVED_OK, func(st *state, c *claim) {
			if inFlight = st.flightOf(c); inFlight != nil {
				return
			}
			if st.remove(c); c.known == 0 {
				delete(st.claims, uid)
				delete(st.runs, uid)
			}
		})
		if inFlight == nil {
			return &pb.TaskRemovedResponse{Type: code}, err
		}
		inFlight.await(ctx)
	}
}

// offer is a TaskDescription, translated.
type offer struct {
	task   *pb.TaskDescriptor
	hasJob bool
	spec   cluster.TaskSpec
}

func (s *Service) applyTask(ctx context.Context, description *pb.TaskDescription,
	apply func(*state, *offer) pb.TaskReplyType,
) (code pb.TaskReplyType, err error) {
	o := offer{task: description.GetTaskDescriptor(), hasJob: description.GetJobDescriptor() != nil}
	var f *fault
	if o.spec, f = taskSpecOf(description); f != nil {
		return code, f.status()
	}
	o.spec.Profile = s.profiler.profileOf(description)
	err = s.step(ctx, func(st *state) { code = apply(st, &o) })
	return code, err
}

// applyClaim replies done if the uid is known.
func (s *Service) applyClaim(ctx context.Context, uid uint64, done pb.TaskReplyType, apply func(*state, *claim)) (pb.TaskReplyType, error) {
	code := pb.TaskReplyType_TASK_NOT_FOUND
	err := s.step(ctx, func(st *state) {
		if c := st.claims[uid]; c != nil {
			apply(st, c)
			code = done
		}
	})
	return code, err
}

func (st *state) submit(o *offer) pb.TaskReplyType {
	task := o.task
	c := st.claims[task.GetUid()]
	if c == nil {
		c = &claim{}
	}
	if h := c.named(task.GetName()); h != nil && !h.doubtful {
		return pb.TaskReplyType_TASK_ALREADY_SUBMITTED
	}
	if task.GetState() != pb.TaskDescriptor_CREATED {
		return pb.TaskReplyType_TASK_STATE_NOT_CREATED
	}
	st.makeWay(c, task.GetName())
	delete(st.runs, task.GetUid())
	id := st.slots.add(slot{uid: task.GetUid(), isPod: task.GetNamespace() != ""})
	c.holders = append(c.holders, holder{name: task.GetName(), id: id, since: c.submitted, overlapped: c.known > c.ended})
	c.submitted++
	c.known++
	must(st.engine.Submit(id, st.adopt(c, c.newest(), o)))
	st.claims[task.GetUid()] = c
	return pb.TaskReplyType_TASK_SUBMITTED_OK
}

func (st *state) update(o *offer) pb.TaskReplyType {
	task := o.task
	c := st.claims[task.GetUid()]
	if c == nil {
		return pb.TaskReplyType_TASK_NOT_FOUND
	}
	h := c.named(task.GetName())
	if n := len(c.holders); h == nil && c.known == 1 && n > 0 {
		h = &c.holders[n-1] // there is no other that the name could single out
	}
	st.reportRun(c, h, task)
	if h == nil || h.released || h.standsIn || st.slots.all[h.id].stranded {
		return pb.TaskReplyType_TASK_UPDATED_OK
	}
	st.recall(h.id)
	if !o.hasJob && st.slots.all[h.id].inGang {
		o.spec.Gang = st.engine.Task(h.id).Spec().Gang // or it would start alone
	}
	if o.spec.Profile.Program == "" {
		o.spec.Profile.Program = st.engine.Task(h.id).Class().Profile().Program
	}
	must(st.engine.Update(h.id, st.adopt(c, h, o)))
	if machine := st.engine.Task(h.id).Machine(); machine != nil {
		st.outbox.doubt(machine.ID())
	}
	if stopping := &st.slots.all[h.id]; stopping.stop != 0 {
		st.outbox.doubt(stopping.at.machine) // it runs there until it is told
	}
	return pb.TaskReplyType_TASK_UPDATED_OK
}

// adopt records what we keep of an offer, and returns its spec as the engine is to have it.
func (st *state) adopt(c *claim, h *holder, o *offer) cluster.TaskSpec {
	task, spec := &st.slots.all[h.id], o.spec
	spec.Policy.Lingers = task.isPod
	st.resolveHolders(spec.Profile.Inputs)
	if task.inGang = spec.Gang.ID != ""; c.isShared() {
		shield(&spec.Policy)
	}
	return spec
}
