package scheduler

import (
	"cmp"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/flowgraph"
)

// demand is a class that takes part in the round.
type demand struct {
	class  *cluster.Class
	rules  *cluster.Rules
	task   costmodel.Task
	uses   resourceSet
	sketch sketch
	size   float64 // its largest share
	worth  int64   // the model's cost of waiting

	waiting int64 // tasks that the ledger has not admitted
	supply  int64 // of those, the ones that fit somewhere and are in no plan

	// These last for one pass.
	stake     int64 // its worth, less the scarce resources that it takes
	shortfall int64 // by how much it fails to pay for those
	node      node
	waitArc   flowgraph.Arc
	links     []link
	wants     int64 // supply that the first sweep found no room for
	price     int64 // what a new link must cost less than
}

// selectClasses makes a demand of each waiting class that fits somewhere. A class
// that was stuck is tried only against the machines that have opened since. It
// returns the classes that are new to the backlog or were woken.
func (e *Engine) selectClasses() (tried []*cluster.Class) {
	e.sites.refresh(e.cluster)
	e.opened = e.cluster.TakeOpened(e.opened[:0])
	anywhere, reopened := e.sites.searchAll(), e.sites.search(e.opened)

	clear(e.demands)
	e.demands = e.demands[:0]
	var shares []float64
	for _, class := range e.cluster.Backlog() {
		search := &anywhere
		if class.Stuck {
			search = &reopened
		}
		fits := class.Placeable() && search.finds(class)
		if fits || !class.Stuck {
			tried = append(tried, class)
		}
		if fits {
			start := len(shares)
			shares = e.sites.appendShares(shares, class.Request)
			e.demands = append(e.demands, newDemand(class, slices.Clip(shares[start:])))
			d := &e.demands[len(e.demands)-1]
			d.worth, d.sketch = e.prices.wait(&d.task), sketchOf(d.task.Request)
		}
	}
	slices.SortFunc(e.demands, func(a, b demand) int {
		if order := cmp.Compare(b.size, a.size); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(b.worth, a.worth), cmp.Compare(a.class.Oldest().Arrival(), b.class.Oldest().Arrival()))
	})
	e.exact = !slices.ContainsFunc(e.demands, func(d demand) bool { return !slices.Equal(d.class.Request, e.demands[0].class.Request) })
	if n := e.cluster.IndexLimit(); n > len(e.tentative.first) {
		e.tentative.first = make([]int32, n+n/4)
	}
	return tried
}

func newDemand(class *cluster.Class, request costmodel.Shares) demand {
	d := demand{
		class:   class,
		rules:   class.Rules(),
		task:    costmodel.Task{Request: request, Key: class.Key()},
		waiting: int64(class.WaitingCount()),
	}
	for k, share := range request {
		if share > 0 {
			d.uses.add(k)
			d.size = max(d.size, share)
		}
	}
	return d
}

func (e *Engine) anyWaits() bool {
	return slices.ContainsFunc(e.demands, func(d demand) bool { return d.waiting > 0 })
}

// anyFits gives supply to each demand that has tasks waiting and room somewhere, and
// reports whether any has.
func (e *Engine) anyFits() bool {
	if !e.anyWaits() {
		return false
	}
	e.sites.refresh(e.cluster)
	search, found := e.sites.searchAll(), false
	// Smallest first, so that a failure rules out the most.
	for i := len(e.demands) - 1; i >= 0; i-- {
		d := &e.demands[i]
		d.supply = 0
		if d.waiting > 0 && search.finds(d.class) {
			d.supply, found = d.waiting, true
		}
	}
	return found
}
