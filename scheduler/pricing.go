package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/costmodel"
)

// Where sizes are equal, arcs are added until the prices prove the flow optimal over
// all of them, built or not. Otherwise the flow is an estimate, and it is improved
// only while that pays.
const (
	// smallGain is a better match. It is chased for the first fineSolves, while the
	// links solved over stay within fineLinks plus a share of the supply.
	smallGain  = int64(costmodel.Unit / 100)
	fineSolves = 3
	fineLinks  = 1 << 12
	fewSites   = 64

	// largeGain is a task that need not wait, or a preference that need not be missed.
	// It is chased until idleSolves in a row gain nothing.
	largeGain  = int64(costmodel.Unit)
	idleSolves = 2
	mostSolves = 16
)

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
		if d.price = e.demandPrice(d); d.ties != nil {
			e.priceLanes(d, d.price)
		}
		d.price -= gain
		dearest = max(dearest, d.price)
	}
	s := e.newSweep(e.orderByPrice(dearest + k.undercut))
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

// orderByPrice ranks the sites that cost a typical task less than the limit at the
// flow's prices. Those outside the graph keep their quotes, and so their order.
func (e *Engine) orderByPrice(limit int64) []ranked {
	k := &e.market
	inside := k.repriced[:0]
	for _, st := range e.network.stalls {
		if o := &k.offers[st.offer]; o.price+o.base < limit {
			inside = append(inside, rank(o.price+o.base, o.site))
		}
	}
	k.repriced, k.scratch = sortRanked(inside, k.scratch)
	inside = k.repriced
	merged := k.scratch[:0]
	for _, r := range k.order {
		if r.key() >= limit {
			break
		}
		for ; len(inside) > 0 && inside[0] < r; inside = inside[1:] {
			merged = append(merged, inside[0])
		}
		if offer := k.offerOf[r.index()]; offer == 0 || k.offers[offer-1].stall == 0 {
			merged = append(merged, r)
		}
	}
	merged = append(merged, inside...)
	k.scratch = merged
	return merged
}

// gainToChase returns the least gain for which an arc should be added to the latest
// flow, or false if the flow should stand.
func (e *Engine) gainToChase(solves int) (int64, bool) {
	k, n := &e.market, &e.network
	if e.exact {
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
		disliked = disliked || d.ties != nil && n.strained(d) || !d.rules.Indifferent() && slices.ContainsFunc(d.links, func(l link) bool {
			return n.sent(l) > 0 && dislike(d.rules, e.sites.briefs[k.offers[l.offer].site].machineType) > 0
		})
	}
	// Choices matter most where there are few sites to choose from or room is short.
	// The last few tasks of a large wave are too few to matter.
	matters := (len(n.stalls) <= fewSites || 32*waiting > k.supply) && (len(k.order) <= fewSites*fewSites || 4*k.supply > int64(e.tentative.tasks+len(e.plan.portions)))
	if matters && solves <= fineSolves && int64(links*solves) <= fineLinks+k.supply/4 {
		return smallGain, true
	}
	return largeGain, (waiting > 0 || disliked) && solves < mostSolves && solves-n.gainedAt < idleSolves
}

// readSitePrices sets the price of each offer from the flow. It returns the stalls
// whose next step, not yet built, would gain more than the given amount.
func (e *Engine) readSitePrices(gain int64) (cramped []int32) {
	k, n := &e.market, &e.network
	for limit, v := range n.limits {
		n.limitPrices[limit] = max(0, n.price(v))
	}
	for i := range k.offers {
		o := &k.offers[i]
		o.price, o.claimed, o.spent = o.first+n.exitPrice(&e.sites.all[o.site], &e.sites.briefs[o.site]), 0, false
	}
	for i := range n.stalls {
		st := &n.stalls[i]
		o := &k.offers[st.offer]
		// The solver may leave an unused site's price anywhere below its first step.
		exit := max(0, n.price(st.exit))
		o.price = max(n.price(st.node), exit+o.first)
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
		price = d.waitCost
	}
	for _, l := range d.links {
		if n.sent(l) > 0 {
			entry, _ := n.laneMargins(l.lane)
			price = max(price, entry+n.dearest(l)+e.market.offers[l.offer].price)
		}
	}
	return price
}
