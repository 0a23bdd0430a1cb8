package firmament

import (
	"context"

	"google.golang.org/protobuf/encoding/protowire"

	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// changeTypes has the wire's word for each kind of delta.
var changeTypes = [...]pb.SchedulingDelta_ChangeType{
	scheduler.Place:   pb.SchedulingDelta_PLACE,
	scheduler.Preempt: pb.SchedulingDelta_PREEMPT,
	scheduler.Migrate: pb.SchedulingDelta_MIGRATE,
	scheduler.Expire:  pb.SchedulingDelta_PREEMPT,
}

// Schedule replies with as many deltas as fit: the rest of the last round's, or if there are
// none, those of a new round.
func (s *Service) Schedule(ctx context.Context, _ *pb.ScheduleRequest) (*pb.SchedulingDeltas, error) {
	reply := &pb.SchedulingDeltas{}
	var round report
	err := s.step(ctx, func(st *state) {
		if st.recheck(); st.outbox.isEmpty() {
			round = st.runRound()
		}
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

func (st *state) runRound() report {
	result := st.engine.Round()
	r := report{Stats: result.Stats, blockedClasses: len(result.Blocked)}
	st.noteCut(result.Cut)
	for _, id := range st.post(result.Deltas, &r) {
		st.owe(id)
	}
	for _, b := range result.Blocked {
		st.owe(b.Oldest)
	}
	r.reasons = st.explain()
	return r
}

// deliver moves deltas from the outbox to the reply, and returns the bytes left.
func (st *state) deliver(reply *pb.SchedulingDeltas) int {
	o, count := &st.outbox, st.split()
	held, number := o.held(), st.latest.number+1
	room, pods := replyBudget, 0
	slab := make([]pb.SchedulingDelta, count)
	reply.Deltas = make([]*pb.SchedulingDelta, 0, count)
	for i := range count {
		d := &held[i]
		if d.Kind == dropped {
			continue
		}
		task, delta := &st.slots.all[d.Task], &slab[i]
		delta.TaskId, delta.ResourceId, delta.Type = task.uid, placeOf(d).resource(), changeTypes[d.Kind]
		reply.Deltas = append(reply.Deltas, delta)
		room -= deltaSize(delta.TaskId, delta.ResourceId)
		task.at = placeOf(d)
		if d.Kind == scheduler.Place {
			task.reply = number
			o.started(d.Task, task)
		} else if task.stop = 0; task.isPod {
			st.claims[task.uid].deletedIn = number
		}
		if task.isPod {
			pods++
		}
		if task.inGang && d.Kind == scheduler.Place && count < len(held) {
			o.begun[st.gangStartedBy(d)] = true
		}
	}
	st.latest.follow(pods)
	o.advance(count)
	return room
}

// listWaiting leaves out a superseded task, whose uid would mark another as waiting, and a
// victim that has not been told to stop.
func (st *state) listWaiting(reply *pb.SchedulingDeltas, room int) {
	for id := range st.engine.Waiting() {
		task := &st.slots.all[id]
		if task.superseded || task.stop != 0 {
			continue
		}
		if room -= protowire.SizeVarint(task.uid); room < 0 {
			return
		}
		reply.UnscheduledTasks = append(reply.UnscheduledTasks, task.uid)
	}
}
