package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// The flow counts tasks, so it may send a site far more of some resource than it
// paid for. Such a site accepts only part, and the rest goes round again at prices
// that reflect what was accepted. Sites stay whole meanwhile, so that a burst is
// planned on a few dozen of them and dealt to single machines only once.

const (
	// overshoot is how far past the room that the flow paid for a site may be filled,
	// as a share of its capacity.
	overshoot = 0.03
	// A site that was sent more takes only firstHelping of that room, so that the next
	// pass can even out its resources.
	firstHelping = 0.5
	// With fewer than fewTasks there is little to even out. Such a site takes all that
	// it paid for. Where passes are dear, it takes all that fits after the first.
	fewTasks = 8
	// mostPasses bounds the passes before a plan is dealt.
	mostPasses = 12
)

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

// allowance is how much of a pass's flow a site will take.
type allowance struct {
	units int64
	// room is first what the flow sends, and then what may still be accepted.
	room      costmodel.Shares
	unlimited bool
	begun     bool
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
			sent := e.network.flow.Flow(l.arc)
			if sent == 0 {
				continue
			}
			o := &e.market.offers[l.offer]
			s := &e.sites.all[o.site]
			tasks := p.allowances[o.stall-1].take(s, d, sent)
			again = again || tasks < sent
			if tasks > 0 {
				p.add(s, d, tasks)
				e.sites.briefs[o.site].room = e.sites.sketchRoom(s)
				p.portions = append(p.portions, portion{o.site, i, tasks})
			}
		}
	}
	p.passes++
	return again && p.passes < mostPasses
}

func (e *Engine) setAllowances() {
	p, dims := &e.plan, len(e.sites.priced)
	stalls := e.network.stalls
	p.shares, p.allowances = zeroed(p.shares, len(stalls)*dims), p.allowances[:0]
	for i := range stalls {
		p.allowances = append(p.allowances, allowance{room: p.shares[i*dims:][:dims]})
	}
	for _, i := range e.market.active {
		d := &e.demands[i]
		for _, l := range d.links {
			sent := e.network.flow.Flow(l.arc)
			a := &p.allowances[e.market.offers[l.offer].stall-1]
			a.units += sent
			for r, share := range d.task.Request {
				a.room[r] += float64(sent) * share
			}
		}
	}
	hurry := p.passes > 0 && len(e.market.offers) > fewSites
	for i := range stalls {
		if a := &p.allowances[i]; a.units > 0 {
			o := &e.market.offers[stalls[i].offer]
			a.settle(&e.sites.all[o.site], o.profile.typical.Request)
			a.unlimited = a.unlimited || e.market.equalSizes || hurry && a.units < fewTasks
		}
	}
}

// settle turns what the flow sends a site into what the site will take.
func (a *allowance) settle(s *site, typical costmodel.Shares) {
	machines := float64(s.machines)
	paid := 0.0 // the share of its free room that so many typical tasks would take
	for r, free := range s.view.Free {
		if free > 0 {
			paid = max(paid, float64(a.units)*typical[r]/(machines*free))
		}
	}
	a.unlimited = true
	for r, free := range s.view.Free {
		limit := machines * min(free, paid*free+overshoot*s.view.Capacity[r])
		a.unlimited = a.unlimited && (a.room[r] <= limit*(1+slack) || s.view.Capacity[r] == 0)
		a.room[r] = limit
		if a.units >= fewTasks {
			a.room[r] *= firstHelping
		}
	}
}

// take returns how many of the tasks sent to a site it accepts. The first always
// is, so every pass makes progress.
func (a *allowance) take(s *site, d *demand, sent int64) int64 {
	tasks := min(sent, s.holds(d))
	if a.unlimited {
		return tasks
	}
	allowed := float64(tasks)
	for r, share := range d.task.Request {
		if share > 0 && s.view.Capacity[r] > 0 {
			allowed = min(allowed, a.room[r]/share+slack)
		}
	}
	if !a.begun {
		a.begun, allowed = true, max(allowed, 1)
	}
	tasks = min(tasks, int64(max(allowed, 0)))
	for r, share := range d.task.Request {
		a.room[r] -= float64(tasks) * share
	}
	return tasks
}

// add counts tasks against a site's pooled room.
func (p *plan) add(s *site, d *demand, tasks int64) {
	d.supply -= tasks
	s.planned += tasks
	if s.group.Holds(d.class.Request) == 1 {
		s.lone += tasks
	}
	each := float64(tasks) / float64(s.machines)
	s.view.Tasks += each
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

// admit takes the plan to the ledger, site by site. What does not fit waits again.
func (e *Engine) admit() {
	p := &e.plan
	slices.SortFunc(p.portions, func(a, b portion) int {
		if a.site != b.site {
			return int(a.site - b.site)
		}
		return int(a.demand - b.demand)
	})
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
}
