package scheduler

import "github.com/sluice-scheduler/sluice/costmodel"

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
	// With sitesToSpare for each task, it does in the first too.
	sitesToSpare = 4
)

// allowance is how much of a pass's flow a site will take.
type allowance struct {
	units int64
	// room is first what the flow sends, and then what may still be accepted.
	room      costmodel.Shares
	unlimited bool
	begun     bool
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
			sent := e.network.sent(l)
			a := &p.allowances[e.market.offers[l.offer].stall-1]
			a.units += sent
			for r, share := range d.task.Request {
				a.room[r] += float64(sent) * share
			}
		}
	}
	sites := int64(len(e.market.order))
	hurry := sites > fewSites && (p.passes > 0 || sites > sitesToSpare*e.market.supply)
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
	if a.unlimited || tasks == 0 {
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
