package solver

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// Solver solves one graph, as often as it is edited. It is for one goroutine,
// and the graph must not change during Solve. Solvers may share a graph.
type Solver struct {
	// Algorithm is the one that the next Solve uses.
	Algorithm Algorithm

	graph   *flowgraph.Graph
	version flowgraph.Version // of the graph, when it was last read
	optimal bool              // the network holds the optimum of that version
	result  Result

	network
	supply  []int64 // by node, as last read
	floors  []floor // by arc, up to the last that has one
	clipped []flowgraph.Arc
	balance int64  // the sum of the supplies
	volume  uint64 // the sum of their magnitudes
	costs   costCensus

	// root is the node of greatest demand, or was when it was chosen. Paths may end there whatever its
	// excess, which is zero once all others are. That spares the algorithms its
	// block, usually the largest.
	root int32

	ctx  context.Context // of the Solve in progress
	work int64
	pace pace

	pending, round []int32 // pending holds each unbalanced node but the root, once
	queued         []bool  // by node: it is pending

	epoch         int32
	trails        []trail // by node
	dist          []int64 // by node; infinity between searches
	heap          radixHeap
	visited, path []int32
	strides       []stride
	offers        []offer
	tooDear       []bool   // by node: its price is above what ε allows
	fresh         []int32  // nodes that got their first halves in this warm solve
	strained      []halfID // halves that it linked

	shares   [2]share
	focus    focus
	pivoting pivoting
	direct   bool // the flow is in the simplex, and the network is not laid out
	band     *band
	nested   bool // its graph is another solver's band
}

// trail is what searches note about a node.
type trail struct {
	mark int32 // compared with Solver.epoch
	via  int32 // the slot by which a search came here
}

// New returns a solver for g.
func New(g *flowgraph.Graph) *Solver { return &Solver{graph: g} }

// Solve returns a flow of least cost in the graph as it now stands.
//
// It is warm if the last Solve succeeded and the graph was not reset or largely
// replaced since: it then starts from that flow and reads only what changed. Otherwise it is cold,
// and reuses only memory. An error leaves the solver usable.
func (s *Solver) Solve(ctx context.Context) (*Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.ctx, s.work = ctx, 0
	edits, warm := s.graph.EditsSince(s.version)
	warm = warm && s.optimal && s.fewChanges(len(edits))
	s.version, s.optimal = s.graph.Version(), false
	var err error
	if warm {
		err = s.solveWarm(edits)
	}
	// A warm solve can trip over what earlier ones left behind: prices that have
	// drifted, or a cost that is no longer in the graph.
	if !warm || errors.Is(err, ErrOverflow) {
		err = s.solveCold()
	}
	s.ctx = nil
	if err := s.checkClipped(err); err != nil {
		return nil, err
	}
	cost, ok := s.cost.unscaled()
	if !ok {
		return nil, fmt.Errorf("%w: the least cost does not fit in 64 bits", ErrOverflow)
	}
	s.optimal, s.result = true, Result{solver: s, cost: cost}
	return &s.result, nil
}

// size is the work of one pass over the network.
func (s *Solver) size() int64 { return int64(s.halves + len(s.nodes)) }

func (s *Solver) enqueue(u int32) {
	if !s.queued[u] {
		s.queued[u] = true
		s.pending = append(s.pending, u)
	}
}

func (s *Solver) enqueueUnbalanced() {
	for u := range int32(len(s.nodes)) {
		if s.nodes[u].excess != 0 {
			s.enqueue(u)
		}
	}
}

// takePending starts a round: it returns the pending nodes and begins a new
// list. The caller clears queued for each node as it comes to it.
func (s *Solver) takePending() []int32 {
	s.round, s.pending = s.pending, s.round[:0]
	return s.round
}

// imbalance sums the excesses, or backward the deficits, of all nodes but the
// root. It drops the balanced nodes from pending.
func (s *Solver) imbalance(dir direction) (sum int64) {
	kept := s.pending[:0]
	for _, u := range s.pending {
		if excess := s.nodes[u].excess; excess != 0 && u != s.root {
			sum += max(0, excess*dir)
			kept = append(kept, u)
		} else {
			s.queued[u] = false
		}
	}
	s.pending = kept
	return sum
}

// nextEpoch puts every mark in the past. An epoch spans two values.
func (s *Solver) nextEpoch() {
	if s.epoch > math.MaxInt32-4 {
		for u := range s.nodes {
			s.trails[u].mark = 0
		}
		s.epoch = 0
	}
	s.epoch += 2
}
