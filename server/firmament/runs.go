package firmament

import (
	"math"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/scheduler"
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

// noteRun records the run of a task that is on a machine.
func (st *state) noteRun(h *holder) {
	if st.runs == nil {
		return
	}
	if seen, ok := st.engine.RunOf(h.id); ok {
		st.keepRun(h, seen)
	}
}

// noteCut records the runs that a round ended, since their reports may yet come.
func (st *state) noteCut(cut []scheduler.CutRun) {
	for _, c := range cut {
		if claim := st.claims[st.slots.all[c.Task].uid]; claim != nil {
			if h := claim.newest(); h != nil && h.id == c.Task {
				st.keepRun(h, c.Run)
			}
		}
	}
}

// keepRun keeps a run if it is the one that the client was last told of.
func (st *state) keepRun(h *holder, seen costmodel.Run) {
	if task := &st.slots.all[h.id]; st.runs != nil && !h.overlapped && task.reply != 0 && task.start == 0 && task.stop == 0 {
		r := st.runs[task.uid]
		r.seen, r.placedIn = seen, task.reply
		st.runs[task.uid] = r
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
