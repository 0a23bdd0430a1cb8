package solver

import "slices"

// restore makes every half that leaves u ε-optimal, and keeps the others so.
// It either fills the halves that are too cheap, or lowers the price of u and
// fills those into u that this makes too cheap, whichever moves less flow.
func (s *Solver) restore(u int32, eps int64) {
	nu, nodes := &s.nodes[u], s.nodes
	lowest := s.lowestLevel(s.arcs[nu.first:nu.open]) + eps
	if lowest >= nodes[u].price {
		return
	}
	s.enqueue(u)
	if u == s.root || lowest < -priceLimit || !s.worthLowering(u, lowest, eps) {
		s.pushBelow(u, nodes[u].price-eps, -infinity)
		return
	}
	nodes[u].price = lowest
	for i := nu.first; i < nu.end; i++ {
		// A pull can open the half in slot i. It then trades places with one
		// that was passed already, so slot i is done either way.
		for h := &s.arcs[i]; h.back > 0 && s.backCost(h)+lowest-nodes[h.head].price < -eps; {
			id := h.id
			s.enqueue(h.head)
			s.push(h.head, *s.slot(id ^ 1), h.back)
			h = &s.arcs[*s.slot(id)]
		}
	}
}

// worthLowering reports whether giving u a lower price moves no more flow than
// keeping its price does.
func (s *Solver) worthLowering(u int32, to, eps int64) bool {
	nu, nodes := &s.nodes[u], s.nodes
	var out, in int64
	block := s.arcs[nu.first:nu.end]
	for i := range block {
		h := &block[i]
		level := h.cost + nodes[h.head].price
		if level+eps < nodes[u].price {
			out += int64(h.room)
		}
		if h.back > 0 && level-eps > to && nodes[h.head].price-s.backCost(h)-eps > to {
			in += int64(h.back)
		}
	}
	return in <= out
}

// restoreAll makes the pseudoflow ε-optimal.
func (s *Solver) restoreAll(eps int64) {
	s.tooDear = extend(s.tooDear, len(s.nodes))
	s.inHalves(func(_ int, from, to int32) {
		for u := from; u < to; u++ {
			nu := &s.nodes[u]
			nu.current, s.tooDear[u] = nu.first, s.lowestLevel(s.arcs[nu.first:nu.open])+eps < nu.price
		}
	})
	for u, tooDear := range slices.Backward(s.tooDear) {
		if tooDear {
			s.restore(int32(u), eps)
		}
	}
}

// lowestLevel returns the least level among halves, or infinity. The level of a
// half is the price of its tail at which its reduced cost is zero.
func (n *network) lowestLevel(halves []half) int64 {
	lowest, nodes := int64(infinity), n.nodes
	for i := range halves {
		lowest = min(lowest, halves[i].cost+nodes[halves[i].head].price)
	}
	return lowest
}

// pushBelow pushes from u along halves below the given level, until they are
// full or the excess of u is down to keep.
func (s *Solver) pushBelow(u int32, level, keep int64) {
	nu, arcs, nodes := &s.nodes[u], s.arcs, s.nodes
	for i := nu.first; i < nu.open && nu.excess > keep; {
		if h := &arcs[i]; h.cost+nodes[h.head].price < level {
			s.send(u, i, nu.excess-keep)
		} else {
			i++
		}
	}
}

// send pushes as much of amount as fits along slot i, and queues the head.
func (s *Solver) send(u, i int32, amount int64) {
	h := &s.arcs[i]
	s.enqueue(h.head)
	s.push(u, i, int32(min(amount, int64(h.room))))
	s.work += pushWork
}
