package scheduler

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/solver"
)

type node = flowgraph.Node

// network is one pass's flow graph:
//
//	demand → site → the limits above it → sink
//	demand → sink, for the tasks that wait
//
// It holds only the arcs that might carry flow. The rest are priced, not built.
type network struct {
	graph  *flowgraph.Graph
	solver *solver.Solver
	flow   *solver.Result

	sink        node
	links       []link
	stalls      []stall
	limits      map[*cluster.Limit]node
	limitPrices map[*cluster.Limit]int64 // as of the latest solve
	// waitBase makes waiting dearer than any chain of moves that would avoid it.
	waitBase int64
	steps    []flowgraph.Step
	sweeps   int32
	// cost is that of the latest solve that gained much, and gainedAt its number.
	cost     int64
	gainedAt int
}

// link is an arc from a demand to a site.
type link struct {
	offer int32
	// arc is a [flowgraph.RisingArc] if rises is set.
	arc   flowgraph.Arc
	rises bool
	// A unit costs cost, and what ties add: penalty for the first.
	cost, penalty int64
	lane          *lane
}

// sent returns the flow on a link.
func (n *network) sent(l link) int64 {
	if l.rises {
		return n.flow.RisingFlow(flowgraph.RisingArc(l.arc))
	}
	return n.flow.Flow(l.arc)
}

// dearest returns the cost of the last unit of flow on a link.
func (n *network) dearest(l link) int64 {
	if !l.rises {
		return l.cost + l.penalty
	}
	last, _ := margins(n.graph.RisingArc(flowgraph.RisingArc(l.arc)).Steps, n.sent(l))
	return last
}

// stall is an offer that is in the graph.
type stall struct {
	offer      int32
	node, exit node
	built      int64 // the capacity of its arcs to exit so far
	lastCost   int64 // of the dearest of them
}

// longestChain bounds the chain of moves that waitBase outweighs when every move
// costs the most that it may. At costs of a few units, chains may be far longer.
const longestChain = 1 << 12

func newNetwork() network {
	graph := flowgraph.New()
	return network{graph: graph, solver: solver.New(graph), limits: map[*cluster.Limit]node{}, limitPrices: map[*cluster.Limit]int64{}}
}

// build makes the graph for the tasks that are in no plan yet. Each demand starts
// with enough cheap candidates for its supply, the largest choosing first.
func (e *Engine) build() {
	e.survey()
	e.setStakes()
	e.result.Stats.Passes++
	k, n := &e.market, &e.network
	n.graph.Reset()
	n.stalls, n.sweeps = n.stalls[:0], 0
	clear(n.limits)
	clear(n.limitPrices)
	n.sink = n.graph.AddNode(-k.supply)
	n.waitBase = 2 * int64(costmodel.MaxCost) * int64(3+min(len(k.active), len(k.order), longestChain))
	const firstLinks = 4 // most demands need no more, and so no memory of their own
	n.links = slices.Grow(n.links[:0], firstLinks*len(k.active))[:firstLinks*len(k.active)]
	for at, i := range k.active {
		d := &e.demands[i]
		d.node, d.links = n.graph.AddNode(d.supply), n.links[at*firstLinks:][:0:firstLinks]
		d.waitCost = cmp.Or(d.stay, n.waitBase+d.stake)
		if d.urgent {
			d.waitCost += n.waitBase
		}
		d.waitArc = n.graph.AddArc(d.node, n.sink, d.supply, d.waitCost)
		if d.ties != nil {
			d.ties.reset()
		}
	}
	e.seed()
}

// solve finds the cheapest flow, adding the omitted arcs that its prices call for.
func (e *Engine) solve() {
	for solves := 1; ; solves++ {
		if e.solveGraph(); !e.improve(solves) {
			return
		}
	}
}

func (e *Engine) solveGraph() {
	n := &e.network
	e.result.Stats.Solves++
	var err error
	if n.flow, err = n.solver.Solve(context.Background()); err != nil {
		// Every task can wait and every number is bounded, so this is a fault of ours.
		panic("scheduler: " + err.Error())
	}
}

// addLink adds the arc from a demand to an offer.
func (e *Engine) addLink(d *demand, c candidate) {
	n, o := &e.network, &e.market.offers[c.offer]
	if o.stall == 0 {
		exit := e.exitOf(&e.sites.all[o.site])
		n.stalls = append(n.stalls, stall{offer: c.offer, node: n.graph.AddNode(0), exit: exit})
		o.stall = int32(len(n.stalls))
	}
	l := link{offer: c.offer, cost: c.cost, penalty: c.penalty, lane: c.lane}
	from, to, capacity := n.entrance(d, c.lane), n.stalls[o.stall-1].node, min(c.holds, d.supply)
	if c.rises {
		n.steps = e.appendSteps(n.steps[:0], d, &e.sites.all[o.site], capacity, d.ties.offLane(c.lane))
		l.rises = len(n.steps) > 1
	}
	if l.rises {
		for i := range n.steps {
			n.steps[i].Cost += c.cost
		}
		l.arc = flowgraph.Arc(n.graph.AddRisingArc(from, to, n.steps))
	} else {
		l.arc = n.graph.AddArc(from, to, capacity, c.cost+c.penalty)
	}
	d.links = append(d.links, l)
}

// exitOf returns the node that a site's flow goes on to, adding the limits above it.
func (e *Engine) exitOf(s *site) node {
	n := &e.network
	exit := n.sink
	for _, limit := range s.group.Limits {
		v, ok := n.limits[limit]
		if !ok {
			v = n.graph.AddNode(0)
			n.graph.AddArc(v, exit, min(e.plan.roomWithin(limit), e.market.supply), 0)
			n.limits[limit] = v
		}
		exit = v
	}
	return exit
}

// exitPrice returns the price of the nearest node above a site that is in the graph.
func (n *network) exitPrice(s *site, b *brief) int64 {
	if b.limited {
		for _, limit := range slices.Backward(s.group.Limits) {
			if price, ok := n.limitPrices[limit]; ok {
				return price
			}
		}
	}
	return 0
}

// price returns the cost of sending one more unit from a node to the sink.
func (n *network) price(v node) int64 { return n.flow.Price(v) - n.flow.Price(n.sink) }

// widen gives a stall arcs for at least so many units, or for all its slots.
func (e *Engine) widen(st *stall, units int64) {
	n, o := &e.network, &e.market.offers[st.offer]
	machines, slots := e.sites.all[o.site].machines, e.slots(o)
	n.steps = n.steps[:0]
	for st.built < min(units, slots) {
		step := flowgraph.Step{Capacity: min(machines, slots-st.built), Cost: max(st.lastCost, e.loadAfter(o, st.built))}
		st.built, st.lastCost = st.built+step.Capacity, step.Cost
		n.addStep(step.Capacity, step.Cost)
	}
	if len(n.steps) > 0 {
		n.graph.AddRisingArc(st.node, st.exit, n.steps)
	}
}

func (n *network) addStep(capacity, cost int64) {
	if last := len(n.steps) - 1; last >= 0 && n.steps[last].Cost == cost {
		n.steps[last].Capacity += capacity
	} else if capacity > 0 {
		n.steps = append(n.steps, flowgraph.Step{Capacity: capacity, Cost: cost})
	}
}

// widenToClaims gives each stall arcs for what is meant to go there, and a step more.
func (e *Engine) widenToClaims() {
	for i := range e.network.stalls {
		st := &e.network.stalls[i]
		o := &e.market.offers[st.offer]
		if st.built == 0 {
			e.widen(st, max(o.claimed, o.quota)+e.sites.all[o.site].machines)
		}
	}
}
