package scheduler

import (
	"cmp"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/flowgraph"
)

// demand is tasks of one class that are to be given machines.
type demand struct {
	class  *cluster.Class
	rules  *cluster.Rules
	ties   *ties // nil if no other task matters to it, nor it to any
	task   costmodel.Task
	uses   resourceSet
	sketch sketch
	size   float64 // its largest share
	worth  int64   // the cost of waiting
	unit   int32   // in the batch

	// urgent tasks go before all that are not, whatever they are worth.
	urgent bool
	// ordered tasks start in the order of their admission, and repair leaves them be.
	// A seed is, so that it starts before the rest of its group.
	ordered, seed bool
	// pinned tasks are near their inputs, so repair leaves them be too. Those that may bide can wait for that.
	pinned, mayBide bool
	// biding counts the tasks that are held back to wait for a machine near their inputs.
	biding int64
	// stay, if above zero, says that the tasks run already, and at what cost.
	stay int64

	waiting int64 // tasks that the ledger has not admitted
	supply  int64 // of those, the ones that fit somewhere and are in no plan

	// These last for one pass.
	stake     int64 // its worth, less the scarce resources that it takes
	shortfall int64 // by how much it fails to pay for those
	node      node
	waitArc   flowgraph.Arc
	waitCost  int64
	links     []link
	wants     int64 // supply that the first sweep found no room for
	price     int64 // what a new link must cost less than
}

// urgentWorth outweighs the volume of any machine's worth of other tasks.
const urgentWorth = 1000 * int64(costmodel.Unit)

func (d *demand) urge() { d.urgent, d.worth = true, d.worth+urgentWorth }

func (e *Engine) resetDemands() {
	clear(e.demands)
	e.demands, e.shares = e.demands[:0], e.shares[:0]
}

// addDemand returns a new demand, which is valid until the next is added.
func (e *Engine) addDemand(class *cluster.Class, tasks int64) *demand {
	start := len(e.shares)
	e.shares = e.sites.appendShares(e.shares, class.Request)
	e.demands = append(e.demands, demand{
		class:   class,
		rules:   class.Rules(),
		task:    e.taskOf(class, slices.Clip(e.shares[start:])),
		waiting: tasks,
	})
	d := &e.demands[len(e.demands)-1]
	for k, share := range d.task.Request {
		if share > 0 {
			d.uses.add(k)
			d.size = max(d.size, share)
		}
	}
	d.worth, d.sketch = e.prices.wait(&d.task), sketchOf(d.task.Request)
	if class.WaitingCount() > 0 {
		d.worth += int64(float64(d.worth) * e.reserver.ageing(e.cluster.Now()-class.Oldest().Since()))
	}
	return d
}

// taskOf returns what the model sees of a class that has these shares.
func (e *Engine) taskOf(class *cluster.Class, request costmodel.Shares) costmodel.Task {
	profile := class.Profile()
	return costmodel.Task{Request: request, Resources: e.sites.names, Key: class.Key(), Kind: profile.Kind, Program: profile.Program}
}

func (e *Engine) modelTask(class *cluster.Class) *costmodel.Task {
	return new(e.taskOf(class, e.sites.appendShares(nil, class.Request)))
}

// demandAll makes the demands of one unit, and no others.
func (e *Engine) demandAll(u *unit, tasks func(*cluster.Class) int) {
	e.resetDemands()
	for _, class := range u.classes {
		if n := tasks(class); n > 0 && class.Placeable() {
			if d := e.addDemand(class, int64(n)); u.gang != nil {
				d.urge() // their number counts, not their size
			}
		}
	}
	e.prepare()
}

// prepare puts the demands in order, largest first, before anything is held for them.
func (e *Engine) prepare() {
	// Demands are large, so it is their keys that are sorted.
	type key struct {
		size    float64
		worth   int64
		arrival uint64
		at      int
	}
	keys := make([]key, len(e.demands))
	for i := range e.demands {
		d := &e.demands[i]
		keys[i] = key{d.size, d.worth, d.class.Oldest().Arrival(), i}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.size != b.size {
			return cmp.Compare(b.size, a.size)
		}
		return cmp.Or(cmp.Compare(b.worth, a.worth), cmp.Compare(a.arrival, b.arrival))
	})
	for start := range keys {
		first, i := e.demands[start], start
		for keys[i].at != start && keys[i].at != i {
			from := keys[i].at
			e.demands[i], keys[i].at, i = e.demands[from], i, from
		}
		if keys[i].at != i {
			e.demands[i], keys[i].at = first, i
		}
	}
	e.bind()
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
