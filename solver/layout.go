package solver

import "github.com/sluice-scheduler/sluice/flowgraph"

// share is one of two runs of the graph's arcs, which are laid out side by side. Each has
// its own stretch of every block, so the layout does not depend on which goes first.
type share struct {
	from, to flowgraph.Arc
	// cursors first count the run's halves at each node, and then point to where the next goes.
	cursors []cursor
	costs   costCensus
	free    int      // arcs that need halves
	odd     bool     // some arc has a lower bound, is a loop or is at fault
	_       [64]byte // keeps the runs out of each other's cache lines
}

type cursor struct{ open, shut int32 }

// countArcs checks the arcs, enters their floors, and counts the halves at each node.
func (s *Solver) countArcs() error {
	g := s.graph
	arcs := flowgraph.Arc(g.NumArcs())
	s.shares[0].from, s.shares[0].to, s.shares[1].from, s.shares[1].to = 0, arcs/2, arcs/2, arcs
	s.inParallel(int64(arcs), func(s *Solver, part int) { s.shares[part].count(s.graph) })
	for i := range s.shares {
		sh := &s.shares[i]
		s.costs.merge(&sh.costs)
		s.halves += 2 * sh.free
		for a := sh.from; sh.odd && a < sh.to; a++ {
			if err := s.readFloor(a, g.Arc(a)); err != nil {
				return err
			}
		}
	}

	last := s.shares[1].cursors
	var pair [2]half
	for a := range flowgraph.RisingArc(g.NumRisingArcs()) {
		if err := s.readRising(a, 0); err != nil {
			return err
		}
		if s.risingHalves(a, &pair) {
			s.halves += 2
			last[pair[1].head].open++
			last[pair[0].head].shut++
		}
	}
	return nil
}

// layOut gives each node a block with the halves that countArcs counted.
func (s *Solver) layOut() {
	g, last := s.graph, s.shares[1].cursors
	var pair [2]half
	s.allot()
	s.inParallel(int64(g.NumArcs()), func(s *Solver, part int) { s.shares[part].place(s.graph, &s.network) })
	for a := range flowgraph.RisingArc(g.NumRisingArcs()) {
		if s.risingHalves(a, &pair) {
			s.put(last[pair[1].head].takeOpen(), pair[0])
			s.put(last[pair[0].head].takeShut(), pair[1])
		}
	}
}

func (sh *share) count(g *flowgraph.Graph) {
	sh.cursors, sh.costs, sh.odd, sh.free = padded(sh.cursors[:0], g.NumNodes()), costCensus{}, false, 0
	cursors := sh.cursors
	for a := sh.from; a < sh.to; a++ {
		spec := g.Arc(a)
		sh.costs.add(spec.Cost)
		if spec.Lower != 0 || spec.From == spec.To || uint64(spec.Capacity) > MaxCapacity {
			sh.odd = true
		}
		if isFree(spec) {
			sh.free++
			cursors[spec.From].open++
			cursors[spec.To].shut++
		}
	}
}

// allot sizes the blocks from the counts, and turns the counts into cursors.
func (s *Solver) allot() {
	var at int32
	take := func(count *int32) { *count, at = at, at+*count }
	for u := range s.nodes {
		nu, first, second := &s.nodes[u], &s.shares[0].cursors[u], &s.shares[1].cursors[u]
		nu.first, nu.current = at, at
		take(&first.open)
		take(&second.open)
		nu.open = at
		take(&first.shut)
		take(&second.shut)
		// A hub gets room to grow, since moving it would be slow.
		nu.end = at
		at += (at - nu.first) / 16
		s.limit[u] = at
	}
	s.arcs = extend(s.arcs, int(at))
}

func (c *cursor) takeOpen() int32 { c.open++; return c.open - 1 }
func (c *cursor) takeShut() int32 { c.shut++; return c.shut - 1 }

func (sh *share) place(g *flowgraph.Graph, n *network) {
	cursors, arcs, slots := sh.cursors, n.arcs, n.slots
	for a := sh.from; a < sh.to; a++ {
		i, j := int32(nowhere), int32(nowhere)
		if spec := g.Arc(a); isFree(spec) {
			i, j = cursors[spec.From].takeOpen(), cursors[spec.To].takeShut()
			arcs[i], arcs[j] = halvesOf(a, spec, 0)
		}
		slots[2*a], slots[2*a+1] = i, j
	}
}
