package firmament

import (
	"slices"
	"sync"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// post fills the empty outbox from a round, and counts in the report what it will stop. It
// returns the tasks that have waited too long, of which there is nothing to send.
//
// A round may evict a task that it has just placed. The client need not know, and a pod that was
// never bound is then not deleted. But if the task was another's company, it must really start.
func (st *state) post(deltas []scheduler.Delta, r *report) (overdue []cluster.TaskID) {
	o := &st.outbox
	*o = outbox{deltas: deltas, later: map[cluster.TaskID][]ticket{}, changed: map[string]bool{}, begun: map[*cluster.Gang]bool{}}
	hostsLeave := sync.OnceValue(st.hostsLeave)
	var undone []cluster.TaskID
	for i := range deltas {
		d, own := &deltas[i], ticket(i+1)
		switch task := &st.slots.all[d.Task]; {
		case d.Kind == scheduler.Place && task.start == 0:
			task.start, o.linked = own, o.linked || task.inGang
		case d.Machine == "":
			r.count(d.Kind)
			st.strand(d.Task, overdueReason)
			d.Kind, overdue = dropped, append(overdue, d.Task)
		case task.start != 0 && hostsLeave() && (task.inGang || st.engine.Task(d.Task).Class().Entangled()):
			r.count(d.Kind)
			o.later[d.Task], o.linked = append(o.later[d.Task], own), true
		case task.start != 0:
			o.drop(&task.start)
			d.Kind, undone = dropped, append(undone, d.Task)
		case task.stop != 0:
			st.ground(task)
			d.Kind, undone = dropped, append(undone, d.Task)
		default:
			r.count(d.Kind)
			task.stop, o.linked = own, true
		}
	}
	for _, id := range undone {
		if st.slots.all[id].start == 0 {
			must(st.engine.Requeue(id))
		}
	}
	if o.linked && fitting(deltas, st.slots.all) < len(deltas) {
		st.gatherGangs()
	}
	o.advance(0)
	return overdue
}

// hostsLeave reports whether the round places a task, then one that may need its company, and
// then stops the first.
func (st *state) hostsLeave() bool {
	placed, guest := map[cluster.TaskID]int{}, -1
	for i, d := range st.outbox.deltas {
		class := st.engine.Task(d.Task).Class()
		if d.Kind == dropped || !class.Entangled() {
			continue
		}
		if d.Kind == scheduler.Place {
			if placed[d.Task] = i; slices.ContainsFunc(class.Ties(), func(tie cluster.Tie) bool { return tie.Kind == cluster.With }) {
				guest = i
			}
		} else if at, ok := placed[d.Task]; ok && at < guest {
			return true
		}
	}
	return false
}
