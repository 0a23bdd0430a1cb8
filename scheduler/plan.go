package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// The flow counts tasks, so it may send a site far more of some resource than it
// paid for. Such a site accepts only part, and the rest goes round again at prices
// that reflect what was accepted. Sites stay whole meanwhile, so that a burst is
// planned on a few dozen of them and dealt to single machines only once.

// mostPasses bounds the passes before a plan is dealt.
const mostPasses = 12

// plan is the tasks that sites have accepted and the ledger has not yet seen.
type plan struct {
	portions []portion
	within   map[*cluster.Limit]int64 // tasks planned under each limit
	passes   int

	allowances []allowance // by stall
	shares     []float64
}

// portion is some tasks of one demand, for one site.
type portion struct {
	site, demand int32
	tasks        int64
}

func (p *plan) roomWithin(limit *cluster.Limit) int64 { return max(0, limit.Free()-p.within[limit]) }

func (p *plan) leavesRoom(s *site) bool {
	for _, limit := range s.group.Limits {
		if p.roomWithin(limit) == 0 {
			return false
		}
	}
	return true
}

// accept moves flow into the plan, the largest tasks first. It reports whether
// another pass is worth while.
func (e *Engine) accept() (again bool) {
	p := &e.plan
	e.setAllowances()
	for _, i := range e.market.active {
		d := &e.demands[i]
		for _, l := range d.links {
			sent := e.network.sent(l)
			if sent == 0 {
				continue
			}
			o := &e.market.offers[l.offer]
			s := &e.sites.all[o.site]
			tasks := sent
			if d.ties != nil {
				tasks = min(tasks, e.room(d, s))
			}
			tasks = p.allowances[o.stall-1].take(s, d, tasks)
			again = again || tasks < sent
			if tasks > 0 {
				p.add(s, d, tasks, e.prices.neighbourly != nil)
				b := &e.sites.briefs[o.site]
				b.room, b.quote = e.sites.sketchRoom(s), unquoted
				p.portions = append(p.portions, portion{o.site, i, tasks})
			}
		}
	}
	p.passes++
	return again && p.passes < mostPasses
}

// add counts tasks against a site's pooled room.
func (p *plan) add(s *site, d *demand, tasks int64, mixes bool) {
	d.supply -= tasks
	s.planned += tasks
	if d.ties != nil {
		d.ties.plan(s, tasks)
	}
	if s.group.Holds(d.class.Request) == 1 {
		s.lone += tasks
	}
	each := float64(tasks) / float64(s.machines)
	s.view.Tasks, s.view.Idle = s.view.Tasks+each, false
	if mixes {
		s.view.Mix[d.task.Kind] += each
	}
	for r, share := range d.task.Request {
		if s.view.Capacity[r] > 0 {
			s.view.Free[r] = max(0, s.view.Free[r]-each*share)
		}
	}
	for _, limit := range s.group.Limits {
		if p.within == nil {
			p.within = map[*cluster.Limit]int64{}
		}
		p.within[limit] += tasks
	}
}

// makeSpace grows the lists that a deal will fill, at one go.
func (e *Engine) makeSpace(portions []portion) {
	t, holdings, ordered := &e.tentative, 0, 0
	for _, p := range portions {
		holdings += int(min(p.tasks, e.sites.all[p.site].machines))
		if e.demands[p.demand].ordered {
			ordered += int(p.tasks)
		}
	}
	t.holdings, t.pending, t.sequence = slices.Grow(t.holdings, holdings), slices.Grow(t.pending, ordered), slices.Grow(t.sequence, ordered)
}

// admit takes the plan to the ledger, site by site. What does not fit waits again.
func (e *Engine) admit() {
	p := &e.plan
	slices.SortFunc(p.portions, func(a, b portion) int {
		if a.site != b.site {
			return int(a.site - b.site)
		}
		return int(a.demand - b.demand)
	})
	e.makeSpace(p.portions)
	for rest := p.portions; len(rest) > 0; {
		site, n := rest[0].site, 1
		for n < len(rest) && rest[n].site == site {
			n++
		}
		e.deal(&e.sites.all[site], rest[:n])
		e.sites.set(site, e.sites.all[site].group)
		rest = rest[n:]
	}
	p.portions, p.passes = p.portions[:0], 0
	clear(p.within)
	e.sequence()
}
