package scheduler

import (
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// prices is a model held to the range that the flow relies on.
type prices struct{ model costmodel.Model }

func inRange(c costmodel.Cost) int64 { return int64(min(max(c, 0), costmodel.MaxCost)) }

func (p prices) place(t *costmodel.Task, m *costmodel.Machine) int64 {
	return inRange(p.model.Place(t, m))
}

func (p prices) load(m *costmodel.Machine, typical *costmodel.Task, k int64) int64 {
	return inRange(p.model.Load(m, typical, int(k)))
}

func (p prices) wait(t *costmodel.Task) int64 {
	return int64(min(max(p.model.Wait(t), 0), costmodel.MaxWait))
}

func dislike(rules *cluster.Rules, machineType int32) int64 {
	if rules.Indifferent() {
		return 0
	}
	return int64(costmodel.Dislike(rules.Dislike(machineType)))
}
