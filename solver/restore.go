package solver

// restore makes every half that leaves u ε-optimal, and keeps the others so.
// It either fills the halves that are too cheap, or lowers the price of u and
// fills those into u that this makes too cheap, whichever moves less flow.
func (s *Solver) restore(u int32, eps int64) {
	nu, price := &s.nodes[u], s.price
	lowest := s.lowestLevel(s.arcs[nu.first:nu.open]) + eps
	if lowest >= price[u] {
		return
	}
	s.enqueue(u)
	if u == s.root || lowest < -priceLimit || !s.worthLowering(u, lowest, eps) {
		s.pushBelow(u, price[u]-eps, -infinity)
		return
	}
	price[u] = lowest
	for i := nu.first; i < nu.end; i++ {
		// A pull can open the half in slot i. It then trades places with one
		// that was passed already, so slot i is done either way.
		for h := &s.arcs[i]; h.back > 0 && s.backCost(h)+lowest-price[h.head] < -eps; {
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
	nu, price := &s.nodes[u], s.price
	var out, in int64
	block := s.arcs[nu.first:nu.end]
	for i := range block {
		h := &block[i]
		level := h.cost + price[h.head]
		if level+eps < price[u] {
			out += int64(h.room)
		}
		if h.back > 0 && level-eps > to && price[h.head]-s.backCost(h)-eps > to {
			in += int64(h.back)
		}
	}
	return in <= out
}

// restoreAll makes the pseudoflow ε-optimal.
func (s *Solver) restoreAll(eps int64) {
	for u := int32(len(s.nodes)) - 1; u >= 0; u-- {
		s.restore(u, eps)
		s.nodes[u].current = s.nodes[u].first
	}
}

// lowestLevel returns the least level among halves, or infinity. The level of a
// half is the price of its tail at which its reduced cost is zero.
func (n *network) lowestLevel(halves []half) int64 {
	lowest, price := int64(infinity), n.price
	for i := range halves {
		lowest = min(lowest, halves[i].cost+price[halves[i].head])
	}
	return lowest
}

// pushBelow pushes from u along halves below the given level, until they are
// full or the excess of u is down to keep.
func (s *Solver) pushBelow(u int32, level, keep int64) {
	nu, arcs, price := &s.nodes[u], s.arcs, s.price
	for i := nu.first; i < nu.open && nu.excess > keep; {
		if h := &arcs[i]; h.cost+price[h.head] < level {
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
