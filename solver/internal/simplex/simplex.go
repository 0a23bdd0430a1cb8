// Package simplex solves minimum-cost flow problems by the primal network
// simplex method.
//
// The basis is a spanning tree over the nodes and one artificial root. Every
// arc outside the tree is empty or full, and the prices give every arc inside
// it a reduced cost, cost + price(to) - price(from), of zero. A pivot sends
// flow round the cycle that an arc of negative reduced cost closes, and drops
// an arc that blocks the cycle.
//
// The tree is always strongly feasible: every node can send some flow to the
// root along it. That rules out cycling (Cunningham, 1976). It also means that
// in a feasible flow the only artificial arcs left are the free ones that lead
// to the root, so the final prices hold no trace of the penalty on the others.
//
// Three things keep the pivots few. Arcs are stored shuffled, so that each
// block of the search samples the whole graph. The best arcs of earlier blocks
// stay on a short list. And the penalty on unrouted flow starts low and doubles,
// so that cheap routes fill first and little has to be undone.
//
// The same calls always give the same flows and prices.
package simplex

// Status says how far Run has come.
type Status uint8

// The outcomes of Run.
const (
	Unfinished Status = iota
	Optimal
	Infeasible
)

// progress describes a solve so far.
type progress struct {
	supply   int64 // the positive supplies, once arcs of negative cost are full
	unrouted int64 // how much of it is on artificial arcs; it may rise as well as fall
	work     int64 // in the unit of Run
}

// Solver holds one problem at a time: Reset, then SetSupply and AddArc, then
// Run. The zero value is ready for Reset, and memory is reused across problems.
//
// The caller sees to it that the supplies sum to zero, that their magnitudes
// sum to at most 2^61, that there are fewer than 2^29 arcs, and that
// |cost| × nodes is at most 2^55.
type Solver struct {
	arcs     []arc
	capacity []int32 // by slot, like arcs; negated while the arc is turned round
	layout   layout
	nodes    []node // the root is last
	ring     []link
	price    []int64 // may wrap round: only differences have meaning
	pricing  pricing
	penalty  penalty
	progress progress
	status   Status
	started  bool
}

// Reset begins a problem with nodes numbered from zero, no supplies and no
// arcs. Any number of arcs may follow, but the solve is fastest if arcsHint is
// about right: only so many are shuffled, and unused room is searched too.
func (s *Solver) Reset(nodes, arcsHint int) {
	l := newLayout(arcsHint)
	*s = Solver{
		arcs:     resize(s.arcs, l.slots()),
		capacity: resize(s.capacity, l.slots()),
		layout:   l,
		nodes:    resize(s.nodes, nodes+1),
		ring:     resize(s.ring, nodes+1),
		price:    resize(s.price, nodes+1),
	}
	clear(s.nodes)
}

// resize returns a slice of n elements, whose contents are left over.
func resize[T any](old []T, n int) []T {
	if cap(old) < n {
		return make([]T, n)
	}
	return old[:n]
}

// SetSupply sets what v sends out; a demand is negative.
func (s *Solver) SetSupply(v int32, supply int64) { s.nodes[v].down = supply }

// Run does about so much more work, where the unit is a look at one arc or one
// tree node. The result does not depend on how the work is split across calls.
func (s *Solver) Run(work int64) Status {
	before := s.progress.work
	if !s.started {
		s.started = true
		s.start()
	}
	for s.status == Unfinished && s.progress.work-before < work {
		entering, gain := s.choose()
		if gain > 0 {
			s.pivot(entering)
		}
		if !s.raisePenalty(gain) && gain == 0 {
			s.finish()
		}
	}
	return s.status
}

// finish gives the verdict, and leaves each arc's flow where Flow reads it.
func (s *Solver) finish() {
	if s.progress.unrouted > 0 {
		s.status = Infeasible
		return
	}
	s.status = Optimal
	for v := range s.root() {
		n := &s.nodes[v]
		if n.arc == artificial {
			continue
		}
		flow := n.up
		if (s.arcs[n.arc].from == v) == (s.capacity[n.arc] > 0) {
			flow = n.down
		}
		s.capacity[n.arc] = -int32(flow)
	}
}

// Flow returns the flow on an arc, once Run has returned Optimal.
func (s *Solver) Flow(arc int) int32 { return max(0, -s.capacity[s.layout.slot(arc)]) }

// Price returns the price of v, once Run has returned Optimal. Then
// cost + Price(to) - Price(from) is at least zero on arcs with room and at most
// zero on arcs with flow. A price is the cost of a path, so at most 2^55 in size.
func (s *Solver) Price(v int32) int64 { return s.price[v] - s.price[s.root()] }

func (s *Solver) root() int32 { return int32(len(s.nodes) - 1) }
