package solver

import (
	"fmt"
	"math"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// MaxCapacity is the most that an arc, or one step of a rising arc, may carry.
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

// load builds the network from the whole graph, with zero prices and the least
// flow on every arc.
func (s *Solver) load() error {
	g := s.graph
	s.clear()
	if err := s.grow(); err != nil {
		return err
	}
	s.layOut()
	var pair [2]half
	for a := range flowgraph.Arc(g.NumArcs()) {
		free, err := s.readArc(a, math.MinInt64, &pair)
		if err != nil {
			return err
		}
		if free {
			s.place(&pair)
		}
	}
	for a := range flowgraph.RisingArc(g.NumRisingArcs()) {
		free, err := s.readRising(a, 0, &pair)
		if err != nil {
			return err
		}
		if free {
			s.place(&pair)
		}
	}
	for u := range s.nodes {
		s.closeGap(&s.nodes[u])
	}
	return s.checkTotals()
}

// clear forgets the graph and keeps the memory.
func (s *Solver) clear() {
	s.network = network{
		arcs: s.arcs[:0], nodes: s.nodes[:0], price: s.price[:0], limit: s.limit[:0],
		slots: s.slots[:0], ramps: s.ramps[:0], steps: s.steps[:0],
	}
	s.supply, s.floors = s.supply[:0], s.floors[:0]
	s.balance, s.volume, s.costs, s.root = 0, 0, costCensus{}, 0
	s.pending, s.queued, s.dist, s.epoch = s.pending[:0], s.queued[:0], s.dist[:0], 0
}

// layOut gives each node a block for all the arcs at it.
func (s *Solver) layOut() {
	g, degree := s.graph, s.limit
	for a := range flowgraph.Arc(g.NumArcs()) {
		if spec := g.Arc(a); spec.Lower != spec.Capacity {
			degree[spec.From]++
			degree[spec.To]++
		}
	}
	for a := range flowgraph.RisingArc(g.NumRisingArcs()) {
		spec := g.RisingArc(a)
		degree[spec.From]++
		degree[spec.To]++
	}
	var end int32
	for u := range s.nodes {
		nu := &s.nodes[u]
		nu.first, nu.open = end, end
		end += degree[u]
		nu.end, nu.current, s.limit[u] = end, end, end
	}
	s.arcs = extend(s.arcs, int(end))
}

// place stores the halves of an arc without flow while the network is being
// laid out: open ones from the front of a block, and shut ones from its back.
func (s *Solver) place(pair *[2]half) {
	from, to := &s.nodes[pair[1].head], &s.nodes[pair[0].head]
	s.put(from.open, pair[0])
	from.open++
	to.current--
	s.put(to.current, pair[1])
}

// closeGap mends a block that was laid out for arcs that needed no halves.
func (s *Solver) closeGap(nu *node) {
	for i := nu.open; i < nu.current; i++ {
		if nu.end--; nu.end >= nu.current {
			s.put(i, s.arcs[nu.end])
		}
	}
	nu.current = nu.first
}

// grow makes room for what was added to the graph, and reads the new supplies.
func (s *Solver) grow() error {
	g := s.graph
	known, nodes := len(s.nodes), g.NumNodes()
	if max(nodes, g.NumArcs()+g.NumRisingArcs()) > maxElements {
		return fmt.Errorf("%w: more than %d nodes or arcs", ErrOverflow, maxElements)
	}
	s.nodes, s.price, s.limit = padded(s.nodes, nodes), padded(s.price, nodes), padded(s.limit, nodes)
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

// readArc takes in arc a with about the given flow. It puts the arc's halves in
// pair, or reports false if the algorithms have nothing to decide about it.
func (s *Solver) readArc(a flowgraph.Arc, flow int64, pair *[2]half) (bool, error) {
	spec := s.graph.Arc(a)
	s.slots[2*a], s.slots[2*a+1] = nowhere, nowhere
	if spec.Capacity < spec.Lower {
		return false, fmt.Errorf("arc %d: %w: bounds %d to %d", a, ErrInvalid, spec.Lower, spec.Capacity)
	}
	if spec.Capacity > MaxCapacity || spec.Lower < -MaxCapacity || spec.Capacity-spec.Lower > MaxCapacity {
		return false, fmt.Errorf("arc %d: %w: bounds %d to %d", a, ErrOverflow, spec.Lower, spec.Capacity)
	}
	s.costs.add(spec.Cost)
	cost, least := spec.Cost*scale, spec.Lower
	if spec.From == spec.To && cost < 0 {
		least = spec.Capacity
	}
	if least != 0 {
		s.floors = padded(s.floors, max(len(s.floors), int(a)+1))
		s.floors[a] = floor{least, cost}
		s.carry(spec.From, spec.To, least, cost)
	}
	if spec.From == spec.To || least == spec.Capacity {
		return false, nil
	}
	var back int32
	if flow > least {
		back = int32(min(flow, spec.Capacity) - least)
		s.carry(spec.From, spec.To, int64(back), cost)
	}
	room := int32(spec.Capacity-least) - back
	pair[0] = half{cost: cost, head: int32(spec.To), id: halfID(2 * a), room: room, back: back}
	pair[1] = half{cost: -cost, head: int32(spec.From), id: halfID(2*a + 1), room: back, back: room}
	return true, nil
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
