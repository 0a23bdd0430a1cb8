package solver

import (
	"math"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// catchUp applies the graph's edits and additions to an optimal network. It
// keeps what flow and prices it can, and leaves a 0-optimal pseudoflow whose
// unbalanced nodes are all pending.
func (s *Solver) catchUp(edits []flowgraph.Edit) error {
	g := s.graph
	nodes, arcs, rising := len(s.nodes), len(s.slots)/2, len(s.ramps)
	s.fresh, s.strained = s.fresh[:0], s.strained[:0]
	s.nextEpoch()
	if err := s.grow(); err != nil {
		return err
	}
	for v := nodes; v < len(s.nodes); v++ {
		s.enqueue(int32(v))
	}
	for _, e := range edits {
		var err error
		switch i := int(e.Index); {
		case e.Kind == flowgraph.SupplyEdit:
			s.enqueue(e.Index)
			err = s.readSupply(flowgraph.Node(i))
		case e.Kind == flowgraph.ArcEdit && i < arcs:
			err = s.attachArc(flowgraph.Arc(i), s.detachArc(flowgraph.Arc(i)))
		case e.Kind == flowgraph.RisingEdit && i < rising:
			err = s.attachRising(flowgraph.RisingArc(i), s.detachRising(flowgraph.RisingArc(i)))
		}
		if err != nil {
			return err
		}
	}
	for a := arcs; a < g.NumArcs(); a++ {
		s.noteFresh(g.Arc(flowgraph.Arc(a)).From)
		s.noteFresh(g.Arc(flowgraph.Arc(a)).To)
		if err := s.attachArc(flowgraph.Arc(a), math.MinInt64); err != nil {
			return err
		}
	}
	for a := rising; a < g.NumRisingArcs(); a++ {
		s.noteFresh(g.RisingArc(flowgraph.RisingArc(a)).From)
		s.noteFresh(g.RisingArc(flowgraph.RisingArc(a)).To)
		if err := s.attachRising(flowgraph.RisingArc(a), 0); err != nil {
			return err
		}
	}
	if err := s.checkTotals(); err != nil {
		return err
	}
	s.priceFresh()
	s.relieve()
	return nil
}

// detachArc takes a and its flow out of the network, and returns that flow.
func (s *Solver) detachArc(a flowgraph.Arc) int64 {
	spec, flow := s.graph.Arc(a), s.flow(a)
	if int(a) < len(s.floors) {
		s.carry(spec.From, spec.To, -s.floors[a].amount, s.floors[a].cost)
		s.floors[a] = floor{}
	}
	if i := s.slots[2*a]; i != nowhere {
		s.carry(spec.From, spec.To, -int64(s.arcs[i].back), s.arcs[i].cost)
		s.unlink(spec.From, spec.To, s.arcs[i].id)
	}
	return flow
}

// detachRising takes a and its flow out of the network, and returns that flow.
func (s *Solver) detachRising(a flowgraph.RisingArc) int64 {
	spec, r := s.graph.RisingArc(a), &s.ramps[a]
	if i := r.slot[0]; i != nowhere {
		s.unlink(spec.From, spec.To, s.arcs[i].id)
	}
	s.charge(r, spec, -1)
	return r.flow
}

func (s *Solver) unlink(from, to flowgraph.Node, forward halfID) {
	s.remove(int32(from), forward)
	s.remove(int32(to), forward^1)
}

// attachArc takes in arc a with about the given flow.
func (s *Solver) attachArc(a flowgraph.Arc, flow int64) error {
	spec := s.graph.Arc(a)
	s.slots[2*a], s.slots[2*a+1] = nowhere, nowhere
	s.costs.add(spec.Cost)
	if err := s.readFloor(a, spec); err != nil {
		return err
	}
	var pair [2]half
	if isFree(spec) {
		back := min(max(flow, spec.Lower)-spec.Lower, int64(span(spec)))
		s.carry(spec.From, spec.To, back, spec.Cost*scale)
		pair[0], pair[1] = halvesOf(a, spec, int32(back))
	}
	s.link(spec.From, spec.To, &pair, isFree(spec))
	return nil
}

func (s *Solver) attachRising(a flowgraph.RisingArc, flow int64) error {
	if err := s.readRising(a, flow); err != nil {
		return err
	}
	var pair [2]half
	s.link(s.graph.RisingArc(a).From, s.graph.RisingArc(a).To, &pair, s.risingHalves(a, &pair))
	return nil
}

func (s *Solver) link(from, to flowgraph.Node, pair *[2]half, free bool) {
	s.enqueue(int32(from))
	s.enqueue(int32(to))
	if free {
		s.insert(int32(from), pair[0])
		s.insert(int32(to), pair[1])
		s.strained = append(s.strained, pair[0].id, pair[1].id)
	}
}

// noteFresh remembers v if it has no halves, so that its price means nothing.
func (s *Solver) noteFresh(v flowgraph.Node) {
	if nv := &s.nodes[v]; nv.first == nv.end && s.trails[v].mark != s.epoch {
		s.trails[v].mark = s.epoch
		s.fresh = append(s.fresh, int32(v))
	}
}

// priceFresh gives each fresh node the highest price that its arcs to priced
// nodes allow, or failing those the lowest that its arcs from them allow. Later
// nodes go first, because an arc's head is noted after its tail.
func (s *Solver) priceFresh() {
	for k := len(s.fresh) - 1; k >= 0; k-- {
		u := s.fresh[k]
		nu := &s.nodes[u]
		highest, lowest := int64(infinity), int64(-infinity)
		for i := nu.first; i < nu.end; i++ {
			switch h := &s.arcs[i]; {
			case s.trails[h.head].mark == s.epoch:
			case h.room > 0:
				highest = min(highest, h.cost+s.nodes[h.head].price)
			default:
				lowest = max(lowest, h.cost+s.nodes[h.head].price)
			}
		}
		if magnitude(highest) <= priceLimit {
			s.nodes[u].price = highest
		} else if magnitude(lowest) <= priceLimit {
			s.nodes[u].price = lowest
		}
		s.trails[u].mark = 0
	}
}

// relieve makes the pseudoflow 0-optimal again. Only the halves that were just
// linked can have a negative reduced cost.
func (s *Solver) relieve() {
	for _, id := range s.strained {
		i := *s.slot(id)
		if i == nowhere {
			continue
		}
		h, u := &s.arcs[i], s.tail(id)
		if h.room > 0 && h.cost+s.nodes[h.head].price < s.nodes[u].price {
			s.restore(u, 0)
		}
	}
}
