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

// Report gives the cost model what a program measured of a run on a machine. If the task is still
// known, pass it too, so that it is not taken for its own neighbour.
func (e *Engine) Report(program, machine string, task *cluster.Task, counters cluster.Counters) error {
	m := e.cluster.Machine(machine)
	if m == nil {
		return cluster.ErrUnknownMachine
	}
	run := costmodel.Run{Program: program, Neighbours: mixOf(m.Mix(), 1), Counters: counters}
	if task != nil && task.Machine() == m {
		run.Neighbours = mixOf(task.Neighbours(), 0.5)
	}
	e.teach(&run, m)
	return nil
}

// learnFrom tells the model of a task that has completed, if the engine saw it start.
func (e *Engine) learnFrom(t *cluster.Task) {
	if e.prices.learner != nil && t != nil && t.State() == cluster.Running && t.Placed() {
		e.teach(&costmodel.Run{
			Program:    t.Class().Profile().Program,
			Neighbours: mixOf(t.Neighbours(), 0.5),
			Duration:   max(1, e.cluster.Now()-t.Since()),
		}, t.Machine())
	}
}

func (e *Engine) teach(run *costmodel.Run, m *cluster.Machine) {
	if e.prices.learner == nil || run.Program == "" {
		return
	}
	if keyer, ok := e.prices.model.(costmodel.MachineKeyer); ok {
		run.MachineKey = keyer.MachineKey(m)
	}
	if e.prices.neighbourly == nil {
		run.Neighbours = costmodel.Mix{}
	}
	e.prices.learner.Learn(run)
}

func mixOf(counts cluster.Mix, factor float64) (mix costmodel.Mix) {
	for kind, n := range counts {
		mix[kind] = factor * float64(n)
	}
	return mix
}
