package scheduler

import (
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// prices is a model held to the range that the flow relies on.
type prices struct {
	model costmodel.Model
	// These are nil if the model is not one.
	neighbourly costmodel.Neighbourly
	learner     costmodel.Learner
	locator     costmodel.Locator
	fill        costmodel.Fill
}

func pricesOf(model costmodel.Model) prices {
	p := prices{model: model}
	p.neighbourly, _ = model.(costmodel.Neighbourly)
	p.learner, _ = model.(costmodel.Learner)
	p.locator, _ = model.(costmodel.Locator)
	if filler, ok := model.(costmodel.Filler); ok {
		p.fill = filler.Fill()
	}
	return p
}

// choosy reports whether a machine that is dear to one task may well be cheap to another of its size.
func (p *prices) choosy() bool { return p.neighbourly != nil }

func (p *prices) clashes(t *costmodel.Task) (costs [cluster.Kinds]int64) {
	for kind := range costs {
		costs[kind] = inRange(p.neighbourly.Clash(t, cluster.Kind(kind)))
	}
	return costs
}

func (p *prices) fetch(fromRack, fromBeyond float64) int64 {
	return int64(min(max(p.locator.Fetch(fromRack, fromBeyond), 0), costmodel.MaxWait))
}

func (p *prices) patience(excess int64) time.Duration {
	return max(0, p.locator.Patience(costmodel.Cost(excess)))
}

func inRange(c costmodel.Cost) int64 { return int64(min(max(c, 0), costmodel.MaxCost)) }

func (p *prices) place(t *costmodel.Task, m *costmodel.Machine) int64 {
	return inRange(p.model.Place(t, m))
}

func (p *prices) load(m *costmodel.Machine, typical *costmodel.Task, k int64) int64 {
	return inRange(p.model.Load(m, typical, int(k)))
}

func (p *prices) wait(t *costmodel.Task) int64 {
	return int64(min(max(p.model.Wait(t), 0), costmodel.MaxWait))
}

func dislike(rules *cluster.Rules, machineType int32) int64 {
	if rules.Indifferent() {
		return 0
	}
	return int64(costmodel.Dislike(rules.Dislike(machineType)))
}
