package firmament

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/scheduler"
)

const (
	// replyBudget is for deltas and waiting tasks. The rest of a reply is the
	// round's counts and the header of one list.
	replyBudget = pb.MaxReplyBytes - 64
)

// outbox is the placements that no reply has carried yet, oldest first.
type outbox struct {
	deltas []scheduler.Delta
	// changed has the machines that may no longer suit their deltas.
	changed map[string]bool
}

// doubt has the deltas for a machine decided afresh.
func (o *outbox) doubt(machine string) {
	if len(o.deltas) > 0 {
		o.changed[machine] = true
	}
}

// Schedule runs a round and replies with as many deltas as fit.
func (s *Service) Schedule(ctx context.Context, _ *pb.ScheduleRequest) (*pb.SchedulingDeltas, error) {
	reply := &pb.SchedulingDeltas{}
	var round report
	err := s.step(ctx, func(st *state) {
		st.recheck()
		round = st.runRound()
		// If the caller has gone, the deltas stay for the next one.
		if ctx.Err() == nil {
			room := st.deliver(reply)
			st.listWaiting(reply, room)
		}
	})
	if round.Placed > 0 {
		reply.Round = &pb.RoundStats{Placed: uint64(round.Placed), PlacedByFlow: uint64(round.PlacedByFlow)}
	}
	round.write(s.log)
	return reply, err
}

// recheck drops the deltas that events have overtaken. It comes before every
// round, since a round may place a task, or a slot's next task, a second time.
func (st *state) recheck() {
	st.outbox.deltas = slices.DeleteFunc(st.outbox.deltas, func(d scheduler.Delta) bool {
		if st.outbox.changed[d.Machine] {
			st.recall(d.Task)
		}
		return st.slots.all[d.Task].phase != held
	})
	clear(st.outbox.changed)
}

func (st *state) runRound() report {
	result := st.engine.Round()
	for _, d := range result.Deltas {
		st.slots.all[d.Task].phase = held
	}
	st.outbox.deltas = append(st.outbox.deltas, result.Deltas...)
	return report{Stats: result.Stats, blockedClasses: len(result.Blocked), reasons: st.explain(result.Blocked)}
}

// deliver moves deltas from the outbox to the reply, and returns the bytes left.
func (st *state) deliver(reply *pb.SchedulingDeltas) int {
	room, count, pods := replyBudget, 0, 0
	for _, d := range st.outbox.deltas {
		task := &st.slots.all[d.Task]
		size := deltaSize(task.uid, resourceOf(d))
		if size > room {
			break
		}
		room -= size
		count++
		if task.isPod {
			pods++
		}
	}
	st.latest.follow(pods)

	slab := make([]pb.SchedulingDelta, count)
	reply.Deltas = make([]*pb.SchedulingDelta, count)
	for i, d := range st.outbox.deltas[:count] {
		task, delta := &st.slots.all[d.Task], &slab[i]
		task.phase, task.reply = running, st.latest.number
		delta.TaskId, delta.ResourceId, delta.Type = task.uid, resourceOf(d), pb.SchedulingDelta_PLACE
		reply.Deltas[i] = delta
	}
	if st.outbox.deltas = st.outbox.deltas[count:]; len(st.outbox.deltas) == 0 {
		st.outbox.deltas = nil // a burst's array is large
	}
	return room
}

// listWaiting leaves out a superseded task: its uid would mark another as waiting.
func (st *state) listWaiting(reply *pb.SchedulingDeltas, room int) {
	for id := range st.engine.Waiting() {
		task := &st.slots.all[id]
		if task.superseded {
			continue
		}
		if room -= protowire.SizeVarint(task.uid); room < 0 {
			return
		}
		reply.UnscheduledTasks = append(reply.UnscheduledTasks, task.uid)
	}
}

func resourceOf(d scheduler.Delta) string { return cmp.Or(d.Part, d.Machine) }

// deltaSize is the most bytes that a delta adds to a reply.
func deltaSize(uid uint64, resource string) int {
	const tag, changeType = 1, 1
	return tag + protowire.SizeBytes(tag+protowire.SizeVarint(uid)+tag+protowire.SizeBytes(len(resource))+tag+changeType)
}
