package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/flowgraph"
)

// Tasks with inputs are each a class, and want particular machines. They have a flow of their own
// before the rest, as in Quincy:
//
//	demand → a machine that holds its inputs → sink
//	demand → a rack that does → each of its machines → sink
//	demand → sink, for those that go elsewhere or wait

const (
	// mostNearPasses bounds how often what the ledger refuses is solved again.
	mostNearPasses = 3
	// nearSlice bounds the demands in one flow. A large burst is solved a slice at a time, the
	// largest tasks first: its slots are then truer, and only the last slices are hard to solve.
	nearSlice = 1 << 12
	// The most arcs that a task has to machines and to racks. It tries its other places after the flow.
	mostNearMachines, mostNearRacks = 8, 4
	// fullness, divided by a machine's slots, is a small cost to choose among equal copies.
	fullness = 64
)

// nearGraph has the nodes of one pass.
type nearGraph struct {
	machines []node // by index, plus one
	racks    map[*cluster.Rack]node
	typical  cluster.Vector
}

// placeNear admits tasks near their inputs, and holds back those that will wait for that.
func (e *Engine) placeNear() {
	x := &e.locator
	if e.prices.locator == nil || x.done {
		return
	}
	e.sites.refresh(e.cluster)
	x.done, x.dislikes = true, map[*cluster.Rules]int64{}
	for next := 0; next < len(e.demands); {
		for x.locales, x.store = x.locales[:0], x.store[:0]; next < len(e.demands) && len(x.locales) < nearSlice; next++ {
			e.addLocale(int32(next))
		}
		for pass, again := 0, len(x.locales) > 0; again && pass < mostNearPasses; pass++ {
			e.buildNear()
			e.solveGraph()
			again = e.admitNear()
			x.locales = slices.DeleteFunc(x.locales, func(l locale) bool { return e.demands[l.demand].waiting == 0 })
			again = again && len(x.locales) > 0
		}
		for i := range x.locales {
			e.settleNear(&x.locales[i])
		}
	}
}

func (e *Engine) addLocale(demand int32) {
	x, d := &e.locator, &e.demands[demand]
	if d.waiting == 0 || len(d.class.Profile().Inputs) == 0 {
		return
	}
	delete(x.patient, d.class)
	delete(x.elders, d.class)
	if l := e.locate(d); len(l.near) > 0 {
		if l.demand = demand; d.mayBide {
			e.bide(d, &l)
		}
		x.locales = append(x.locales, l)
	}
}

// settleNear gives a demand any room near its inputs that the flow, which counts typical tasks, has
// left. If it would rather wait than go further, it takes no more part.
func (e *Engine) settleNear(l *locale) {
	x, d := &e.locator, &e.demands[l.demand]
	for i := range l.near {
		e.goNear(l.demand, &l.near[i], d.waiting)
	}
	if d.waiting > 0 && l.until > 0 {
		d.holdBack(d.waiting)
		x.patient[d.class], x.next = l.until, min(x.next, l.until)
		if d.class.Ties() != nil {
			x.tied[d.class] = e.result.Stats.Placed + e.tentative.tasks
		}
	}
}

func (e *Engine) buildNear() {
	x, n := &e.locator, &e.network
	e.result.Stats.Passes++
	g := nearGraph{machines: make([]node, len(e.cluster.Machines())), racks: map[*cluster.Rack]node{}}
	supply, mean := int64(0), make([]float64, len(e.sites.scale))
	for _, l := range x.locales {
		d := &e.demands[l.demand]
		supply += d.waiting
		for dim, amount := range d.class.Request {
			mean[dim] += (float64(amount) - mean[dim]) * float64(d.waiting) / float64(supply)
		}
	}
	for _, amount := range mean {
		g.typical = append(g.typical, int64(min(amount, 1<<62)))
	}
	n.graph.Reset()
	n.sink = n.graph.AddNode(-supply)
	for _, l := range x.locales {
		d := &e.demands[l.demand]
		v, elsewhere := n.graph.AddNode(d.waiting), l.elsewhere+fullness+1
		if d.urgent {
			elsewhere *= 2
		}
		n.graph.AddArc(v, n.sink, d.waiting, elsewhere)
		machines, racks := 0, 0
		for i := range l.near {
			near := &l.near[i]
			switch near.arc = -1; {
			case near.rack != nil && racks < mostNearRacks:
				racks++
				near.arc = int32(n.graph.AddArc(v, e.rackNode(&g, near.rack), d.waiting, near.cost))
			case near.machine != nil && machines < mostNearMachines && near.machine.Fits(d.class.Request):
				machines++
				near.arc = int32(n.graph.AddArc(v, e.machineNode(&g, near.machine), d.waiting, near.cost))
			}
		}
	}
}

func (e *Engine) machineNode(g *nearGraph, m *cluster.Machine) node {
	if n := &e.network; g.machines[m.Index()] == 0 {
		v := n.graph.AddNode(0)
		slots := min(max(1, g.slots(m)), unlimited)
		n.graph.AddArc(v, n.sink, slots, fullness/(1+slots))
		g.machines[m.Index()] = v + 1
	}
	return g.machines[m.Index()] - 1
}

func (g *nearGraph) slots(m *cluster.Machine) int64 {
	if !m.Fits(g.typical) {
		return 0
	}
	return m.Free().Holds(g.typical)
}

func (e *Engine) rackNode(g *nearGraph, rack *cluster.Rack) node {
	v, known := g.racks[rack]
	if !known {
		v = e.network.graph.AddNode(0)
		g.racks[rack] = v
		for _, m := range rack.Machines() {
			if slots := g.slots(m); slots > 0 {
				e.network.graph.AddArc(v, e.machineNode(g, m), min(slots, unlimited), 0)
			}
		}
	}
	return v
}

// admitNear takes the flow to the ledger, the largest tasks first and those for racks last. It
// reports whether any was refused.
func (e *Engine) admitNear() (refused bool) {
	for _, racks := range []bool{false, true} {
		for _, l := range e.locator.locales {
			for i := range l.near {
				near := &l.near[i]
				if near.arc < 0 || (near.rack != nil) != racks {
					continue
				}
				if sent := e.network.flow.Flow(flowgraph.Arc(near.arc)); e.goNear(l.demand, near, sent) < sent {
					*near, refused = nearby{arc: -1}, true
				}
			}
		}
	}
	return refused
}

// goNear admits up to so many tasks to a machine or a rack, and returns how many.
func (e *Engine) goNear(demand int32, near *nearby, tasks int64) (held int64) {
	for d := &e.demands[demand]; held < tasks; held++ {
		m := near.machine
		if near.rack != nil {
			m = e.roomiest(d, near)
		}
		if m == nil || !e.hold(demand, m) {
			break
		}
		d.pinned = true
		e.tentative.holdings[e.tentative.first[m.Index()]-1].byFlow++
	}
	return held
}

// roomiest returns the machine with most room of those that the demand likes best in a rack, or nil.
func (e *Engine) roomiest(d *demand, near *nearby) (best *cluster.Machine) {
	most := int64(0)
	for _, m := range near.rack.Machines() {
		if !m.Fits(d.class.Request) || !d.rules.Allow(m.Group().Type) || dislike(d.rules, m.Group().Type) > near.dislike {
			continue
		}
		if holds := m.Free().Holds(d.class.Request); (best == nil || holds > most) && d.class.Objection(m) == nil {
			best, most = m, holds
		}
	}
	return best
}
