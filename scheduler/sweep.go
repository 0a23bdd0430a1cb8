package scheduler

import (
	"math"
	"sort"

	"github.com/sluice-scheduler/sluice/costmodel"
)

// Pricing every demand on every site would cost demands × sites. Instead a demand
// sweeps the offers from the cheapest up, and stops once it has seen a window of
// them and found enough. What it takes it claims, so that the next demand looks
// further on and they do not all crowd the same few sites.

const (
	// The window shares out a budget of calls to the model for one sweep.
	pricesPerSweep   = 1 << 11
	pricesPerTask    = 2
	leastWindow      = 8
	mostWindow       = 256
	windowsToImprove = 4

	// spareLinks is how many candidates a demand keeps beyond those that it claims.
	spareLinks = 1
)

const noCeiling = math.MaxInt64 / 2

// candidate is an arc that a sweep might add.
type candidate struct {
	offer         int32
	rises         bool // ties make its cost rise
	cost, penalty int64
	holds         int64 // the arc's capacity
	fair          int64 // as much of that as it should claim
	lane          *lane
}

// sweep is one walk of every demand over a list of offers.
type sweep struct {
	order  []entry
	window int64
	prices int64 // how many more the demand in hand may ask of the model
	// byQuota limits claims to quotas. Those offers will all be used, so a demand takes
	// the ones that suit it better than they suit the typical task.
	byQuota bool
	// exhaustive never passes over a gain.
	exhaustive bool
}

// entry is a site in a sweep.
type entry struct {
	ranked
	room sketch
}

func (e *Engine) newSweep(order []ranked) sweep {
	k := &e.market
	k.entries = k.entries[:0]
	for _, r := range order {
		k.entries = append(k.entries, entry{r, e.sites.briefs[r.index()].room})
	}
	window := (pricesPerSweep + pricesPerTask*k.supply) / int64(len(k.active))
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
		d.wants = d.supply - e.shop(&first, d, d.supply, noCeiling)
		short = short || d.wants > 0
	}
	if short {
		for i := range k.offers {
			o := &k.offers[i]
			o.spent = o.claimed >= o.slots
		}
		second := e.newSweep(k.order)
		for _, i := range k.active {
			if d := &e.demands[i]; d.wants > 0 {
				if d.ties != nil {
					d.ties.fair = false
				}
				e.shop(&second, d, d.wants, noCeiling)
			}
		}
	}
	e.widenToClaims()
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
		units := min(left, c.fair, s.limit(o)-o.claimed)
		if c.lane != nil && left > 0 {
			if units = d.ties.take(c.lane, claimed, units); units == 0 {
				continue
			}
		}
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
	window, room, walked, spent := s.window, int64(0), 0, 0
	// A task that has a place looks only so far for a better one.
	if s.prices = math.MaxInt64; !e.exact && ceiling < e.network.waitBase/2 {
		s.prices = windowsToImprove * s.window
	}
	reach := k.undercut - d.ties.leastToll()
	if d.ties != nil {
		d.ties.recount(seen)
	}
	for order := s.below(ceiling + reach); ; walked++ {
		if walked = nextWithRoom(order, walked, d.sketch); walked >= len(order) {
			break
		}
		site := order[walked].index()
		if !d.rules.Allow(e.sites.briefs[site].machineType) {
			continue
		}
		var l *lane
		if d.ties != nil {
			if l = e.laneAt(d, &e.sites.all[site]); l != nil && (l.room == 0 || window <= 0 && d.ties.share(l, seen) == 0) {
				continue
			}
		}
		offer := e.offerAt(site)
		o := &k.offers[offer]
		if o.spent {
			spent = walked + 1
			continue
		}
		if o.seenBy != me {
			room += d.ties.take(l, seen, e.consider(s, d, candidate{offer: offer, lane: l}, ceiling))
		}
		if window--; window <= 0 && room >= 2*tasks || s.prices <= 0 {
			break
		}
		if window == 0 && !s.exhaustive {
			ceiling -= largeGain
			order = s.below(ceiling + reach)
		}
	}
	s.dropSpent(k, spent)
}

// below returns the offers whose key is less than the limit.
func (s *sweep) below(limit int64) []entry {
	if len(s.order) == 0 || s.order[0].key() >= limit {
		return nil
	}
	return s.order[:sort.Search(len(s.order), func(i int) bool { return s.order[i].key() >= limit })]
}

// nextWithRoom returns the first position from i on whose offer may cover the request.
func nextWithRoom(order []entry, i int, request sketch) int {
	for i < len(order) && !order[i].room.mayCover(request) {
		i++
	}
	return i
}

// consider makes an offer a candidate if the demand fits there for less than the
// ceiling. It returns how many tasks it could claim.
func (e *Engine) consider(s *sweep, d *demand, c candidate, ceiling int64) int64 {
	k := &e.market
	o := &k.offers[c.offer]
	site, toll := &e.sites.all[o.site], int64(0)
	c.cost, c.holds, c.fair = dislike(d.rules, e.sites.briefs[o.site].machineType), unlimited, unlimited
	if d.ties != nil {
		if e.quoteTies(d, site, &c); c.lane != nil {
			toll = c.lane.toll
		}
	}
	if ceiling -= o.price + toll + c.penalty; c.cost >= ceiling || c.holds == 0 {
		return 0
	}
	s.prices--
	if c.cost += e.prices.place(&d.task, &site.view); c.cost >= ceiling {
		return 0
	}
	if c.holds = min(c.holds, site.holds(d)); c.holds == 0 {
		return 0
	}
	c.fair = min(c.fair, c.holds)
	score := c.cost + c.penalty + toll + o.price
	if s.byQuota && !e.prices.choosy() {
		score += int64(costmodel.MaxCost) - o.base - o.price
	}
	k.heap = append(k.heap, rank(score, int32(len(k.found))))
	k.found = append(k.found, c)
	e.slots(o)
	return min(c.fair, s.limit(o)-o.claimed)
}

// dropSpent removes the spent offers among the first n, in time proportional to n.
func (s *sweep) dropSpent(k *market, n int) {
	keep := n
	for i := n - 1; i >= 0; i-- {
		if offer := k.offerOf[s.order[i].index()]; offer == 0 || !k.offers[offer-1].spent {
			keep--
			s.order[keep] = s.order[i]
		}
	}
	s.order = s.order[keep:]
}
