package solver

import "github.com/sluice-scheduler/sluice/flowgraph"

// On a graph that goes to the simplex first, laying out the residual network would be a
// fifth of the solve, and only a warm solve needs it. So the simplex reads such a graph
// directly and holds its flow. Meanwhile the slot of an arc's forward half is the arc's
// number in the simplex.

// pivotDirectly is pivot for a graph that is loaded but not laid out, and has no rising arcs.
func (s *Solver) pivotDirectly(r resolve) error {
	g, p := s.graph, &s.pivoting
	s.beginPivots(s.shares[0].free + s.shares[1].free)
	for a := range flowgraph.Arc(g.NumArcs()) {
		s.slots[2*a] = nowhere
		if spec := g.Arc(a); isFree(spec) {
			forward, _ := halvesOf(a, spec, 0)
			s.slots[2*a] = int32(len(p.halves))
			p.add(int32(spec.From), &forward)
		}
	}
	if err := s.runPivots(r); err != nil {
		return err
	}
	for i, id := range p.halves {
		if flow := p.Flow(i); flow > 0 {
			s.cost.addProduct(g.Arc(flowgraph.Arc(id/2)).Cost*scale, int64(flow))
		}
	}
	s.takePrices(len(s.nodes))
	s.direct = true
	return nil
}

// resume is the warm solve after pivotDirectly. It lays out the graph as it now is, and
// starts from as much of the simplex's flow as still fits.
func (s *Solver) resume() error {
	p, known := &s.pivoting, len(s.nodes)
	if err := s.load(); err != nil {
		return err
	}
	s.layOut()
	for i, id := range p.halves {
		if slot := s.slots[id]; slot != nowhere {
			s.move(id, min(p.Flow(i), s.arcs[slot].room))
		}
	}
	s.takePrices(known)
	s.restoreAll(0)
	s.enqueueUnbalanced()
	return s.optimise(true, s.suitsSimplex())
}
