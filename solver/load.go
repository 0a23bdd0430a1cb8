package solver

import (
	"fmt"
	"math"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// MaxCapacity is the most that an arc may carry above its lower bound, and the
// largest capacity of a step of a rising arc.
const MaxCapacity = math.MaxInt32

const (
	// maxVolume bounds the sum of the magnitudes of the supplies.
	maxVolume = 1 << 61
	// maxPathCost bounds the largest cost times the number of nodes.
	maxPathCost = 1 << 55
	// maxElements bounds nodes, arcs and stored steps, leaving 32-bit indices room for
	// two halves an arc and for the holes between blocks.
	maxElements = 1 << 27
)

// floor is flow that no algorithm may move, and that the halves leave out: a
// lower bound, or all that a loop of negative cost can carry.
type floor struct{ amount, cost int64 }

// load reads and checks the whole graph, ready for layOut. It leaves zero prices and
// the least flow on every arc.
func (s *Solver) load() error {
	s.clear()
	if err := s.grow(); err != nil {
		return err
	}
	if err := s.countArcs(); err != nil {
		return err
	}
	return s.checkTotals()
}

// clear forgets the graph and keeps the memory.
func (s *Solver) clear() {
	s.network = network{
		arcs: s.arcs[:0], nodes: s.nodes[:0], limit: s.limit[:0],
		slots: s.slots[:0], ramps: s.ramps[:0], steps: s.steps[:0],
	}
	s.trails, s.focus.partial, s.direct = s.trails[:0], false, false
	s.supply, s.floors, s.clipped = s.supply[:0], s.floors[:0], s.clipped[:0]
	s.balance, s.volume, s.costs, s.root = 0, 0, costCensus{}, 0
	s.pending, s.queued, s.dist, s.epoch = s.pending[:0], s.queued[:0], s.dist[:0], 0
}

// grow makes room for what was added to the graph, and reads the new supplies.
func (s *Solver) grow() error {
	g := s.graph
	known, nodes := len(s.nodes), g.NumNodes()
	if max(nodes, g.NumArcs()+g.NumRisingArcs()) > maxElements {
		return fmt.Errorf("%w: more than %d nodes or arcs", ErrOverflow, maxElements)
	}
	s.nodes, s.trails, s.limit = padded(s.nodes, nodes), padded(s.trails, nodes), padded(s.limit, nodes)
	s.supply, s.queued, s.dist = padded(s.supply, nodes), padded(s.queued, nodes), extend(s.dist, nodes)
	s.slots, s.ramps = extend(s.slots, 2*g.NumArcs()), padded(s.ramps, g.NumRisingArcs())
	for v := known; v < nodes; v++ {
		s.dist[v] = infinity
		if err := s.readSupply(flowgraph.Node(v)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Solver) readSupply(v flowgraph.Node) error {
	was, supply := s.supply[v], s.graph.Supply(v)
	s.volume -= magnitude(was)
	if magnitude(supply) > maxVolume-s.volume {
		return fmt.Errorf("node %d: %w: supply %d", v, ErrOverflow, supply)
	}
	s.volume += magnitude(supply)
	s.supply[v] = supply
	s.balance += supply - was
	s.nodes[v].excess += supply - was
	if supply < s.supply[s.root] {
		s.root = int32(v)
	}
	return nil
}

// checkArc reports why an arc cannot be solved for, if it cannot.
func checkArc(a flowgraph.Arc, spec flowgraph.ArcSpec) error {
	switch {
	case spec.Capacity < spec.Lower:
		return fmt.Errorf("arc %d: %w: bounds %d to %d", a, ErrInvalid, spec.Lower, spec.Capacity)
	case magnitude(spec.Lower) > MaxCapacity:
		return fmt.Errorf("arc %d: %w: bounds %d to %d", a, ErrOverflow, spec.Lower, spec.Capacity)
	}
	return nil
}

// isFree reports whether the algorithms have anything to decide about an arc.
func isFree(spec flowgraph.ArcSpec) bool { return spec.From != spec.To && spec.Lower != spec.Capacity }

// readFloor checks an arc, and enters the flow on it that no algorithm may move.
func (s *Solver) readFloor(a flowgraph.Arc, spec flowgraph.ArcSpec) error {
	if err := checkArc(a, spec); err != nil {
		return err
	}
	if isClipped(spec) {
		s.clipped = append(s.clipped, a)
	}
	least := spec.Lower
	if spec.From == spec.To && spec.Cost < 0 {
		least = spec.Capacity
	}
	if least != 0 {
		s.floors = padded(s.floors, max(len(s.floors), int(a)+1))
		s.floors[a] = floor{least, spec.Cost * scale}
		s.carry(spec.From, spec.To, least, spec.Cost*scale)
	}
	return nil
}

// halvesOf returns the halves of a free arc that carries back above its lower bound.
func halvesOf(a flowgraph.Arc, spec flowgraph.ArcSpec, back int32) (forward, backward half) {
	cost, room := spec.Cost*scale, span(spec)-back
	return half{cost: cost, head: int32(spec.To), id: halfID(2 * a), room: room, back: back},
		half{cost: -cost, head: int32(spec.From), id: halfID(2*a + 1), room: back, back: room}
}

// carry enters flow in the excesses and the cost.
func (s *Solver) carry(from, to flowgraph.Node, amount, cost int64) {
	s.nodes[from].excess -= amount
	s.nodes[to].excess += amount
	s.cost.addProduct(cost, amount)
}

func (s *Solver) checkTotals() error {
	if limit := maxPathCost / uint64(max(1, len(s.nodes))); s.costs.largest > limit {
		return fmt.Errorf("%w: a cost of magnitude %d, where %d nodes allow %d", ErrOverflow, s.costs.largest, len(s.nodes), limit)
	}
	if s.balance != 0 {
		return fmt.Errorf("%w: the supplies sum to %d", ErrUnbalanced, s.balance)
	}
	return nil
}

func magnitude(x int64) uint64 { return uint64((x ^ x>>63) - x>>63) }
