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

// Progress describes a solve so far.
type Progress struct {
	Supply     int64 // the sum of the positive supplies
	Unrouted   int64 // how much of it is still on artificial arcs
	Pivots     int64
	Degenerate int64 // pivots that moved no flow
	Work       int64 // in the unit of Run
}

// An arc outside the tree is stored in the one direction in which flow can be
// added, so a full arc is turned round and pricing needs no state.
type arc struct {
	from, to int32
	cost     int64
}

func (a *arc) reduced(price []int64) int64 { return a.cost + price[a.to] - price[a.from] }

// Solver holds one problem at a time: Reset, then SetSupply and AddArc, then
// Run. The zero value is ready for Reset, and memory is reused across problems.
//
// The caller sees to it that the supplies sum to zero, that their magnitudes
// sum to at most 2^61, and that |cost| × nodes is at most 2^55.
type Solver struct {
	arcs     []arc
	capacity []int32 // by arc; negated while the arc is turned round
	nodes    []node  // the root is last
	price    []int64 // may wrap round: only differences have meaning
	pricing  pricing
	progress Progress
	status   Status
	started  bool
}

// Reset begins a problem with nodes numbered from zero, no supplies and no
// arcs. It makes room for arcsHint arcs; more may be added.
func (s *Solver) Reset(nodes, arcsHint int) {
	*s = Solver{
		arcs:     reserve(s.arcs, arcsHint),
		capacity: reserve(s.capacity, arcsHint),
		nodes:    reserve(s.nodes, nodes+1)[:nodes+1],
		price:    reserve(s.price, nodes+1)[:nodes+1],
		pricing:  s.pricing,
	}
	clear(s.nodes)
}

// reserve returns an empty slice with room for n elements.
func reserve[T any](old []T, n int) []T {
	if cap(old) < n {
		return make([]T, 0, n)
	}
	return old[:0]
}

// SetSupply sets what v sends out; a demand is negative.
func (s *Solver) SetSupply(v int32, supply int64) { s.nodes[v].down = supply }

// AddArc adds an arc of positive capacity between two different nodes. Arcs
// are numbered from zero in the order in which they are added.
func (s *Solver) AddArc(from, to, capacity int32, cost int64) {
	s.arcs = append(s.arcs, arc{from, to, cost})
	s.capacity = append(s.capacity, capacity)
}

// Run does about so much more work, where the unit is a look at one arc or one
// tree node. The result does not depend on how the work is split across calls.
func (s *Solver) Run(work int64) Status {
	before := s.progress.Work
	if !s.started {
		s.started = true
		s.start()
	}
	for s.status == Unfinished && s.progress.Work-before < work {
		if entering, ok := s.choose(); ok {
			s.pivot(entering)
		} else {
			s.finish()
		}
	}
	return s.status
}

// finish gives the verdict, and leaves each arc's flow where Flow reads it.
func (s *Solver) finish() {
	if s.progress.Unrouted > 0 {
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

// Progress reports on the calls to Run since Reset.
func (s *Solver) Progress() Progress { return s.progress }

// Flow returns the flow on an arc, once Run has returned Optimal.
func (s *Solver) Flow(arc int) int32 { return max(0, -s.capacity[arc]) }

// Price returns the price of v, once Run has returned Optimal. Then
// cost + Price(to) - Price(from) is at least zero on arcs with room and at most
// zero on arcs with flow. A price is the cost of a path, so at most 2^55 in size.
func (s *Solver) Price(v int32) int64 { return s.price[v] - s.price[s.root()] }

func (s *Solver) root() int32 { return int32(len(s.nodes) - 1) }

// turn reverses the stored direction of an arc.
func (s *Solver) turn(id int32) {
	a := &s.arcs[id]
	*a = arc{a.to, a.from, -a.cost}
	s.capacity[id] = -s.capacity[id]
}
