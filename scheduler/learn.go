package scheduler

import (
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// ObserveMachine gives the cost model a sample of a machine's load.
func (e *Engine) ObserveMachine(id string, s cluster.MachineSample) error {
	if err := e.cluster.ObserveMachine(id, s); err != nil {
		return err
	}
	if w, ok := e.prices.model.(costmodel.Withholder); ok {
		m := e.cluster.Machine(id)
		e.cluster.Withhold(m, w.Withhold(m, s))
	}
	return nil
}

// ObserveTask gives the cost model a sample of what a task uses.
func (e *Engine) ObserveTask(id cluster.TaskID, s cluster.TaskSample) error {
	return e.cluster.ObserveTask(id, s)
}

// RunOf returns what the cost model would be told of a task's run so far, but for how it went. It
// returns false if there is nothing to learn: the task is on no machine, or the model sees no program.
func (e *Engine) RunOf(id cluster.TaskID) (costmodel.Run, bool) {
	t := e.cluster.Task(id)
	if t == nil || t.Machine() == nil || t.Class().Profile().Program == "" {
		return costmodel.Run{}, false
	}
	run := costmodel.Run{Program: t.Class().Profile().Program}
	if keyer, ok := e.prices.model.(costmodel.MachineKeyer); ok {
		run.MachineKey = keyer.MachineKey(t.Machine())
	}
	if e.prices.neighbourly != nil {
		run.Neighbours = mixOf(t.Neighbours(), 0.5)
	}
	return run, true
}

// Report gives the cost model what a task measured of a run, which may have ended since [Engine.RunOf].
func (e *Engine) Report(run costmodel.Run, counters cluster.Counters) {
	if run.Counters = counters; e.prices.learner != nil && run.Program != "" {
		e.prices.learner.Learn(&run)
	}
}

// learnFrom tells the model of a task that has completed, if the engine saw it start.
func (e *Engine) learnFrom(id cluster.TaskID) {
	if e.prices.learner == nil {
		return
	}
	if run, ok := e.RunOf(id); ok {
		if t := e.cluster.Task(id); t.State() == cluster.Running && t.Placed() {
			run.Duration = max(1, e.cluster.Now()-t.Since())
			e.prices.learner.Learn(&run)
		}
	}
}

func mixOf(counts cluster.Mix, factor float64) (mix costmodel.Mix) {
	for kind, n := range counts {
		mix[kind] = factor * float64(n)
	}
	return mix
}
