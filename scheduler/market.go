package scheduler

import (
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/costmodel"
)

// market is what one pass has to match: the demands with supply, and an offer for
// each site that one of them might use.
//
// A unit of flow has no size, so a site's room is counted in slots: how many typical
// tasks fit. Only when all the tasks are of one size is that exact.
type market struct {
	active []int32 // the demands with supply
	supply int64
	// equalSizes says that slots are exact in this pass.
	equalSizes bool
	// undercut bounds how far a demand's cost on a site can fall below the typical task's.
	undercut int64
	// usedOnly leaves out the machines that hold no task.
	usedOnly bool

	profiles []*profile
	quoted   []*profile // those that the sites' quotes were made for
	order    []ranked   // the sites that some demand might use, by their quotes
	// An offer is made when a sweep first comes to its site.
	offers   []offer
	offerOf  []int32 // by site: its offer plus one, or 0
	repriced []ranked

	alone   costmodel.Machine
	scratch []ranked
	heap    minHeap
	found   []candidate
	entries []entry
}

// profile sums up the tasks that need no resource outside a set. A machine without
// GPUs would otherwise be measured in tasks that it can never run.
type profile struct {
	uses    resourceSet
	typical costmodel.Task
	least   sketch // of the smallest request for each resource
	empty   bool   // there are no such tasks
}

// offer is a site within one pass.
type offer struct {
	profile *profile
	site    int32
	seenBy  int32 // the latest sweep that found a link to it
	base    int64 // the cost of placing a typical task
	first   int64 // the cost of its first slot
	price   int64 // the cost of sending one more unit from here to the sink
	slots   int64 // zero until it is needed
	quota   int64 // its part of the supply, were every task typical and unconstrained
	claimed int64 // what the sweeps mean to send it
	stall   int32 // its place in the network plus one, or 0
	spent   bool  // claimed to the full
}

// survey sets out the market for the demands that have supply.
func (e *Engine) survey() {
	k := &e.market
	k.active, k.supply, k.profiles = k.active[:0], 0, k.profiles[:0]
	for i := range e.demands {
		if d := &e.demands[i]; d.supply > 0 {
			k.active = append(k.active, int32(i))
			k.supply += d.supply
		}
	}
	first, alike := &e.demands[k.active[0]], true
	k.equalSizes = true
	for _, i := range k.active {
		d := &e.demands[i]
		k.equalSizes = k.equalSizes && slices.Equal(d.class.Request, first.class.Request)
		alike = alike && k.equalSizes && sameWork(&d.task, &first.task)
	}

	for _, o := range k.offers {
		k.offerOf[o.site] = 0
	}
	if len(k.offerOf) < len(e.sites.all) {
		k.offerOf = make([]int32, len(e.sites.all))
	}
	k.offers, k.order = k.offers[:0], k.order[:0]

	e.reviewQuotes()
	p := e.profileFor(math.MaxUint64)
	least, dearest := p.least, int32(0)
	for i := range e.sites.briefs {
		b := &e.sites.briefs[i]
		if !b.room.mayCover(least) || b.machineType == vacant || k.usedOnly && e.sites.all[i].unused() {
			continue
		}
		if p.uses != b.uses {
			p = e.profileFor(b.uses)
		}
		if p.empty || !b.room.mayCover(p.least) || b.limited && !e.plan.leavesRoom(&e.sites.all[i]) {
			continue
		}
		if b.quote == unquoted {
			b.quote = e.quoteFor(&e.sites.all[i], p)
		}
		k.order = append(k.order, rank(int64(b.quote.total), int32(i)))
		dearest = max(dearest, b.quote.base)
	}
	k.order, k.scratch = sortRanked(k.order, k.scratch)
	if k.undercut = int64(dearest); alike && e.exact && e.prices.learner == nil { // whose quotes may be out of date
		k.undercut = 0
	}
}

func sameWork(a, b *costmodel.Task) bool {
	return a.Key == b.Key && a.Kind == b.Kind && a.Program == b.Program
}

// offerAt returns the index of a site's offer, making the offer if need be.
func (e *Engine) offerAt(site int32) int32 {
	k := &e.market
	if k.offerOf[site] == 0 {
		s, b := &e.sites.all[site], &e.sites.briefs[site]
		o := offer{profile: e.profileFor(b.uses), site: site, base: int64(b.quote.base)}
		o.first = e.loadAfter(&o, 0)
		o.price = o.first + e.network.exitPrice(s, b)
		k.offers = append(k.offers, o)
		k.offerOf[site] = int32(len(k.offers))
	}
	return k.offerOf[site] - 1
}

func (e *Engine) profileFor(uses resourceSet) *profile {
	k := &e.market
	for _, p := range k.profiles {
		if p.uses == uses {
			return p
		}
	}
	p, tasks := &profile{uses: uses, empty: true}, 0.0
	var least costmodel.Shares
	for _, i := range k.active {
		d := &e.demands[i]
		if d.uses&^uses != 0 {
			continue
		}
		if p.empty {
			p.empty, least = false, slices.Clone(d.task.Request)
			p.typical = d.task
			p.typical.Request = slices.Clone(d.task.Request)
		}
		// A running mean, which stays exact while the requests are equal.
		tasks += float64(d.supply)
		weight := float64(d.supply) / tasks
		for r, share := range d.task.Request {
			p.typical.Request[r] += (share - p.typical.Request[r]) * weight
			least[r] = min(least[r], share)
		}
		if !sameWork(&d.task, &p.typical) {
			p.typical = costmodel.Task{Request: p.typical.Request, Resources: p.typical.Resources}
		}
	}
	p.least = sketchOf(least)
	k.profiles = append(k.profiles, p)
	return p
}

// slots returns how many units of flow an offer takes. Each machine takes at least
// one, since some task fits there even if the typical one does not.
func (e *Engine) slots(o *offer) int64 {
	if o.slots == 0 {
		s, k := &e.sites.all[o.site], &e.market
		if k.equalSizes {
			o.slots = s.holds(&e.demands[k.active[0]])
		} else {
			o.slots = min(s.machines*max(1, e.sites.holdsEach(s, o.profile.typical.Request)), s.pooled(o.profile.typical.Request))
			if s.planned == 0 {
				o.slots = max(o.slots, s.machines)
			}
		}
		o.slots = max(1, min(o.slots, k.supply))
	}
	return o.slots
}

// loadAfter returns the cost of an offer's next unit of flow once it has so many.
// Its machines fill in step, so the cost rises only when each has had one more.
func (e *Engine) loadAfter(o *offer, units int64) int64 {
	s := &e.sites.all[o.site]
	return e.prices.load(&s.view, &o.profile.typical, units/s.machines+1)
}

// setQuotas pours the supply into the cheapest slots, as if all tasks were typical
// and could go anywhere. It returns how many sites got any: the first of the order. Tasks
// that differ in what they like are left some more to choose from.
func (e *Engine) setQuotas() int {
	k := &e.market
	k.heap = k.heap[:0] // the offers begun and not full, by the cost of their next slot
	begun := 0
	left := k.supply
	if e.prices.choosy() {
		left += min(int64(len(k.order)), max(k.supply, mostWindow*leastWindow))
	}
	for left > 0 {
		var next ranked
		switch {
		case len(k.heap) > 0 && (begun == len(k.order) || k.heap[0].key() <= k.order[begun].key()):
			next = k.heap.pop()
		case begun < len(k.order):
			next = rank(0, e.offerAt(k.order[begun].index()))
			begun++
		default:
			return begun
		}
		o := &k.offers[next.index()]
		units := min(e.sites.all[o.site].machines, e.slots(o)-o.quota)
		o.quota += units
		left -= units
		if o.quota < o.slots {
			k.heap.push(rank(o.base+e.loadAfter(o, o.quota), next.index()))
		}
	}
	return begun
}
