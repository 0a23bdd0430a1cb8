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
	opened := e.cluster.TakeOpened(e.market.opened[:0])
	e.market.opened = opened
	anywhere, reopened := e.sites.searchAll(), e.sites.search(opened)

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

// search answers "does this class fit any of these sites?" for many classes.
type search struct {
	table  *siteTable
	sites  []int32 // unless all
	all    bool
	start  int // where the last class fitted, as the next may well do
	failed map[*cluster.Rules][]cluster.Vector
}

// failuresKept bounds the failed requests remembered for each set of rules.
const failuresKept = 32

func (t *siteTable) searchAll() search           { return search{table: t, all: true} }
func (t *siteTable) search(sites []int32) search { return search{table: t, sites: sites} }

func (s *search) finds(class *cluster.Class) bool {
	n := len(s.sites)
	if s.all {
		n = len(s.table.all)
	}
	if n == 0 {
		return false
	}
	rules := class.Rules()
	failed := s.failed[rules]
	if slices.ContainsFunc(failed, class.Request.Covers) {
		return false
	}
	var buffer [16]float64
	t, request, at := s.table, sketchOf(s.table.appendShares(buffer[:0], class.Request)), s.start
	for range n {
		i := int32(at)
		if !s.all {
			i = s.sites[i]
		}
		if t.briefs[i].mayAdmit(request, rules) && t.room(i).Covers(class.Request) && !t.all[i].enclosed() {
			s.start = at
			return true
		}
		if at++; at == n {
			at = 0
		}
	}
	failed = slices.DeleteFunc(failed, func(larger cluster.Vector) bool { return larger.Covers(class.Request) })
	if len(failed) < failuresKept {
		if s.failed == nil {
			s.failed = map[*cluster.Rules][]cluster.Vector{}
		}
		s.failed[rules] = append(failed, class.Request)
	}
	return false
}
