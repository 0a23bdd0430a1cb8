package scheduler

import (
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/costmodel"
)

// Pricing every demand on every site would cost demands × sites. Instead a demand
// sweeps the offers from the cheapest up, and stops once it has seen a window of
// them and found enough. What it takes it claims, so that the next demand looks
// further on and they do not all crowd the same few sites.

var (
	// pricesPerPass and pricesPerTask set the window: the budget for calls to the model
	// in one sweep of all demands.
	pricesPerPass int64 = 1 << 12
	pricesPerTask int64 = 4
	leastWindow   int64 = 12
	mostWindow    int64 = 256

	// spareLinks is how many candidates a demand keeps beyond those that it claims.
	spareLinks = 1

	// Where sizes differ the flow is an estimate, and small gains in it are noise.
	// The first fineSolves chase gains above smallGain; the rest chase only those above
	// largeGain, such as a task that would wait or a preference that would be missed.
	fineSolves       = 3
	mostSolves       = 16
	fewSites         = 64
	idleSolves       = 2
	fineLinks  int64 = 4096
)

const (
	smallGain = int64(costmodel.Unit / 100)
	largeGain = int64(costmodel.Unit)
)

// candidate is an arc that a sweep might add.
type candidate struct {
	offer int32
	cost  int64
	holds int64 // the arc's capacity
}

// sweep is one walk of every demand over a list of offers.
type sweep struct {
	order  []entry
	window int64
	// byQuota limits claims to quotas. Those offers will all be used, so a demand takes
	// the ones that suit it better than they suit the typical task.
	byQuota bool
	// exhaustive never passes over a gain.
	exhaustive bool
}

// entry is an offer in a sweep.
type entry struct {
	ranked
	brief
}

func (e *Engine) newSweep(order []ranked) sweep {
	k := &e.market
	k.entries = k.entries[:0]
	for _, r := range order {
		k.entries = append(k.entries, entry{r, e.sites.briefs[k.offers[r.index()].site]})
	}
	window := (pricesPerPass + pricesPerTask*k.supply) / int64(len(k.active))
	return sweep{order: k.entries, window: min(max(window, leastWindow), mostWindow)}
}

// seed gives each demand its first links: within the quotas if it can, else wherever
// slots are unclaimed.
func (e *Engine) seed() {
	k := &e.market
	within := e.setQuotas()
	first, short := e.newSweep(k.order[:within]), false
	first.byQuota = true
	for _, i := range k.active {
		d := &e.demands[i]
		d.wants = d.supply - e.shop(&first, d, d.supply, math.MaxInt64)
		short = short || d.wants > 0
	}
	if short {
		for _, r := range k.order[:within] {
			o := &k.offers[r.index()]
			o.spent = o.claimed >= o.slots
		}
		second := e.newSweep(k.order)
		for _, i := range k.active {
			if d := &e.demands[i]; d.wants > 0 {
				e.shop(&second, d, d.wants, math.MaxInt64)
			}
		}
	}
	e.widenToClaims()
}

// improve adds omitted arcs whose reduced cost is negative, and reports whether there
// were any. It looks for every demand, since the one that should yield is not the one
// that was left short.
func (e *Engine) improve(solves int) bool {
	k, n := &e.market, &e.network
	gain, worthwhile := e.gainToChase(solves)
	if !worthwhile {
		return false
	}

	// All prices are read first, because an edit invalidates them.
	cramped := e.readSitePrices(gain)
	dearest := int64(0)
	for _, i := range k.active {
		d := &e.demands[i]
		d.price = e.demandPrice(d) - gain
		dearest = max(dearest, d.price)
	}
	k.order = k.order[:0]
	for i := range k.offers {
		o := &k.offers[i]
		o.claimed, o.spent = 0, false
		if o.price+o.base-k.undercut < dearest {
			k.order = append(k.order, rank(o.price+o.base, int32(i)))
		}
	}
	k.order, k.scratch = sortRanked(k.order, k.scratch)
	s := e.newSweep(k.order)
	s.exhaustive = gain != smallGain

	for _, i := range cramped {
		e.widen(&n.stalls[i], 2*n.stalls[i].built)
	}
	found := len(cramped) > 0
	for _, i := range k.active {
		d := &e.demands[i]
		found = e.shop(&s, d, d.supply, d.price) > 0 || found
	}
	e.widenToClaims()
	return found
}

// gainToChase returns the least gain for which an arc should be added to the latest
// flow, or false if the flow should stand.
func (e *Engine) gainToChase(solves int) (int64, bool) {
	k, n := &e.market, &e.network
	if k.equalSizes {
		return 0, true
	}
	if cost := n.flow.Cost(); solves == 1 || cost < n.cost-largeGain {
		n.cost, n.gainedAt = cost, solves
	}
	waiting, links, disliked := int64(0), 0, false
	for _, i := range k.active {
		d := &e.demands[i]
		waiting += n.flow.Flow(d.waitArc)
		links += len(d.links)
		disliked = disliked || !d.rules.Indifferent() && slices.ContainsFunc(d.links, func(l link) bool {
			return n.flow.Flow(l.arc) > 0 && dislike(d.rules, e.sites.briefs[k.offers[l.offer].site].machineType) > 0
		})
	}
	// Choices matter most where there are few sites to choose from or room is short.
	matters := len(n.stalls) <= fewSites || 32*waiting > k.supply
	if matters && solves <= fineSolves && int64(links*solves) <= fineLinks+k.supply/4 {
		return smallGain, true
	}
	return largeGain, (waiting > 0 || disliked) && solves < mostSolves && solves-n.gainedAt < idleSolves
}

// readSitePrices sets the price of each offer from the flow. It returns the stalls
// whose next step, not yet built, would gain more than the given amount.
func (e *Engine) readSitePrices(gain int64) (cramped []int32) {
	k, n := &e.market, &e.network
	if len(n.limits) > 0 {
		for i := range k.offers {
			o := &k.offers[i]
			o.price = max(0, n.exitPrice(&e.sites.all[o.site])) + e.loadAfter(o, 0)
		}
	}
	for i := range n.stalls {
		st := &n.stalls[i]
		o := &k.offers[st.offer]
		// The solver may leave an unused site's price anywhere below its first step.
		exit := max(0, n.price(st.exit))
		o.price = max(n.price(st.node), exit+e.loadAfter(o, 0))
		if st.built < o.slots {
			if next := exit + max(st.lastCost, e.loadAfter(o, st.built)); next+gain < o.price {
				o.price, cramped = next, append(cramped, int32(i))
			}
		}
	}
	return cramped
}

// demandPrice returns what the demand pays for its dearest unit of flow. That is the
// lowest price that certifies the flow, and so the one that calls for the fewest arcs.
func (e *Engine) demandPrice(d *demand) int64 {
	n := &e.network
	price := int64(0)
	if n.flow.Flow(d.waitArc) > 0 {
		price = n.waitBase + d.stake
	}
	for _, l := range d.links {
		if n.flow.Flow(l.arc) > 0 {
			price = max(price, l.cost+e.market.offers[l.offer].price)
		}
	}
	return price
}

// shop links a demand to the best offers that cost less than the ceiling, enough for
// so many tasks. It returns how many it found room for.
func (e *Engine) shop(s *sweep, d *demand, tasks, ceiling int64) int64 {
	k := &e.market
	e.gather(s, d, tasks, ceiling)
	left, spare := tasks, spareLinks
	for k.heap.init(); len(k.heap) > 0 && left+int64(spare) > 0; {
		if left == 0 {
			spare--
		}
		c := k.found[k.heap.pop().index()]
		o := &k.offers[c.offer]
		units := min(left, c.holds, s.limit(o)-o.claimed)
		left -= units
		o.claimed += units
		o.spent = o.claimed == s.limit(o)
		e.addLink(d, c)
	}
	return tasks - left
}

func (s *sweep) limit(o *offer) int64 {
	if s.byQuota {
		return o.quota
	}
	return o.slots
}

// gather fills market.found with a demand's candidates, and market.heap with their ranks.
func (e *Engine) gather(s *sweep, d *demand, tasks, ceiling int64) {
	k := &e.market
	e.network.sweeps++
	me := e.network.sweeps
	for _, l := range d.links {
		k.offers[l.offer].seenBy = me
	}
	k.found, k.heap = k.found[:0], k.heap[:0]
	window, room, walked, spent := s.window, int64(0), 0, false
	for ; walked < len(s.order); walked++ {
		next := &s.order[walked]
		if next.key()-k.undercut >= ceiling {
			break
		}
		if !next.mayAdmit(d.sketch, d.rules) {
			continue
		}
		o := &k.offers[next.index()]
		if o.spent {
			spent = true
			continue
		}
		if o.seenBy != me {
			room += e.consider(s, d, next, ceiling)
		}
		if window--; window <= 0 && room >= 2*tasks {
			break
		}
		if window == 0 && !s.exhaustive {
			ceiling -= largeGain
		}
	}
	if spent {
		s.dropSpent(k.offers, walked)
	}
}

// consider makes an offer a candidate if the demand fits there for less than the
// ceiling. It returns how many tasks it could claim.
func (e *Engine) consider(s *sweep, d *demand, at *entry, ceiling int64) int64 {
	k := &e.market
	o := &k.offers[at.index()]
	cost := dislike(d.rules, at.machineType)
	if cost+o.price >= ceiling {
		return 0
	}
	site := &e.sites.all[o.site]
	if cost += e.prices.place(&d.task, &site.view); cost+o.price >= ceiling {
		return 0
	}
	holds := site.holds(d)
	if holds == 0 {
		return 0
	}
	score := cost + o.price
	if s.byQuota {
		score = cost - o.base + int64(costmodel.MaxCost)
	}
	k.heap = append(k.heap, rank(score, int32(len(k.found))))
	k.found = append(k.found, candidate{at.index(), cost, holds})
	e.slots(o)
	return min(holds, s.limit(o)-o.claimed)
}

// dropSpent removes the spent offers among the first n, in time proportional to n.
func (s *sweep) dropSpent(offers []offer, n int) {
	keep := n
	for i := n - 1; i >= 0; i-- {
		if r := s.order[i]; !offers[r.index()].spent {
			keep--
			s.order[keep] = r
		}
	}
	s.order = s.order[keep:]
}
