package scheduler

import (
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/flowgraph"
)

// A limit on a demand's tasks in each zone or rack is a capacity in the graph, and a wish to
// spread them is a rising cost:
//
//	demand → a lane for each domain → the sites in it
//
// A limit for each machine is the capacity of the arc to the site. What else binds, such as a
// second topology or other classes that share the limit, is checked when the flow is accepted.

// lanes last for one pass.
type lanes struct {
	byDomain map[int32]*lane
	all      []*lane
	// fair says that a sweep claims in each lane no more than an even pour would put there.
	fair bool
	// The lanes that have had their last task of that pour, as claimed and as only seen.
	topped [2]int64
}

type lane struct {
	steps []flowgraph.Step
	room  int64
	// An even pour gives it so many tasks for sure, and perhaps one more.
	sure, perhaps int64
	taken         [2]int64
	// toll is what a unit of flow pays to get into it, at the flow's prices.
	toll int64

	built bool
	node  node
	arc   flowgraph.RisingArc
}

// A sweep first looks at twice the room that it needs, and then claims the best.
const (
	claimed = iota
	seen
)

// mostSteps bounds the steps of a cost that ties make rise.
const mostSteps = 6

func (t *ties) onLane(b *bond) bool {
	return t.lead != nil && b.rises() && b.tally.Topology() == t.lead.tally.Topology()
}

func (l *lanes) reset() {
	clear(l.byDomain)
	l.all, l.fair, l.topped = l.all[:0], true, [2]int64{}
}

// recount starts one of the counts afresh: seen from what is claimed, or claimed from nothing.
func (l *lanes) recount(count int) {
	factor := int64(2 * count)
	l.topped[count] = factor * l.topped[claimed]
	for _, ln := range l.all {
		ln.taken[count] = factor * ln.taken[claimed]
	}
}

// take returns how many of so many tasks a lane has a share for, and counts them.
func (t *ties) take(l *lane, count int, tasks int64) int64 {
	if l == nil {
		return tasks
	}
	tasks = min(tasks, t.share(l, count))
	l.taken[count] += tasks
	if tasks > 0 && l.taken[count] > int64(count+1)*l.sure {
		t.topped[count]++
	}
	return tasks
}

func (t *ties) share(l *lane, count int) int64 {
	factor, share := int64(count+1), l.room
	if t.fair && t.topped[count] < factor*t.lead.atLevel {
		share = min(share, l.sure+l.perhaps)
	} else if t.fair {
		share = min(share, l.sure)
	}
	return max(0, factor*share-l.taken[count])
}

// laneAt returns the lane by which a demand reaches a site, or nil if it needs none.
func (e *Engine) laneAt(d *demand, s *site) *lane {
	t := d.ties
	if t.lead == nil {
		return nil
	}
	domain := t.lead.tally.Domain(s.lead)
	if domain == cluster.NoDomain {
		return nil
	}
	if t.gate != nil && t.gate.Tally.Domain(s.lead) == cluster.NoDomain {
		return &lane{} // other machines of the domain may be eligible
	}
	l, known := t.byDomain[domain]
	if known {
		return l
	}
	if c := t.lead.cellAt(s); c.shared {
		l = &lane{room: d.supply, sure: c.below(t.lead.level - 1)}
		l.perhaps = c.below(t.lead.level) - l.sure
		for i := range t.bonds {
			if b := &t.bonds[i]; t.onLane(b) {
				l.room = min(l.room, e.roomIn(b.cellAt(s), b, d, s))
			}
		}
		if l.steps = e.appendSteps(nil, d, s, l.room, t.onLane); l.room > 0 {
			l.toll = l.steps[0].Cost
		}
		t.all = append(t.all, l)
	}
	if t.byDomain == nil {
		t.byDomain = map[int32]*lane{}
	}
	t.byDomain[domain] = l
	return l
}

// appendSteps appends what some of a demand's bonds charge for so many tasks at a site.
func (e *Engine) appendSteps(steps []flowgraph.Step, d *demand, s *site, tasks int64, counts func(*bond) bool) []flowgraph.Step {
	for after := int64(0); after < tasks; {
		step := flowgraph.Step{Capacity: tasks - after}
		for i := range d.ties.bonds {
			b := &d.ties.bonds[i]
			if !counts(b) {
				continue
			}
			c := b.cellAt(s)
			if !b.rises() || c.shared && !d.ties.onLane(b) {
				cost, _ := e.costIn(c, b, 0)
				step.Cost += cost
				continue
			}
			cost, span := e.costIn(c, b, after)
			if step.Cost += cost; len(steps) < mostSteps-1 {
				step.Capacity = min(step.Capacity, span)
			}
		}
		step.Cost = min(step.Cost, int64(costmodel.MaxCost))
		steps, after = append(steps, step), after+step.Capacity
	}
	return steps
}

// offLane picks the bonds that an arc to a site must charge for.
func (t *ties) offLane(l *lane) func(*bond) bool {
	return func(b *bond) bool { return l == nil || !t.onLane(b) }
}

// quoteTies narrows a candidate to what a demand's ties allow, and adds their cost.
func (e *Engine) quoteTies(d *demand, s *site, c *candidate) {
	t := d.ties
	c.holds, c.fair = unlimited, unlimited
	for i := range t.bonds {
		b := &t.bonds[i]
		if c.lane != nil && t.onLane(b) {
			c.holds = min(c.holds, c.lane.room)
			continue
		}
		cell := b.cellAt(s)
		if c.holds = min(c.holds, e.roomIn(cell, b, d, s)); c.holds == 0 {
			return
		}
		cost, _ := e.costIn(cell, b, 0)
		c.penalty += cost
		if b.rises() && !b.Kind.Bars() && !cell.shared && cell.domain != cluster.NoDomain {
			c.fair, c.rises = min(c.fair, max(cell.width, cell.below(b.level))), true
		}
	}
	c.penalty = min(c.penalty, int64(costmodel.MaxCost))
}

// entrance returns the node that a demand's arcs to a lane's sites leave from.
func (n *network) entrance(d *demand, l *lane) node {
	if l == nil {
		return d.node
	}
	if !l.built {
		l.built, l.node = true, n.graph.AddNode(0)
		l.arc = n.graph.AddRisingArc(d.node, l.node, l.steps)
	}
	return l.node
}

// margins returns the cost of the dearest unit of a flow over some steps, and of the next.
func margins(steps []flowgraph.Step, flow int64) (last, next int64) {
	for _, step := range steps {
		if flow > 0 {
			last = step.Cost
		}
		if flow -= step.Capacity; flow < 0 {
			return last, step.Cost
		}
	}
	return last, noCeiling
}

func (n *network) laneMargins(l *lane) (last, next int64) {
	if l == nil {
		return 0, 0
	}
	flow := int64(0)
	if l.built {
		flow = n.flow.RisingFlow(l.arc)
	}
	return margins(l.steps, flow)
}

// priceLanes sets each lane's toll, given what the demand pays for its dearest unit. A new arc
// in a lane may take a further unit, or stand in for the dearest there.
func (e *Engine) priceLanes(d *demand, price int64) {
	n, t := &e.network, d.ties
	t.fair = false
	t.recount(claimed)
	for _, l := range t.all {
		_, l.toll = n.laneMargins(l)
		l.toll = min(l.toll, price)
	}
	for _, l := range d.links {
		if l.lane != nil && n.sent(l) > 0 {
			l.lane.toll = min(l.lane.toll, price-n.dearest(l)-e.market.offers[l.offer].price)
		}
	}
}

// leastToll returns a bound on the tolls of all the lanes that there can be.
func (t *ties) leastToll() int64 {
	if t == nil || t.lead == nil || len(t.all) == 0 || len(t.all) < t.lead.tally.Domains() {
		return 0
	}
	least := int64(noCeiling)
	for _, l := range t.all {
		least = min(least, l.toll)
	}
	return least
}

// strained reports whether the flow misses a demand's soft ties in a way that more arcs might mend.
func (n *network) strained(d *demand) bool {
	dearest, cheapest := int64(0), int64(noCeiling)
	for _, l := range d.ties.all {
		last, next := n.laneMargins(l)
		dearest, cheapest = max(dearest, last), min(cheapest, next)
	}
	for _, l := range d.links {
		if n.sent(l) > 0 && n.dearest(l)-l.cost >= largeGain {
			return true
		}
	}
	return dearest-cheapest >= largeGain
}
