package scheduler

import (
	"slices"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/flowgraph"
)

// Tasks with inputs are each a class, and want particular machines. They have a flow of their own
// before the rest, as in Quincy:
//
//	demand → a machine that holds its inputs → sink
//	demand → a rack that does → each of its machines → sink
//	demand → sink, for those that go elsewhere or wait

// mostNearPasses bounds how often what the ledger refuses is solved again.
const mostNearPasses = 4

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
	x.done, x.locales, x.store = true, x.locales[:0], x.store[:0]
	type wait struct {
		demand int
		until  time.Duration
	}
	var waits []wait
	for i := range e.demands {
		d := &e.demands[i]
		if d.waiting == 0 || len(d.class.Profile().Inputs) == 0 {
			continue
		}
		delete(x.patient, d.class)
		if l := e.locate(d); len(l.near) > 0 {
			if d.mayBide {
				if until, ok := e.bide(d, &l); ok {
					waits = append(waits, wait{i, until})
				}
			}
			l.demand = int32(i)
			x.locales = append(x.locales, l)
		}
	}
	for pass, again := 0, len(x.locales) > 0; again && pass < mostNearPasses; pass++ {
		e.buildNear()
		e.solveGraph()
		again = e.admitNear()
	}
	// The flow counts typical tasks, so it may have left room that a small one can use.
	for _, l := range x.locales {
		for i := range l.near {
			e.goNear(l.demand, &l.near[i], e.demands[l.demand].waiting)
		}
	}
	for _, w := range waits {
		if d := &e.demands[w.demand]; d.waiting > 0 {
			d.waiting, x.patient[d.class], x.next = 0, w.until, min(x.next, w.until)
		}
	}
}

func (e *Engine) buildNear() {
	x, n := &e.locator, &e.network
	e.result.Stats.Passes++
	x.locales = slices.DeleteFunc(x.locales, func(l locale) bool { return e.demands[l.demand].waiting == 0 })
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
		v, elsewhere := n.graph.AddNode(d.waiting), l.elsewhere+1
		if d.urgent {
			elsewhere *= 2
		}
		n.graph.AddArc(v, n.sink, d.waiting, elsewhere)
		for i := range l.near {
			near := &l.near[i]
			switch near.arc = -1; {
			case near.rack != nil:
				near.arc = int32(n.graph.AddArc(v, e.rackNode(&g, near.rack), d.waiting, near.cost))
			case near.machine != nil && near.machine.Fits(d.class.Request):
				cost := near.cost + dislike(d.rules, near.machine.Group().Type)
				near.arc = int32(n.graph.AddArc(v, e.machineNode(&g, near.machine), d.waiting, cost))
			}
		}
	}
}

func (e *Engine) machineNode(g *nearGraph, m *cluster.Machine) node {
	if n := &e.network; g.machines[m.Index()] == 0 {
		v := n.graph.AddNode(0)
		n.graph.AddArc(v, n.sink, min(max(1, g.slots(m)), unlimited), 0)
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
			m = e.roomiest(d, near.rack)
		}
		if m == nil || !e.hold(demand, m) {
			break
		}
		d.pinned = true
		e.tentative.holdings[e.tentative.first[m.Index()]-1].byFlow++
	}
	return held
}

// roomiest returns the rack's machine that the demand likes best and has most room on, or nil.
func (e *Engine) roomiest(d *demand, rack *cluster.Rack) (best *cluster.Machine) {
	var least, most int64
	for _, m := range rack.Machines() {
		if !m.Fits(d.class.Request) || !d.rules.Allow(m.Group().Type) || d.class.Objection(m) != nil {
			continue
		}
		cost, holds := dislike(d.rules, m.Group().Type), m.Free().Holds(d.class.Request)
		if best == nil || cost < least || cost == least && holds > most {
			best, least, most = m, cost, holds
		}
	}
	return best
}
