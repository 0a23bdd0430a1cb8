package firmament

import (
	"math"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

// run is the latest run of the newest task under a uid. It outlasts the task, since a final report
// may follow TaskCompleted. There is none unless the model sees programs.
type run struct {
	seen costmodel.Run
	// placedIn is the reply that began it, and reportedIn the one that began the run of reported.
	placedIn, reportedIn uint32
	reported             cluster.Counters
}

// countersOf leaves out a time that cannot be true.
func countersOf(report *pb.TaskFinalReport) cluster.Counters {
	counters := cluster.Counters{Instructions: report.GetInstructions(), Cycles: report.GetCycles()}
	if seconds := report.GetRuntime(); seconds > 0 && !math.IsInf(seconds, 0) {
		counters.Seconds = seconds
	} else if start, finish := report.GetStartTime(), report.GetFinishTime(); finish > start {
		counters.Seconds = float64(finish-start) / micro
	}
	return counters
}

// noteRun records the run of a task that is where the client was last told, if it is.
func (st *state) noteRun(h *holder) {
	task := &st.slots.all[h.id]
	if st.runs == nil || h.overlapped || task.reply == 0 {
		return
	}
	r := st.runs[task.uid]
	if seen, ok := st.engine.RunOf(h.id); ok && task.start == 0 && task.stop == 0 {
		r.seen, r.placedIn = seen, task.reply
		st.runs[task.uid] = r
	}
}

// noteStart records a run as it begins, since the task may be evicted before its report comes.
func (st *state) noteStart(task *slot) {
	if st.runs == nil || task.superseded {
		return
	}
	if h := st.claims[task.uid].newest(); h != nil {
		st.noteRun(h)
	}
}

// reportRun gives the model the first counters that come for a run. A client that keeps its
// descriptors sends the same ones again with each update, even in a later run.
func (st *state) reportRun(c *claim, h *holder, update *pb.TaskDescriptor) {
	counters := countersOf(update.GetFinalReport())
	if counters == (cluster.Counters{}) || h == nil || h != &c.holders[len(c.holders)-1] || h.overlapped {
		return
	}
	if !h.released {
		st.noteRun(h)
	}
	r := st.runs[update.GetUid()]
	if r.reportedIn == r.placedIn || r.reported == counters {
		return
	}
	r.reportedIn, r.reported = r.placedIn, counters
	st.runs[update.GetUid()] = r
	st.engine.Report(r.seen, counters)
}

// withholdRun keeps the model from learning a task's run time, unless the engine has the start
// that the client was told of and the end is sure to be this task's. Its gang still counts it.
func (st *state) withholdRun(h *holder) {
	if task := &st.slots.all[h.id]; !h.overlapped && task.start == 0 && task.stop == 0 {
		return
	}
	if task := st.engine.Task(h.id); task.Class().Profile().Program != "" {
		spec := task.Spec()
		spec.Profile.Program = ""
		must(st.engine.Update(h.id, spec))
	}
}
