package simplex

// penalty is the cost of an artificial arc from the root to a demand. Those
// that lead to the root are free.
type penalty struct {
	now   int64
	limit int64 // more than any path costs
	due   int64 // the work before which only a lack of pivots raises it
}

const (
	firstPenaltyShare = 8  // the penalty starts at the dearest cost over this
	smallGainShare    = 12 // a gain is small below the penalty over this
)

// start builds the first basis: arcs of negative cost are full, the others are
// empty, and every node settles its balance with the root.
func (s *Solver) start() {
	s.blankUnusedSlots()
	var dearest int64
	for i, a := range s.arcs {
		dearest = max(dearest, a.cost, -a.cost)
		if a.cost < 0 {
			s.nodes[a.from].down -= int64(s.capacity[i])
			s.nodes[a.to].down += int64(s.capacity[i])
			s.turn(int32(i))
		}
	}
	root := s.root()
	s.penalty = penalty{now: dearest/firstPenaltyShare + 1, limit: dearest*int64(root) + 1}
	s.pricing.block = blockSize(len(s.arcs))

	clear(s.price)
	prev := root
	for v := range root {
		supply := s.nodes[v].down
		n := node{up: unlimited - supply, down: supply, parent: root, size: 1, last: v, arc: artificial}
		if supply < 0 {
			n.up, n.down = -supply, unlimited+supply
			s.price[v] = -s.penalty.now
			s.progress.supply -= supply
		}
		s.nodes[v] = n
		join(s.ring, prev, v)
		prev = v
	}
	join(s.ring, prev, root)
	s.nodes[root] = node{parent: root, size: root + 1, last: prev, arc: artificial}
	s.progress.unrouted = s.progress.supply
	s.progress.work = int64(len(s.arcs) + len(s.nodes))
}

// raisePenalty doubles the penalty if flow is still unrouted and the latest
// search found little to gain, or nothing. It reports whether it did.
func (s *Solver) raisePenalty(gain int64) bool {
	p := &s.penalty
	if gain > 0 && (gain >= p.now/smallGainShare || s.progress.work < p.due) {
		return false
	}
	if s.progress.unrouted == 0 || p.now == p.limit {
		return false
	}
	rise := min(p.now, p.limit-p.now)
	p.now += rise
	root := s.root()
	for v := s.ring[root].next; v != root; v = s.ring[s.nodes[v].last].next {
		s.progress.work++
		if s.nodes[v].penalised() {
			s.reprice(v, -rise)
		}
	}
	p.due = s.progress.work + int64(len(s.arcs))
	return true
}
