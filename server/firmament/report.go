package firmament

import (
	"slices"

	"github.com/sirupsen/logrus"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

const (
	// reasonsLogged bounds the lines that a round writes about waiting tasks.
	reasonsLogged = 10
	// reasonsOwed bounds the classes that wait for such a line.
	reasonsOwed = 10_000
)

// report is what the log is told of a round.
type report struct {
	scheduler.Stats
	// evicted, moved and expired leave out what the client is never told to undo.
	evicted, moved, expired int
	blockedClasses          int
	reasons                 []explanation
}

// explanation says why a class waits, and names its oldest task.
type explanation struct {
	reason string
	tasks  int
	uid    uint64
	name   string
}

// unexplained is the blocked classes that the log has yet to give a reason for,
// oldest first. They must be carried over, since a round reports only what it tried
// and a stuck class is not tried again until something changes.
type unexplained struct {
	queue  []*cluster.Class
	queued map[*cluster.Class]bool
}

// owe queues a task's class for a line in the log.
func (st *state) owe(id cluster.TaskID) {
	u := &st.unexplained
	if class := st.engine.Task(id).Class(); !u.queued[class] && len(u.queue) < reasonsOwed {
		u.queue, u.queued[class] = append(u.queue, class), true
	}
}

// explain returns the present reasons of the classes whose turn has come.
func (st *state) explain() []explanation {
	u := &st.unexplained
	var reasons []explanation
	for len(u.queue) > 0 && len(reasons) < reasonsLogged {
		class := u.queue[0]
		u.queue[0], u.queue = nil, u.queue[1:]
		delete(u.queued, class)
		if class.WaitingCount() > 0 {
			reasons = append(reasons, st.explanationOf(class))
		}
	}
	return reasons
}

func (st *state) explanationOf(class *cluster.Class) explanation {
	id := class.Oldest().ID()
	reason, _ := st.engine.Why(id)
	words := reason.String()
	if st.slots.all[id].stranded {
		words = "it will never be placed: " + reason.Subject
	}
	uid := st.slots.all[id].uid
	holders := st.claims[uid].holders
	oldest := slices.IndexFunc(holders, func(h holder) bool { return h.id == id && !h.released })
	return explanation{words, class.WaitingCount(), uid, holders[oldest].name}
}

func (r *report) count(kind scheduler.DeltaKind) {
	switch kind {
	case scheduler.Preempt:
		r.evicted++
	case scheduler.Migrate:
		r.moved++
	case scheduler.Expire:
		r.expired++
	default:
	}
}

func (r *report) write(log logrus.FieldLogger) {
	if r.Placed+r.evicted+r.moved+r.expired+r.blockedClasses > 0 {
		log.WithFields(logrus.Fields{
			"placed": r.Placed, "evicted": r.evicted, "moved": r.moved, "expired": r.expired, "blocked_classes": r.blockedClasses,
		}).Info("round")
	}
	for _, e := range r.reasons {
		log.WithFields(logrus.Fields{
			"tasks": e.tasks, "oldest": e.name, "oldest_uid": e.uid, "reason": e.reason,
		}).Info("tasks wait")
	}
}
