package solver

// relax runs single-node relaxation for as long as it drains the excess fast
// enough. It is incomplete by design: on its own it may pass flow to and fro
// between tied nodes for ever.
func (s *Solver) relax() {
	left := s.imbalance(forward)
	span := min(s.size(), relaxNodeWork*int64(len(s.pending)))
	for spans := int64(1); left > 0 && s.ctx.Err() == nil; spans++ {
		before, moving := left, true
		for until := s.work + span; moving && s.work < until; {
			moving = s.relaxRound()
		}
		left = s.imbalance(forward)
		if spans >= relaxSpans && float64(left)*100 > float64(before)*float64(relaxPercent) {
			return
		}
	}
}

// relaxRound relaxes each pending node with excess once, and reports whether
// any of them moved flow.
func (s *Solver) relaxRound() (moved bool) {
	for _, u := range s.takePending() {
		s.queued[u] = false
		nu := &s.nodes[u]
		s.work++
		for u != s.root && nu.excess > 0 && s.relaxNode(u) {
			moved = true
		}
		if nu.excess != 0 {
			s.enqueue(u)
		}
	}
	return moved
}

// relaxNode raises the price of u to where the dual objective peaks, and pushes
// excess along the halves that this makes admissible. It reports false if it
// could push nothing.
func (s *Solver) relaxNode(u int32) bool {
	nu, nodes := &s.nodes[u], s.nodes
	open := s.arcs[nu.first:nu.open]
	if len(open) > hubDegree && nu.excess < fewUnits {
		for i := nu.current; i < nu.open; i++ {
			if h := &s.arcs[i]; h.cost+nodes[h.head].price == nodes[u].price {
				s.work += int64(i - nu.current)
				nu.current = i
				s.send(u, i, nu.excess)
				return true
			}
		}
	}
	nu.current = nu.first
	s.work += int64(len(open))
	best, second, at := int64(infinity), int64(infinity), 0
	for i := range open {
		level := open[i].cost + nodes[open[i].head].price
		second = min(second, max(level, best))
		if level < best {
			at = i
		}
		best = min(best, level)
	}
	if best > priceLimit {
		return false
	}
	h := &open[at]
	if int64(h.room) < nu.excess && nu.excess >= fewUnits {
		return s.relaxWidely(u)
	}
	nodes[u].price = best
	if int64(h.room) == nu.excess && second <= priceLimit && !h.id.rising() {
		nodes[u].price = second // the best half is about to be full
	}
	s.send(u, nu.first+int32(at), nu.excess)
	return true
}

// relaxWidely is relaxNode for an excess that takes many halves.
func (s *Solver) relaxWidely(u int32) bool {
	nu := &s.nodes[u]
	offers := s.offers[:0]
	for i := nu.first; i < nu.open; i++ {
		h := &s.arcs[i]
		offers = append(offers, offer{level: h.cost + s.nodes[h.head].price, room: int64(h.room)})
		if h.id.rising() {
			offers = s.appendHidden(offers, h, nu.excess)
		}
	}
	s.offers = offers
	s.work += 3 * int64(len(offers))
	level := clearingLevel(offers, nu.excess)
	if level > priceLimit {
		return false
	}
	s.nodes[u].price = level
	s.pushBelow(u, level, 0)
	s.pushBelow(u, level+1, 0)
	return true
}

// offer is room that opens when a node's price reaches level.
type offer struct{ level, room int64 }

// clearingLevel returns the lowest level up to which the offers hold more than
// amount, or the highest level if there is none. It is a weighted quickselect,
// and reorders the offers.
func clearingLevel(offers []offer, amount int64) int64 {
	var passed int64
	for len(offers) > 0 {
		pivot := offers[len(offers)/2].level
		var below, at int64
		less, more := 0, len(offers)
		for i := 0; i < more; {
			switch o := offers[i]; {
			case o.level < pivot:
				below += o.room
				offers[i], offers[less] = offers[less], o
				less++
				i++
			case o.level > pivot:
				more--
				offers[i], offers[more] = offers[more], o
			default:
				at += o.room
				i++
			}
		}
		switch {
		case below > amount:
			offers = offers[:less]
		case below+at > amount:
			return pivot
		default:
			amount -= below + at
			offers, passed = offers[more:], pivot
		}
	}
	return passed
}
