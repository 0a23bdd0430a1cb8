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
	// equalSizes says that the flow is exact, and so worth pricing to the end.
	equalSizes bool
	// undercut bounds how far a demand's cost on a site can fall below the typical task's.
	undercut int64

	profiles []*profile
	offers   []offer
	order    []ranked // offers, the cheapest for a typical task first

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
		alike = alike && k.equalSizes && d.task.Key == first.task.Key
	}

	k.offers, k.order, k.undercut = k.offers[:0], k.order[:0], 0
	p := e.profileFor(math.MaxUint64)
	least := p.least
	for i, b := range e.sites.briefs {
		if !b.room.mayCover(least) || b.machineType == vacant {
			continue
		}
		s := &e.sites.all[i]
		if p.uses != s.uses {
			p = e.profileFor(s.uses)
		}
		if p.empty || !b.room.mayCover(p.least) || !e.plan.leavesRoom(s) {
			continue
		}
		base, price := e.prices.place(&p.typical, &s.view), e.prices.load(&s.view, &p.typical, 1)
		k.order = append(k.order, rank(base+price, int32(len(k.offers))))
		k.offers = append(k.offers, offer{profile: p, site: int32(i), base: base, price: price})
		if !alike {
			k.undercut = max(k.undercut, base)
		}
	}
	k.order, k.scratch = sortRanked(k.order, k.scratch)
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
			p.typical = costmodel.Task{Request: slices.Clone(d.task.Request), Key: d.task.Key}
		}
		// A running mean, which stays exact while the requests are equal.
		tasks += float64(d.supply)
		weight := float64(d.supply) / tasks
		for r, share := range d.task.Request {
			p.typical.Request[r] += (share - p.typical.Request[r]) * weight
			least[r] = min(least[r], share)
		}
		if d.task.Key != p.typical.Key {
			p.typical.Key = ""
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
// and could go anywhere. It returns how many offers got any: the first of the order.
func (e *Engine) setQuotas() int {
	k := &e.market
	k.heap = k.heap[:0] // the offers begun and not full, by the cost of their next slot
	begun := 0
	for left := k.supply; left > 0; {
		var next ranked
		switch {
		case len(k.heap) > 0 && (begun == len(k.order) || k.heap[0].key() <= k.order[begun].key()):
			next = k.heap.pop()
		case begun < len(k.order):
			next = k.order[begun]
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
