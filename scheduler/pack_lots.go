package scheduler

import (
	"cmp"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/internal/packer"
)

// lots are the sites whose machines are unused. They last until the sites are refreshed.
type lots struct {
	sites    []int32
	machines int
	choices  map[*cluster.Rules]*choice
}

// choice is the lots that some rules allow and dislike least.
type choice struct {
	allowed []bool // by lot
	dislike int64
	samples []int32 // one of those sites for each set of resources
}

func (e *Engine) listLots() *lots {
	e.sites.refresh(e.cluster)
	l := &lots{choices: map[*cluster.Rules]*choice{}}
	for i := range e.sites.all {
		if s := &e.sites.all[i]; s.unused() && !s.enclosed() {
			l.sites, l.machines = append(l.sites, int32(i)), l.machines+int(s.machines)
		}
	}
	return l
}

func (e *Engine) choiceOf(d *demand, l *lots) *choice {
	if c := l.choices[d.rules]; c != nil {
		return c
	}
	c, briefs := &choice{allowed: make([]bool, len(l.sites)), dislike: noCeiling}, e.sites.briefs
	for _, i := range l.sites {
		if d.rules.Allow(briefs[i].machineType) {
			c.dislike = min(c.dislike, dislike(d.rules, briefs[i].machineType))
		}
	}
	for at, i := range l.sites {
		c.allowed[at] = d.rules.Allow(briefs[i].machineType) && dislike(d.rules, briefs[i].machineType) == c.dislike
		if c.allowed[at] && !slices.ContainsFunc(c.samples, func(j int32) bool { return briefs[j].uses == briefs[i].uses }) {
			c.samples = append(c.samples, i)
		}
	}
	l.choices[d.rules] = c
	return c
}

// opening returns about what a task would cost on an unused machine, or zero if none suits it.
func (e *Engine) opening(d *demand, l *lots) (least int64) {
	c := e.choiceOf(d, l)
	for _, i := range c.samples {
		if view := &e.sites.all[i].view; d.uses&^e.sites.briefs[i].uses == 0 {
			cost := 1 + c.dislike + e.prices.place(&d.task, view) + e.prices.load(view, &d.task, 1)
			least = min(cmp.Or(least, cost), cost)
		}
	}
	return least
}

// open has the packer put the tasks that wait on unused machines.
func (e *Engine) open() {
	if !e.anyWaits() {
		return
	}
	l := e.listLots()
	var items []packer.Item
	var demands []int32 // by item
	tasks := 0
	for i := range e.demands {
		if d := &e.demands[i]; d.waiting > 0 {
			items = append(items, packer.Item{Size: d.class.Request, Count: int(d.waiting), Apart: d.ties != nil, Allowed: e.choiceOf(d, l).allowed})
			demands, tasks = append(demands, int32(i)), tasks+int(d.waiting)
		}
	}
	// A round that adds little to what is in use has little to gain from a long search.
	effort := float64(tasks) / float64(tasks+effortPerMachine*(e.cluster.MachineCount()-l.machines))
	taken := make([]int, len(l.sites))
	e.tentative.holdings = slices.Grow(e.tentative.holdings, tasks)
	for _, bin := range packer.Pack(items, e.kindsOf(l), effort) {
		m := e.sites.all[l.sites[bin.Kind]].group.Machines[taken[bin.Kind]]
		taken[bin.Kind]++
		for _, item := range bin.Items {
			e.hold(demands[item], m) // the waves see to any that a limit or a tie keeps out
		}
	}
}

const (
	// effortPerMachine is how many new tasks weigh as much as a machine in use.
	effortPerMachine = 4
	// widestRents bounds the ratio of the highest price to the lowest that is not zero.
	widestRents = 1e6
	// As shares of the highest price, a machine that costs nothing counts for leastRent, so that few
	// of those are used too, and one without a price for unknownRent.
	leastRent, unknownRent = 0.01 / widestRents, 1.01
)

// kindsOf describes lots to the packer.
func (e *Engine) kindsOf(l *lots) []packer.Kind {
	renter, _ := e.prices.model.(costmodel.Renter)
	kinds, cheapest, dearest := make([]packer.Kind, len(l.sites)), 0.0, 0.0
	for at, i := range l.sites {
		s := &e.sites.all[i]
		kinds[at] = packer.Kind{Capacity: s.group.Free, Count: int(s.machines), Price: -1}
		if renter == nil {
			continue
		}
		if price, ok := renter.Rent(&s.view); ok && price >= 0 {
			if kinds[at].Price = price; price > 0 {
				cheapest, dearest = min(cmp.Or(cheapest, price), price), max(dearest, price)
			}
		}
	}
	dearest = cmp.Or(min(dearest, cheapest*widestRents), 1)
	for at := range kinds {
		if k := &kinds[at]; k.Price < 0 {
			k.Price = unknownRent
		} else {
			k.Price = max(leastRent, min(1, k.Price/dearest))
		}
	}
	return kinds
}
